// Applying a fitted model.
#include <algorithm>
#include <unbraid/model.hpp>

#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "passes/write.hpp"
#include "whitening/blocks.hpp"
#include "whitening/channel_statistics.hpp"
#include "whitening/whitening.hpp"

namespace unbraid {
namespace {

const char* kind_name(bool complex) { return complex ? "complex" : "real"; }

template <class Scalar>
void validate_call(const BasicModel<Scalar>& model, const SampleStream& x, Index n_in,
                   std::string_view columns, const OutputBlock& out, Index n_out) {
  require(model.components.size() > 0 && model.mixing.rows() == model.n_channels() &&
              model.mixing.cols() == model.n_components() &&
              model.mean.size() == model.n_channels(),
          "the model's components, mixing and mean do not fit together");
  require(x.n_channels() == n_in, "the data has ", x.n_channels(), " columns, but the model has ",
          n_in, " ", columns,
          x.n_samples() == n_in ? "; transpose it, so that rows are samples" : "");
  require(x.is_complex() == kIsComplex<Scalar>, "the data is ", kind_name(x.is_complex()),
          ", but the model is ", kind_name(kIsComplex<Scalar>));
  const bool is_complex = parts_of(out.type) == 2;
  require(
      out.n_samples == x.n_samples() && out.n_channels == n_out && is_complex == kIsComplex<Scalar>,
      "the output is ", out.n_samples, " x ", out.n_channels, " and ", kind_name(is_complex),
      ", but must be ", x.n_samples(), " x ", n_out, " and ", kind_name(kIsComplex<Scalar>));
}

[[noreturn]] void refuse_not_finite(const SampleStream& x, std::string_view column) {
  require_finite(x, column);
  refuse("the result is not finite: the data is far out of the range that the model was fitted on");
}

}  // namespace

template <class Scalar>
void BasicModel<Scalar>::transform(const SampleStream& x, const OutputBlock& out,
                                   int n_threads) const {
  validate_call(*this, x, n_channels(), "channels", out, n_components());
  if (x.n_samples() == 0) return;
  Execution execution(n_threads);
  if (!write_is_finite(unmixed(x, mean, components, mixing, execution), out))
    refuse_not_finite(x, "channel");
}

template <class Scalar>
void BasicModel<Scalar>::inverse_transform(const SampleStream& sources, const OutputBlock& out,
                                           int n_threads) const {
  validate_call(*this, sources, n_components(), "components", out, n_channels());
  if (sources.n_samples() == 0) return;
  Execution execution(n_threads);
  const Samples channels = Samples(sources, execution).projected(mixing);
  if (!write_is_finite(channels, out, by_row(mean))) refuse_not_finite(sources, "component");
}

template <class Scalar>
void BasicModel<Scalar>::remove(const SampleStream& x, const std::vector<Index>& unwanted,
                                const OutputBlock& out, int n_threads) const {
  validate_call(*this, x, n_channels(), "channels", out, n_channels());
  for (const Index component : unwanted) {
    require(component >= 0 && component < n_components(), "there is no component ", component,
            ": the model's are numbered from 0 to ", n_components() - 1);
  }
  if (x.n_samples() == 0) return;
  std::vector<Index> distinct = unwanted;
  std::ranges::sort(distinct);
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());

  Execution execution(n_threads);
  copy_samples(x, out, execution);
  if (distinct.empty()) return;
  const Matrix<Scalar> patterns = mixing(Eigen::placeholders::all, distinct);
  const Samples part =
      unmixed<Scalar>(x, mean, components(distinct, Eigen::placeholders::all), mixing, execution)
          .projected(patterns);
  if (!write_is_finite(part, out, {}, Samples::Write::subtract)) refuse_not_finite(x, "channel");
}

template struct BasicModel<double>;
template struct BasicModel<Complex>;

}  // namespace unbraid
