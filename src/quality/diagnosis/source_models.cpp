#include "quality/diagnosis/source_models.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/autoregression.hpp"
#include "passes/sums/lagged_covariance.hpp"
#include "passes/sums/signal_filter.hpp"
#include "quality/diagnosis/normality.hpp"
#include "quality/diagnosis/score_matching.hpp"

namespace unbraid {
namespace {

// The level is followed where its logarithm correlates this much from one span to the next.
constexpr double kPersistentLevel = 0.4;
// A tone never forgets, yet is plainly not Gaussian: any signal counts as this many samples.
constexpr double kFewestIndependent = 250;
constexpr Index kShortestTemporal = 256;

// Σ_τ |ρ(τ)|³: memory multiplies the variance of a Gaussian signal's higher moments by at most
// this. The filter continues the autocorrelation past the lags that were measured.
template <class Scalar>
double memory_factor(const Vector<Scalar>& autocovariance, const Vector<Scalar>& taps) {
  constexpr Index kLags = 1024;
  const Index order = taps.size() - 1;
  if (order == 0) return 1;
  const Vector<Scalar> predictor = -taps.tail(order).reverse() / taps(0);
  Vector<Scalar> rho(kLags);
  rho.head(order + 1) = autocovariance.head(order + 1) / autocovariance(0);
  for (Index lag = order + 1; lag < kLags; ++lag) {
    rho(lag) = predictor.cwiseProduct(rho.segment(lag - order, order)).sum();
    // Stay clear of subnormal numbers, which are slow.
    if (std::norm(rho(lag)) < 1e-60) rho(lag) = 0;
  }
  return 2 * rho.cwiseAbs2().cwiseSqrt().cwiseMin(1).array().cube().sum() - 1;
}

// The prediction errors, without those that an outlier reaches.
SignalRows prediction_errors(const Eigen::Ref<const SignalRows>& signal,
                             const Eigen::VectorXcd& taps, const std::vector<Index>& outliers) {
  const Index length = (signal.cols() - kScoreHistory) / kLevelSpan * kLevelSpan;
  SignalRows errors(signal.rows(), length);
  SignalFilter(taps).apply({signal.data() + kScoreHistory, signal.outerStride(), signal.rows()}, 0,
                           length, {errors.data(), length, errors.rows()});
  for (const Index t : outliers) {
    const Index first = std::clamp<Index>(t - kScoreHistory, 0, length);
    const Index last = std::clamp<Index>(t - kScoreHistory + taps.size(), 0, length);
    errors.middleCols(first, last - first).setZero();
  }
  return errors;
}

// Divides the errors by their level, if that persists.
bool remove_level(SignalRows& errors) {
  Eigen::ArrayXf gains(errors.cols() / kLevelSpan);
  const Index n = gains.size();
  if (n < 8) return false;
  for (Index k = 0; k < n; ++k) {
    gains(k) =
        level_gain({errors.data(), errors.cols(), errors.rows()}, k * kLevelSpan, kLevelSpan);
  }
  const Eigen::ArrayXf swings = gains.log() - gains.log().mean();
  const double persistence = (swings.head(n - 1) * swings.tail(n - 1)).sum();
  const double needed = std::max(kPersistentLevel, 2.5 / std::sqrt(static_cast<double>(n)));
  if (persistence <= needed * swings.square().sum()) return false;
  for (Index k = 0; k < n; ++k) errors.middleCols(k * kLevelSpan, kLevelSpan) *= gains(k);
  return true;
}

// Whether each held sample is an outlier or in a pause. Both would look like a sharp peak of every
// density, though they tell no source from another.
std::vector<bool> left_out(const Outputs& outputs) {
  constexpr Index kSpan = kernels::kStrip;
  const SignalRows& held = outputs.held;
  std::vector<bool> out(held.cols());
  for (Index t = 0; t + kSpan <= held.cols(); t += kSpan) {
    const auto is_quiet = [&](const auto& row) { return row.cwiseAbs().maxCoeff() < kPauseLevel; };
    const auto span = held.middleCols(t, kSpan);
    const auto rows = span.rowwise();
    if (std::all_of(rows.begin(), rows.end(), is_quiet)) {
      std::fill_n(out.begin() + t, kSpan, true);
    }
  }
  for (const Index t : outputs.held_outliers) out[t] = true;
  return out;
}

// `signal` starts at held sample `first`.
SignalRows without(const std::vector<bool>& out, const Eigen::Ref<const SignalRows>& signal,
                   Index first) {
  std::vector<Index> kept;
  for (Index t = 0; t < signal.cols(); ++t) {
    if (!out[first + t]) kept.push_back(t);
  }
  if (kept.empty()) return signal;
  return signal(Eigen::placeholders::all, kept);
}

}  // namespace

template <class Scalar>
OutputModels fit_source_models(const Outputs& outputs) {
  const Samples held(outputs.held, kIsComplex<Scalar>, outputs.all.execution());
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  const Index n = held.n_signals();
  const Index length = held.size();
  Matrix<Scalar> autocovariance = autocovariances<Scalar>(held, kScoreHistory);
  // An output can be silent in the held samples.
  autocovariance.row(0).array() += 1e-9;
  Matrix<Scalar> filters = Matrix<Scalar>::Zero(kScoreHistory + 1, n);
  OutputModels models{{std::vector<SignalScore>(n), Eigen::MatrixXd::Ones(n, n)}, {}, {}};
  models.non_gaussianity.resize(n);
  std::vector<SignalScore> temporal(n);
  const double growth = static_cast<double>(outputs.all.size()) / static_cast<double>(length);
  const double longest_memory = std::max(1.0, static_cast<double>(length) / kFewestIndependent);
  const std::vector<bool> out = left_out(outputs);
  const bool has_gaps = std::find(out.begin(), out.end(), true) != out.end();

  held.execution().for_each(n, 400 * static_cast<double>(outputs.held.size()), [&](Index i) {
    const auto signal = outputs.held.middleRows(kParts * i, kParts);
    const SignalRows values = has_gaps ? without(out, signal, 0) : signal;
    models.marginal.signals[i].scores = match_score(values);
    const Vector<Scalar> taps = prediction_error_filter<Scalar>(autocovariance.col(i), length);
    filters.col(i).head(taps.size()) = taps;
    double evidence = 0;
    for (const auto& row : values.rowwise())
      evidence += normality_statistic(row.transpose().array());
    evidence /= std::min(memory_factor<Scalar>(autocovariance.col(i), taps), longest_memory);
    // What chance gives the held samples does not grow with the others.
    const double chance = 6 * kNormalityDof * kParts;
    models.non_gaussianity(i) = evidence + (growth - 1) * std::max(0.0, evidence - chance);
    if (length < kShortestTemporal) return;

    temporal[i].taps = taps.template cast<Complex>();
    SignalRows errors = prediction_errors(signal, temporal[i].taps, outputs.held_outliers);
    temporal[i].follows_level = remove_level(errors);
    if (has_gaps) errors = without(out, errors, kScoreHistory);
    const bool differs = temporal[i].follows_level || taps.size() > 1;
    temporal[i].scores = differs ? match_score(errors) : models.marginal.signals[i].scores;
  });
  held.execution().poll();
  if (std::ranges::any_of(temporal, [](auto& s) { return s.follows_level || s.taps.size() > 1; })) {
    models.temporal = {std::move(temporal), filtered_variances(filters, autocovariance)};
  }
  return models;
}

template OutputModels fit_source_models<double>(const Outputs&);
template OutputModels fit_source_models<Complex>(const Outputs&);

}  // namespace unbraid
