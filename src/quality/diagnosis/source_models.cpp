#include "quality/diagnosis/source_models.hpp"

#include <algorithm>
#include <cmath>

#include "methods/temporal/process_fit.hpp"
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

// The prediction errors from sample kScoreHistory on, and zero where they have no `known_past`.
SignalRows prediction_errors(const Eigen::Ref<const SignalRows>& signal,
                             const Eigen::VectorXcd& taps, const Eigen::RowVectorXf& known_past) {
  const Index length = known_past.size();
  SignalRows errors(signal.rows(), length);
  SignalFilter(taps).apply({signal.data() + kScoreHistory, signal.outerStride(), signal.rows()}, 0,
                           length, {errors.data(), length, errors.rows()});
  errors.array().rowwise() *= known_past.array();
  return errors;
}

// From sample kScoreHistory on, in whole spans of the level: 1 if no break is within `reach`.
Eigen::RowVectorXf with_known_past(const Outputs& outputs, Index reach) {
  const Index length = (outputs.held.cols() - kScoreHistory) / kLevelSpan * kLevelSpan;
  Eigen::RowVectorXf known = Eigen::RowVectorXf::Ones(length);
  for (const Index t : outputs.timeline.breaks) {
    const Index first = std::clamp<Index>(t - kScoreHistory, 0, length);
    known.segment(first, std::clamp<Index>(t - kScoreHistory + reach, 0, length) - first).setZero();
  }
  return known;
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

// The evidence in `growth` times as many samples as these, which count as `memory` times fewer.
double non_gaussianity(const Eigen::Ref<const SignalRows>& signal, double memory, double growth) {
  double evidence = 0;
  for (const auto& row : signal.rowwise()) evidence += normality_statistic(row.transpose().array());
  evidence /= memory;
  // What chance gives the held samples does not grow with the others.
  const double chance = 6 * kNormalityDof * static_cast<double>(signal.rows());
  return evidence + (growth - 1) * std::max(0.0, evidence - chance);
}

}  // namespace

template <class Scalar>
OutputModels fit_source_models(const Outputs& outputs) {
  using Eigen::placeholders::all;
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  const Samples held(outputs.held, kIsComplex<Scalar>, outputs.all.execution(), outputs.timeline);
  const Index n = held.n_signals();
  const Index length = held.size();
  const Index order = std::min(kScoreHistory, longest_order(held));
  Matrix<Scalar> autocovariance = autocovariances<Scalar>(held, order);
  // An output can be silent in the held samples.
  autocovariance.row(0).array() += 1e-9;
  Matrix<Scalar> filters = Matrix<Scalar>::Zero(order + 1, n);
  std::vector<SignalScore> temporal(n);
  for (Index i = 0; i < n; ++i) {
    const Vector<Scalar> taps = prediction_error_filter<Scalar>(autocovariance.col(i), length);
    filters.col(i).head(taps.size()) = taps;
    temporal[i].taps = taps.template cast<Complex>();
  }

  const std::vector<Index> counted = outputs.counted();
  Eigen::RowVectorXf known_past;
  std::vector<Index> predicted;
  if (length >= kShortestTemporal) known_past = with_known_past(outputs, history_of(temporal));
  for (const Index t : counted) {
    const Index place = t - kScoreHistory;
    if (place >= 0 && place < known_past.size() && known_past(place) > 0)
      predicted.push_back(place);
  }
  const bool uses_time = 2 * std::ssize(predicted) >= kShortestTemporal;

  OutputModels models{{std::vector<SignalScore>(n), Eigen::MatrixXd::Ones(n, n)},
                      {},
                      Eigen::VectorXd(n),
                      SignalRows(held.rows(), uses_time ? predicted.size() : 0)};
  const double growth = static_cast<double>(outputs.all.size()) / static_cast<double>(length);
  const double longest_memory = std::max(1.0, static_cast<double>(length) / kFewestIndependent);
  held.execution().for_each(n, 400 * static_cast<double>(outputs.held.size()), [&](Index i) {
    const auto signal = outputs.held.middleRows(kParts * i, kParts);
    const SignalRows values = signal(all, counted);
    const Index n_taps = temporal[i].taps.size();
    const double memory = memory_factor<Scalar>(autocovariance.col(i), filters.col(i).head(n_taps));
    models.marginal.signals[i].scores = match_score(values);
    models.non_gaussianity(i) = non_gaussianity(values, std::min(memory, longest_memory), growth);
    if (!uses_time) return;

    SignalRows errors = prediction_errors(signal, temporal[i].taps, known_past);
    // Drift makes any source look Gaussian, but is not in its prediction errors.
    if (n_taps > 1) {
      models.non_gaussianity(i) =
          std::max(models.non_gaussianity(i),
                   non_gaussianity(SignalRows(errors(all, predicted)), 1, growth));
    }
    temporal[i].follows_level = remove_level(errors);
    auto kept = models.errors.middleRows(kParts * i, kParts);
    kept = errors(all, predicted);
    const bool differs = temporal[i].follows_level || n_taps > 1;
    temporal[i].scores = differs ? match_score(kept) : models.marginal.signals[i].scores;
  });
  held.execution().poll();
  const auto differs = [](const SignalScore& s) { return s.follows_level || s.taps.size() > 1; };
  if (uses_time && std::ranges::any_of(temporal, differs))
    models.temporal = {std::move(temporal), filtered_variances(filters, autocovariance)};
  return models;
}

template OutputModels fit_source_models<double>(const Outputs&);
template OutputModels fit_source_models<Complex>(const Outputs&);

}  // namespace unbraid
