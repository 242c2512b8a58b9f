// Mixes three signals into four channels, then separates, scores, cleans and diagnoses them.
#include <iostream>
#include <numbers>
#include <unbraid/unbraid.hpp>

namespace {

/// Mains hum at 50 Hz, a sawtooth and noise, at 500 samples a second.
Eigen::MatrixXf make_sources() {
  const Eigen::ArrayXd seconds = Eigen::ArrayXd::LinSpaced(20'000, 0, 19'999) / 500;
  Eigen::MatrixXd sources(seconds.size(), 3);
  sources.col(0) = (2 * std::numbers::pi * 50.02 * seconds).sin();
  sources.col(1) = 3.7 * seconds - (3.7 * seconds).round();
  sources.col(2) = Eigen::ArrayXd::Random(seconds.size()).cube();
  return sources.cast<float>();
}

}  // namespace

int main() {
  const Eigen::MatrixXf sources = make_sources();
  const Eigen::MatrixXf mixing{{1, 2, 1}, {-1, 1, 3}, {2, -1, 1}, {1, 1, -2}};
  const Eigen::MatrixXf X = sources * mixing.transpose();

  const auto model = unbraid::fit(X);
  const double worst = unbraid::msir(model.components * mixing.cast<double>());
  std::cout << model.n_components() << " components in " << model.summary.n_iter()
            << " iterations; the worst is separated by " << worst << " dB\n"
            << to_string(unbraid::diagnose(model, X)) << '\n';

  // Extract only the hum, and take it out of the channels.
  const auto hum = unbraid::fit(X, {.constraints = {unbraid::Band{49, 51, 500}}});
  const Eigen::MatrixXf wanted = sources.rightCols(2) * mixing.rightCols(2).transpose();
  const float left = (hum.remove(X, {0}) - wanted).norm() / (X - wanted).norm();
  std::cout << "cleaning leaves an error of " << 100 * left << " % of the hum\n";

  try {
    unbraid::fit(X.transpose());
  } catch (const std::invalid_argument& error) {
    std::cout << "bad input is refused: " << error.what() << '\n';
  }
  return worst > 30 && left < 0.05 ? 0 : 1;
}
