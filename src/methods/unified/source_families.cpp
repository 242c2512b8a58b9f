#include "methods/unified/source_families.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "methods/temporal/process_fit.hpp"
#include "methods/unified/second_opinion.hpp"
#include "numeric/autoregression.hpp"
#include "numeric/dense.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {
namespace {

using Eigen::placeholders::all;

constexpr double kUnfit = std::numeric_limits<double>::infinity();
constexpr Index kUsualFilter = 32;
constexpr Index kLongestFilter = 128;
// Of an envelope's geometric mean. A frame's own power is too noisy to be trusted far below it.
constexpr double kEnvelopeFloor = 0.3;
// Past the usual order, taps narrow the notches at hum. Each saves little, but all lessen the bias.
constexpr Index kLongFilterCredit = 30;
// Of the signals' mean frequency: ten periods, which is 64 samples of EEG at 160 Hz.
constexpr double kRadiansPerHop = 64;
// Real EEG has 0.01 and more; independent sources that are only roughly separated have less.
constexpr double kDependentSizes = 0.005;
// In nats: more than jolts give a prediction error, and less than a sharp line or a pulse train.
constexpr double kJoltMargin = 0.3;
constexpr double kGaussianEntropy = 1.4189385332046727;
constexpr Index kFewestFrames = 16;
// In nats: what two fits of one density differ by.
constexpr double kFitScatter = 0.002;
// Float32 samples hold nothing further under a spectrum's peak.
constexpr double kSpectrumRange = 1e-9;

double& length_of(auto& source, Family family) {
  return source.lengths[std::to_underlying(family)];
}

/// In nats a sample.
double cost_of(double n_parameters, double n_samples) {
  return n_parameters * std::log(n_samples) / (2 * n_samples);
}

/// The mean correlation between the sizes of two signals, less what chance gives it.
double shared_size(const Samples& signals) {
  const auto pairs = static_cast<double>(signals.rows() * (signals.rows() - 1));
  const auto count = static_cast<double>(std::min(signals.size(), kSizeSamples));
  return size_correlations(signals).sum() / pairs - 3 * std::sqrt(2 / pairs / count);
}

}  // namespace

// The hop follows the signals' mean frequency, and so the sample rate.
Domains Domains::held(const Samples& z) {
  const Eigen::MatrixXd lagged = autocovariances<double>(z, 1);
  const double frequency =
      std::acos(std::clamp(lagged.row(1).sum() / lagged.row(0).sum(), 0.0, 0.999));
  const Index wanted = std::clamp<Index>(std::lround(kRadiansPerHop / frequency), 64, 256);
  const Index fitting =
      std::max(std::min(z.size() / (4 * kFewestFrames), longest_order(z)), kernels::kStrip);
  return {z, hold_frames(z, static_cast<Index>(std::bit_floor(
                                static_cast<std::size_t>(std::min(wanted, fitting)))))};
}

SourceFamilies::SourceFamilies(const Domains& held, Index n_sources)
    : held_(held),
      max_order_(std::min(kUsualFilter, longest_order(held.samples))),
      sources_(n_sources) {}

std::vector<Index> SourceFamilies::members(Family family) const {
  std::vector<Index> rows;
  for (Index i = 0; i < std::ssize(sources_); ++i) {
    if (sources_[i].family == family) rows.push_back(i);
  }
  return rows;
}

void SourceFamilies::fit_densities_of(const std::vector<Index>& rows, const Eigen::MatrixXd& w) {
  if (rows.empty()) return;
  std::vector<HistogramRequest> requests;
  for (const Index i : rows) requests.push_back({std::ssize(requests), sources_[i].plain.grid});
  auto fitted = fit_densities(held_.samples.projected(Eigen::MatrixXd(w(rows, all))), requests);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    Source& source = sources_[rows[k]];
    source.plain.grid = requests[k].grid;
    source.plain.score = std::move(fitted[k].score);
    length_of(source, Family::density) = fitted[k].entropy;
  }
}

std::optional<Samples> SourceFamilies::fit_filters_of(const std::vector<Index>& rows,
                                                      const Eigen::MatrixXd& w) {
  if (rows.empty()) return std::nullopt;
  const Index size = held_.samples.size();
  const Eigen::MatrixXd lagged = autocovariances<double>(held_.samples.projected(w), max_order_);
  std::vector<Index> predictable;
  std::vector<Dynamics> dynamics;
  Eigen::MatrixXcd filters = Eigen::MatrixXcd::Zero(lagged.rows(), std::ssize(rows));
  for (const Index i : rows) {
    Source& source = sources_[i];
    const Eigen::VectorXcd taps = prediction_error_filter<double>(
        lagged.col(i), max_order_ > kUsualFilter ? size * kLongFilterCredit : size);
    source.predicted.dynamics.filter = taps;
    length_of(source, Family::autoregressive) = kUnfit;
    if (taps.size() == 1 && source.family != Family::autoregressive) continue;
    filters.col(std::ssize(predictable)).head(taps.size()) = taps;
    predictable.push_back(i);
    dynamics.push_back(source.predicted.dynamics);
  }
  if (predictable.empty()) return std::nullopt;

  const Eigen::MatrixXd variances =
      filtered_variances(filters.leftCols(std::ssize(predictable)), lagged.cast<Complex>());
  const auto [errors, log_scale] = hold_innovations(
      held_.samples.projected(Eigen::MatrixXd(w(predictable, all))), dynamics, max_order_);
  std::vector<HistogramRequest> requests;
  for (const Index i : predictable)
    requests.push_back({std::ssize(requests), sources_[i].predicted.grid});
  auto fitted = fit_densities(errors, requests);
  for (Index k = 0; k < std::ssize(predictable); ++k) {
    Source& source = sources_[predictable[k]];
    source.predicted.grid = requests[k].grid;
    source.predicted.score = std::move(fitted[k].score);
    source.filtered_variances = variances.row(k);
    length_of(source, Family::autoregressive) =
        fitted[k].entropy + log_scale(k) + kFitScatter +
        cost_of(static_cast<double>(dynamics[k].filter.size() - 1), static_cast<double>(size));
  }
  return errors;
}

// Each round moves the spectrum to where E[ψ y] is alike in all bins, as EM would.
void SourceFamilies::fit_frames_of(const std::vector<Index>& rows, const Eigen::MatrixXd& w,
                                   int rounds) {
  const Index hop = held_.frames.hop;
  const Index size = held_.frames.values.size();
  std::vector<FrameModel> models;
  for (const Index i : rows) {
    length_of(sources_[i], Family::time_frequency) = kUnfit;
    models.push_back(sources_[i].frames);
  }
  if (rows.empty() || size < std::max(kFewestFrames * hop, held_.samples.size() / 2)) return;
  const Frames frames = held_.frames.projected(w(rows, all));
  if (models.front().spectrum.size() == 0) {
    // Under so high a floor, c ψ is the power over the floor.
    constexpr double kHigh = 1e6;
    models.assign(rows.size(), {Eigen::VectorXd::Ones(hop), kHigh});
    const Eigen::MatrixXd powers = frame_moments(frames, models, Derivatives::none).by_bin;
    for (Index k = 0; k < powers.cols(); ++k) {
      models[k] = {kHigh * powers.col(k).array() + kSpectrumRange, 0.01};
    }
    ++rounds;
  }
  const double parameters = cost_of(1, static_cast<double>(hop)) +
                            cost_of(static_cast<double>(hop) / 2, static_cast<double>(size));
  for (int round = 0; round < rounds; ++round) {
    const FrameMoments found = frame_moments(frames, models, Derivatives::none);
    for (Index k = 0; k < std::ssize(rows); ++k) {
      auto& [spectrum, floor] = models[k];
      const Eigen::ArrayXd raw =
          spectrum.array() * found.by_bin.col(k).array().max(0) / found.by_bin.col(k).mean();
      for (Index f = 0; f < hop; ++f) {
        spectrum(f) =
            raw(f) / 2 + (raw(std::max<Index>(f - 1, 0)) + raw(std::min(f + 1, hop - 1))) / 4;
      }
      spectrum = spectrum.cwiseMax(kSpectrumRange * spectrum.maxCoeff()) / spectrum.mean();
      floor = kEnvelopeFloor * std::exp(found.log_power(k)) * raw.mean();
      sources_[rows[k]].frames = models[k];
      length_of(sources_[rows[k]], Family::time_frequency) = found.loss(k) + parameters;
    }
  }
}

bool SourceFamilies::filters_are_too_short() const {
  const auto n_full = std::ranges::count_if(sources_, [&](const Source& source) {
    return source.family == Family::autoregressive &&
           8 * source.predicted.dynamics.filter.size() > 7 * max_order_;
  });
  return 2 * n_full > std::ssize(sources_);
}

void SourceFamilies::choose(const Eigen::MatrixXd& w) {
  std::vector<Index> every(sources_.size());
  std::ranges::iota(every, 0);
  fit_densities_of(every, w);
  const std::optional<Samples> errors = fit_filters_of(every, w);
  fit_frames_of(every, w, 2);
  are_dependent_ = errors && 2 * errors->rows() > std::max<Index>(w.rows(), 2) &&
                   shared_size(*errors) > kDependentSizes;
  for (Source& source : sources_) {
    // Jolts that reach all sources are in the tails of every one's prediction errors, but are no
    // trait of any. Frames spread them out.
    std::array lengths = source.lengths;
    if (are_dependent_) lengths.back() -= kJoltMargin;
    const bool is_plain = length_of(source, Family::density) <= std::ranges::min(source.lengths);
    source.family = is_plain
                        ? Family::density
                        : static_cast<Family>(std::ranges::min_element(lengths) - lengths.begin());
  }
  const Index longest = std::min(kLongestFilter, longest_order(held_.samples));
  if (max_order_ < longest && filters_are_too_short()) {
    max_order_ = longest;
    fit_filters_of(members(Family::autoregressive), w);
  }
}

void SourceFamilies::refit(const Eigen::MatrixXd& w) {
  fit_densities_of(members(Family::density), w);
  fit_filters_of(members(Family::autoregressive), w);
  fit_frames_of(members(Family::time_frequency), w, 1);
}

Eigen::VectorXd SourceFamilies::lengths() const {
  return Eigen::VectorXd::NullaryExpr(std::ssize(sources_), [&](Index i) {
    return sources_[i].lengths[std::to_underlying(sources_[i].family)];
  });
}

Eigen::VectorXd SourceFamilies::shortest_lengths() const {
  return Eigen::VectorXd::NullaryExpr(
      std::ssize(sources_), [&](Index i) { return std::ranges::min(sources_[i].lengths); });
}

bool SourceFamilies::uses_time() const { return members(Family::density).size() < sources_.size(); }

std::vector<std::string> SourceFamilies::names() const {
  constexpr std::array kNames = {"density", "autoregressive", "time-frequency"};
  std::vector<std::string> names;
  for (const Source& source : sources_)
    names.emplace_back(kNames[std::to_underlying(source.family)]);
  return names;
}

// Row i of the gradient needs the data only in source i's own domain.
Evaluation<double> SourceFamilies::evaluate(const Domains& z, const Eigen::MatrixXd& w,
                                            bool with_curvature) const {
  const Index n = w.rows();
  Eigen::VectorXd losses(n);
  Evaluation<double> found{.gradient = Eigen::MatrixXd(n, n), .curvature = Eigen::MatrixXd(n, n)};

  std::vector<Index> timed = members(Family::density);
  timed.append_range(members(Family::autoregressive));
  if (!timed.empty()) {
    ProcessModels models;
    for (const Index i : timed) {
      const Source& source = sources_[i];
      const Process& process = source.family == Family::density ? source.plain : source.predicted;
      models.dynamics.push_back(process.dynamics);
      models.scores.push_back(process.score);
      models.skipped = std::max(models.skipped, process.dynamics.filter.size() - 1);
    }
    const InnovationMoments sums = innovation_moments(z.samples, w(timed, all), models);
    losses(timed) = sums.moments.loss;
    found.gradient(timed, all) = multiply<double>(sums.moments.cross, w.transpose());
    // The sources being independent, E[ψ′_i (a_i ∗ y_j)²] is the product of two means.
    for (Index k = 0; k < std::ssize(timed); ++k) {
      const Source& source = sources_[timed[k]];
      auto row = found.curvature.row(timed[k]);
      row.setConstant(std::max(sums.slope(k), sums.information(k)));
      if (source.family == Family::autoregressive) row.array() *= source.filtered_variances.array();
    }
  }

  if (const std::vector<Index> framed = members(Family::time_frequency); !framed.empty()) {
    std::vector<FrameModel> models;
    for (const Index i : framed) models.push_back(sources_[i].frames);
    std::vector<Index> order = framed;
    order.append_range(timed);
    const FrameMoments sums =
        frame_moments(z.frames.projected(w(order, all)), models,
                      with_curvature ? Derivatives::second : Derivatives::first);
    losses(framed) = sums.loss;
    found.gradient(framed, order) = sums.cross;
    if (with_curvature) found.curvature(framed, order) = sums.curvature;
  }

  if (!with_curvature) found.curvature.resize(0, 0);
  found.loss = losses.sum() - log_abs_det(w);
  found.gradient.diagonal().array() -= 1;
  // Each row's loss carries the rounding of float32, in W and in the sums.
  found.noise = 2e-7 * (losses.array().abs() + 1).matrix().norm();
  return found;
}

}  // namespace unbraid
