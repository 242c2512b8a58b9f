// The time-frequency pass, against the transform's definition and finite differences.
#include "passes/sums/frames.hpp"

#include <gtest/gtest.h>

#include <numbers>

#include "every_instruction_set.hpp"
#include "passes/abridged.hpp"

namespace unbraid {
namespace {

constexpr Index kHop = 32;
constexpr Index kLength = 1500;
constexpr Index kBreak = 700;

class FramePass : public test::EveryInstructionSet {
 protected:
  /// The coefficients of the frame that ends at `end`, one signal a column.
  [[nodiscard]] Eigen::MatrixXd plain_frame(Index end) const {
    Eigen::MatrixXd basis(kHop, 2 * kHop);
    for (Index f = 0; f < kHop; ++f) {
      for (Index t = 0; t < 2 * kHop; ++t) {
        const double phase = std::numbers::pi / kHop * (static_cast<double>(t) + 0.5);
        basis(f, t) = std::sqrt(2.0 / kHop) * std::sin(phase / 2) *
                      std::cos((phase + std::numbers::pi / 2) * (static_cast<double>(f) + 0.5));
      }
    }
    return basis * x_.middleRows(end - 2 * kHop, 2 * kHop);
  }

  /// The mean loss of the first row of `w`, over the frames that no break cuts.
  [[nodiscard]] double plain_loss(const Eigen::MatrixXd& w) const {
    double loss = 0;
    double count = 0;
    for (Index end = 2 * kHop; end <= kLength; end += kHop) {
      if (end > kBreak && end - 2 * kHop < kBreak) continue;
      const Eigen::ArrayXd power = (plain_frame(end) * w.row(0).transpose()).array().square();
      const Eigen::ArrayXd spectrum = model_.spectrum;
      const Eigen::ArrayXd scale = 0.75 * spectrum * (model_.floor + (power / spectrum).mean());
      const double weight = weights_.segment(end - 2 * kHop, 2 * kHop).mean();
      const double constant =
          std::lgamma(3) - std::lgamma(3.5) + std::log(6 * std::numbers::pi) / 2;
      loss += weight * (constant + scale.log() / 2 + 3.5 * (power / (6 * scale)).log1p()).mean();
      count += weight;
    }
    return loss / count;
  }

  Eigen::MatrixXd x_ = Eigen::MatrixXd::Random(kLength, 3).array().cube();
  Eigen::VectorXd weights_ = Eigen::VectorXd::LinSpaced(kLength, 0.2, 1.8);
  FrameModel model_{Eigen::VectorXd::LinSpaced(kHop, 0.1, 2), 0.05};
  MemorySource<double> memory_ = as_source(x_);
  SharedStream source_ = timed(borrowed(memory_), {{kBreak}, weights_});
  Execution execution_{2};
};

TEST_P(FramePass, LossAndGradientMatchTheDefinition) {
  const Samples samples(*source_, execution_);
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(3, 3);
  for (const Frames& frames : {Frames{samples, kHop}, hold_frames(samples, kHop)}) {
    const FrameMoments found = frame_moments(frames, {model_}, Derivatives::first);
    EXPECT_NEAR(found.loss(0), plain_loss(identity), 1e-5);
    for (Index j = 0; j < 3; ++j) {
      Eigen::MatrixXd step = Eigen::MatrixXd::Zero(3, 3);
      step(0, j) = 1e-5;
      const double slope = (plain_loss(identity + step) - plain_loss(identity - step)) / 2e-5;
      EXPECT_NEAR(found.cross(0, j), slope, 1e-5);
    }
    EXPECT_NEAR(found.by_bin.mean(), found.cross(0, 0), 1e-5);
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FramePass, test::every_instruction_set());

}  // namespace
}  // namespace unbraid
