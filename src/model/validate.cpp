#include "model/validate.hpp"

#include <cmath>

#include "numeric/require.hpp"
#include "whitening/data_checks.hpp"
#include "whitening/weighed.hpp"

namespace unbraid {
namespace {

void validate_component_count(const Options& options, Index n_channels) {
  const auto* count = std::get_if<Index>(&options.n_components);
  if (count != nullptr) {
    require(*count >= 1 && *count <= n_channels, "n_components is ", *count,
            ", but must be from 1 to the number of channels, ", n_channels);
  }
  if (const auto* variance = std::get_if<VarianceShare>(&options.n_components)) {
    require(variance->share > 0 && variance->share <= 1, "n_components is ", variance->share,
            ", but a share of the variance must be above 0 and at most 1");
  }
  const bool keeps_all = count != nullptr
                             ? *count == n_channels
                             : std::holds_alternative<NumericalRank>(options.n_components);
  require(options.whiten || keeps_all,
          "n_components needs whitening: with whiten off, there is one component a channel");
}

void validate_start(const Matrix<Complex>& start, const SampleStream& x) {
  if (start.size() == 0) return;
  require(start.cols() == x.n_channels(), "initial_components has ", start.cols(),
          " columns, but needs one for each of the ", x.n_channels(), " channels");
  require(start.allFinite(), "initial_components contains NaN or infinity");
  require(x.is_complex() || start.imag().isZero(0),
          "initial_components is complex, but the data is real");
}

}  // namespace

SharedStream validated(const SampleStream& x, const Options& options) {
  validate_shape(x);
  SharedStream samples = weighed(x, options.sample_weight, options.breaks);
  require_enough_samples(*samples);
  validate_component_count(options, x.n_channels());
  validate_start(options.initial_components, x);
  const int max_iter = options.max_iter.value_or(1);
  require(max_iter >= 1, "max_iter is ", max_iter, ", but must be at least 1");
  const double tol = options.tol.value_or(0);
  require(std::isfinite(tol) && tol >= 0, "tol is ", tol, ", but must be finite and not negative");
  require(options.constraints.empty() || options.method == Method::automatic ||
              options.method == Method::jade_ae,
          "method is \"", to_string(options.method),
          R"(", but constraints need "jade-ae" or "auto")");
  return samples;
}

}  // namespace unbraid
