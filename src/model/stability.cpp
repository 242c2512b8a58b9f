// Refits from other starts and on resampled blocks, matched to the model's components.
#include <algorithm>
#include <random>
#include <unbraid/stability.hpp>
#include <unbraid/whitening_model.hpp>

#include "constraints/forms.hpp"
#include "model/resampled.hpp"
#include "numeric/assignment.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "quality/wording.hpp"
#include "whitening/blocks.hpp"
#include "whitening/channel_statistics.hpp"
#include "whitening/data_checks.hpp"
#include "whitening/weighed.hpp"

namespace unbraid {
namespace {

constexpr Index kDefaultBlocks = 50;
constexpr int kMostRefits = 10'000;
constexpr double kRepeatable = 0.95;

template <class Scalar>
void validate(const BasicModel<Scalar>& model, const SampleStream& x, const Options& fit_options,
              const StabilityOptions& options) {
  validate_shape(x);
  require(model.n_channels() == x.n_channels(), "the model is for ", model.n_channels(),
          " channels, but the data has ", x.n_channels(), " (columns)");
  for (const auto& [name, count] : {std::pair("n_restarts", options.n_restarts),
                                    std::pair("n_resamples", options.n_resamples)}) {
    require(count >= 0 && count <= kMostRefits, name, " is ", count, ", but must be from 0 to ",
            kMostRefits);
  }
  require(options.n_restarts + options.n_resamples > 0,
          "n_restarts and n_resamples are both 0, so there is nothing to compare");
  const Index length = options.block_length.value_or(1);
  require(length >= 1 && 2 * length <= x.n_samples(), "block_length is ", length,
          ", but must be from 1 to half of the ", x.n_samples(), " samples");
  for (const Constraint& constraint : fit_options.constraints) {
    require(options.n_resamples == 0 || !std::holds_alternative<Source>(constraint),
            "a Source constraint cannot follow resampled data; set n_resamples to 0");
  }
}

// Correlations between the components and others, on the original data.
template <class Scalar>
class Matcher {
 public:
  Matcher(const Matrix<Scalar>& components, const SampleStream& x, Execution& execution)
      : channels_(channel_statistics<Scalar>(x, Pilot(x), execution)),
        covariances_(multiply<Scalar>(channels_.correlation, standardised(components).adjoint())) {}

  /// For each component, with the row of `others` that it is paired with.
  [[nodiscard]] Eigen::VectorXd correlations(const Matrix<Scalar>& others) const {
    const Eigen::MatrixXd sizes =
        multiply(standardised(others), covariances_).cwiseAbs().cwiseMin(1).transpose();
    const std::vector<Index> partners = best_assignment(sizes);
    return Eigen::VectorXd::NullaryExpr(
        sizes.rows(), [&](Index k) { return partners[k] < 0 ? 0 : sizes(k, partners[k]); });
  }

 private:
  // Rows that turn the standardised channels into signals of unit variance.
  [[nodiscard]] Matrix<Scalar> standardised(const Matrix<Scalar>& unmixing) const {
    const Matrix<Scalar> rows = unmixing * channels_.deviation.asDiagonal();
    const Eigen::VectorXd variances =
        multiply(rows, channels_.correlation).cwiseProduct(rows.conjugate()).rowwise().sum().real();
    return reciprocal(variances).cwiseSqrt().asDiagonal() * rows;
  }

  ChannelStatistics<Scalar> channels_;
  Matrix<Scalar> covariances_;
};

// Weights, breaks and a reference signal have to be cut like the data.
Options following(Options options, const BlockDraw& draw, Index n_samples) {
  options.breaks = draw.breaks(options.breaks);
  if (options.sample_weight.size() > 0) {
    options.sample_weight = real_columns(draw.read(as_source(options.sample_weight), 0, n_samples));
  }
  for (Constraint& constraint : options.constraints) {
    auto* reference = std::get_if<Reference>(&constraint);
    if (reference == nullptr) continue;
    const SampleBlock column = signal_column(*reference, n_samples);
    reference->signal = parts_of(column.type) == 1
                            ? draw.read(MemorySource<double>(column), 0, n_samples)
                            : draw.read(MemorySource<Complex>(column), 0, n_samples);
  }
  return options;
}

// The sources of a model, made as they are read.
template <class Scalar>
class Transformed final : public BasicSampleSource<Scalar> {
 public:
  Transformed(const BasicModel<Scalar>& model, const SampleStream& x, int n_threads)
      : model_(model), x_(x), n_threads_(n_threads) {}

  [[nodiscard]] Index n_samples() const override { return x_.n_samples(); }
  [[nodiscard]] Index n_channels() const override { return model_.n_components(); }
  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    Matrix<Scalar> sources(count, n_channels());
    model_.transform(MemorySource<Scalar>(checked_read(x_, first, count)),
                     OutputBlock::view(sources), n_threads_);
    return SampleBlock::owning(std::move(sources));
  }

 private:
  const BasicModel<Scalar>& model_;
  const SampleStream& x_;
  int n_threads_;
};

// Fits the white signals, turned at random. Unlike `initial_components`, that leaves the method its
// own search for a start. A constrained search draws its own starts, since they must be feasible.
template <class Scalar>
Matrix<Scalar> restart(const BasicSampleSource<Scalar>& x, Options options) {
  if (!options.constraints.empty()) return fit(x, options).components;
  options.initial_components = {};
  BasicModel<Scalar> white = whitening_model(x, options);
  const auto turn = random_rotation<Scalar>(white.n_components(), options.random_state);
  white.components = multiply(turn, white.components);
  white.mixing = multiply<Scalar>(white.mixing, turn.adjoint());
  options.n_components = NumericalRank{};
  const auto refit = fit(Transformed<Scalar>(white, x, options.n_threads), options);
  return multiply(refit.components, white.components);
}

}  // namespace

template <class Scalar>
Stability stability(const BasicModel<Scalar>& model, const BasicSampleSource<Scalar>& x,
                    const Options& fit_options, const StabilityOptions& options) {
  validate(model, x, fit_options, options);
  const Index k = model.n_components();
  Options refit = fit_options;
  if (refit.method == Method::automatic) refit.method = model.method;
  if (refit.constraints.empty()) {
    refit.n_components = k < model.rank ? ComponentCount(k) : NumericalRank{};
  }
  Execution execution(refit.n_threads, refit.progress);
  const Matcher<Scalar> matcher(model.components, *weighed(x, refit.sample_weight, refit.breaks),
                                execution);
  std::mt19937_64 random(fit_options.random_state);
  Stability result{Eigen::MatrixXd(options.n_restarts, k),
                   Eigen::MatrixXd(options.n_resamples, k),
                   Eigen::VectorXd::Ones(k),
                   {}};

  const Index length =
      options.block_length.value_or((x.n_samples() + kDefaultBlocks - 1) / kDefaultBlocks);
  for (auto row : result.resamples.rowwise()) {
    refit.random_state = random();
    const BlockDraw draw(x.n_samples(), length, random());
    row = matcher.correlations(
        fit(Resampled<Scalar>(x, draw), following(refit, draw, x.n_samples())).components);
  }
  for (auto row : result.restarts.rowwise()) {
    refit.random_state = random();
    row = matcher.correlations(restart(x, refit));
  }

  for (const Eigen::MatrixXd* runs : {&result.restarts, &result.resamples}) {
    if (runs->rows() == 0) continue;
    result.repeatability = result.repeatability.cwiseMin(runs->colwise().mean().transpose());
  }
  for (Index i = 0; i < k; ++i) {
    if (result.repeatability(i) < kRepeatable) result.unstable.push_back(i);
  }
  return result;
}

std::string to_string(const Stability& stability) {
  const std::string table = "Correlation of each component with its match in " +
                            std::to_string(stability.restarts.rows()) + " restarts and " +
                            std::to_string(stability.resamples.rows()) +
                            " resamples:" + tabulate_components(stability.repeatability, 3) + "\n";
  if (stability.unstable.empty()) return table + "Every component repeats.";
  return table + "- " + name_components(stability.unstable) +
         (stability.unstable.size() == 1 ? " does" : " do") +
         " not repeat well (under 0.95).\n  What to do: Do not interpret such a component alone. "
         "Record more, or ask for fewer components.";
}

template Stability stability(const Model&, const SampleSource&, const Options&,
                             const StabilityOptions&);
template Stability stability(const ComplexModel&, const ComplexSampleSource&, const Options&,
                             const StabilityOptions&);

}  // namespace unbraid
