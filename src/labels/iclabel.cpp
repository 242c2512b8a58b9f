#include "labels/iclabel.hpp"

#include <algorithm>

#include "numeric/require.hpp"

namespace unbraid::labels {
namespace {

/// Between fewer, a map is mostly the spline's invention.
constexpr Index kFewestElectrodes = 12;
constexpr Index kPixels = 32;
constexpr Index kPoints = 100;
/// Every feature is scaled to this.
constexpr double kPeak = 0.99;
/// The head's radius in EEGLAB's drawings. The spline depends on the scale.
constexpr double kHead = 0.5;
/// A spectrum is divided by its largest level in decibels, so its scale matters. The training
/// data's sources are in microvolts; each of ours gets a usual size, whatever the recording's unit.
constexpr double kVariance = 25;

Eigen::MatrixXd maps(const Eigen::MatrixXd& positions, Eigen::MatrixXd patterns) {
  patterns.rowwise() -= patterns.colwise().mean().eval();  // the average reference
  Eigen::MatrixXd places = flatten_positions(positions);
  places *= kHead / std::clamp(1.02 * places.rowwise().norm().maxCoeff(), 1.0, 2.0);
  const Eigen::VectorXd axis = Eigen::VectorXd::LinSpaced(kPixels, -kHead, kHead);
  Eigen::MatrixXd points(kPixels * kPixels, 2);
  for (Index i = 0; i < points.rows(); ++i) points.row(i) << axis[i % kPixels], axis[i / kPixels];
  Eigen::MatrixXd images = interpolate_maps(places, patterns, points);
  for (Index i = 0; i < points.rows(); ++i) {
    if (points.row(i).norm() > kHead) images.row(i).setZero();
  }
  for (auto image : images.colwise()) image *= ratio(1, image.cwiseAbs().maxCoeff());
  return images;
}

Series spectrum(const Series& power, double rate) {
  const Index known = std::min(kPoints, power.size() - 1);
  const double window_energy = 0.3974 * rate;
  Series density = power.segment(1, known) * (2 * kVariance / (rate * window_energy));
  if (known == power.size() - 1) density[known - 1] /= 2;
  Series level(kPoints);
  level.head(known) = 20 * density.max(1e-30).log10();
  level.tail(kPoints - known) = level[known - 1];
  // Fill what a notch filter cut out.
  for (const Index at : {49, 59}) {
    if (std::min(level[at - 1], level[at + 1]) > level[at] + 5) {
      level[at] = (level[at - 1] + level[at + 1]) / 2;
    }
  }
  return level * ratio(1, level.abs().maxCoeff());
}

/// Lags of 10 to 1,000 ms × lags in samples.
Eigen::MatrixXd resampler(Index n_lags, double rate) {
  const double spacing = rate / kPoints;
  return Eigen::MatrixXd::NullaryExpr(kPoints, n_lags, [&](Index point, Index lag) {
    return windowed_sinc(double(point + 1) * spacing - double(lag), std::max(spacing, 1.0));
  });
}

}  // namespace

std::optional<Eigen::MatrixXd> ask_iclabel(const Model& model, const Excerpt& excerpt,
                                           const Spectra& spectra, const LabelOptions& options,
                                           const Execution& execution) {
  std::vector<Index> placed;
  for (Index c = 0; c < model.n_channels(); ++c) {
    const Sensor& sensor = options.sensors[c];
    // A component of MEG and EEG together may hardly reach the electrodes.
    if (sensor.type == SensorType::magnetometer || sensor.type == SensorType::gradiometer)
      return {};
    if (sensor.type == SensorType::eeg && sensor.position) placed.push_back(c);
  }
  if (!options.iclabel || std::ssize(placed) < kFewestElectrodes || excerpt.rate < 2) return {};
  Eigen::MatrixXd positions(placed.size(), 3);
  for (Index i = 0; i < positions.rows(); ++i) {
    positions.row(i) = *options.sensors[placed[i]].position;
  }

  const Index n = model.n_components();
  Eigen::MatrixXd levels(kPoints, n);
  for (Index k = 0; k < n; ++k) {
    levels.col(k) = spectrum(spectra.median.col(k), excerpt.rate);
  }
  const Eigen::MatrixXd lags = measure_autocorrelations(excerpt, kPoints, execution);
  const auto feature = [](const Eigen::MatrixXd& columns) -> Eigen::MatrixXf {
    return (kPeak * columns.transpose()).cast<float>();
  };
  Eigen::MatrixXd probabilities =
      options.iclabel({feature(maps(positions, model.mixing(placed, Eigen::placeholders::all))),
                       feature(levels), feature(resampler(lags.rows(), excerpt.rate) * lags)});
  require(probabilities.rows() == n && probabilities.cols() == kOriginCount,
          "ICLabel's result must be components × ", kOriginCount);
  return probabilities;
}

}  // namespace unbraid::labels
