// Uses an installed unbraid, on a matrix and on a sample source of its own.
#include <cmath>
#include <iostream>
#include <unbraid/unbraid.hpp>

namespace {

using unbraid::Index;
constexpr Index kLength = 20'000;

/// A tone, a sawtooth and a train of blinks.
Eigen::MatrixXd true_sources(Index first, Index count) {
  Eigen::MatrixXd sources(count, 3);
  for (Index i = 0; i < count; ++i) {
    const auto t = static_cast<double>(first + i);
    sources.row(i) << std::sin(0.31 * t), std::fmod(0.0437 * t, 1.0),
        std::exp(-std::pow(std::fmod(t, 397.0) - 200, 2) / 300);
  }
  return sources;
}

/// Makes each block when it is asked for, as a reader of a file or a device would.
class Recording final : public unbraid::SampleSource {
 public:
  [[nodiscard]] Index n_samples() const override { return kLength; }
  [[nodiscard]] Index n_channels() const override { return 3; }
  [[nodiscard]] unbraid::SampleBlock read(Index first, Index count) const override {
    return unbraid::SampleBlock::owning(channels(first, count));
  }

  static Eigen::MatrixXd channels(Index first, Index count) {
    const Eigen::Matrix3d mixing{{1.0, 0.6, 0.9}, {0.4, 1.0, -0.7}, {-0.5, 0.8, 1.0}};
    return true_sources(first, count) * mixing.transpose();
  }
};

Eigen::MatrixXd normalised(const Eigen::MatrixXd& signals) {
  return (signals.rowwise() - signals.colwise().mean()).colwise().normalized();
}

/// Whether each true signal has a match among those found.
bool check(const char* name, const Eigen::MatrixXd& found, const Eigen::MatrixXd& truth) {
  const Eigen::MatrixXd correlations = normalised(truth).transpose() * normalised(found);
  const double worst = correlations.cwiseAbs().rowwise().maxCoeff().minCoeff();
  std::cout << name << ": worst correlation " << worst << '\n';
  return worst > 0.99;
}

}  // namespace

int main() {
  const Eigen::MatrixXd X = Recording::channels(0, kLength);
  const Eigen::MatrixXd truth = true_sources(0, kLength);
  const Eigen::VectorXd eog = truth.col(2) + 0.1 * truth.col(0);

  auto model = unbraid::fit(X, {.method = unbraid::Method::nlexp});
  auto S = model.transform(X);
  auto blink = unbraid::fit(X, {.constraints = {unbraid::Reference{eog, 0.5}}});
  auto diagnosis = unbraid::diagnose(model, X);
  auto streamed = unbraid::fit(Recording{});

  bool good = check("matrix", S, truth);
  good &= check("blink", blink.transform(X), truth.col(2));
  good &= check("own source", streamed.transform(Recording{}), truth);
  std::cout << "expected SIR in dB: " << diagnosis.expected_sir_db.transpose() << '\n';
  return good ? 0 : 1;
}
