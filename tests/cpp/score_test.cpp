// The score, histogram and expansion kernels, against the formulas in double.
#include "passes/sums/score.hpp"

#include <cmath>
#include <functional>

#include "every_instruction_set.hpp"
#include "passes/sums/expansion.hpp"

namespace unbraid::test {
namespace {

using Eigen::MatrixXd;
using Function = std::function<double(double)>;
using Kernels = EveryInstructionSet;

Function derivative(const Function& f) {
  return [f](double y) { return (f(y + 1e-4) - f(y - 1e-4)) / 2e-4; };
}

Samples held(const MatrixXd& y, Execution& execution, bool is_complex = false) {
  return {y.transpose().cast<float>(), is_complex, execution};
}

struct Case {
  Score score;
  Function loss;
};

/// Huber's loss: the table's knots are at −1 and 1, one octave out on each side.
Case huber() {
  constexpr int kMiddle = kernels::kBins / 2;
  return {{.shape = ScoreShape::table,
           .knots = {kMiddle - kernels::kBinsPerOctave, kMiddle, kMiddle + kernels::kBinsPerOctave},
           .values = {-1, 0, 1}},
          [](double y) { return std::abs(y) < 1 ? y * y / 2 : std::abs(y) - 0.5; }};
}

std::vector<Case> cases() {
  return {
      {{.alpha = 1.5, .gain = -1, .linear = 1},
       [](double y) { return y * y / 2 - std::log(std::cosh(1.5 * y)) / 1.5; }},
      {{.shape = ScoreShape::gauss, .alpha = 2}, [](double y) { return -std::exp(-y * y) / 2; }},
      {{.shape = ScoreShape::cube}, [](double y) { return y * y * y * y / 4; }},
      huber()};
}

TEST_P(Kernels, ScoreMomentsMatchTheFormulas) {
  Execution execution;
  for (const auto& [score, loss] : cases()) {
    for (const auto& [size, rows] : {std::pair{1, 1}, {23, 3}, {530, 6}, {1029, 9}}) {
      const MatrixXd y = normal_matrix(size, rows, 1);
      const MatrixXd psi = y.unaryExpr(derivative(loss));
      const MatrixXd slope = y.unaryExpr(derivative(derivative(loss)));
      const ScoreMoments found = score_moments(held(y, execution), std::vector(rows, score), true);
      EXPECT_LT(largest_difference(found.cross, psi.transpose() * y / size), 1e-5);
      EXPECT_LT(largest_difference(found.loss, y.unaryExpr(loss).colwise().mean().transpose()),
                1e-6);
      // A difference that straddles a kink of the table is off for that one sample.
      const double bound = score.shape == ScoreShape::table ? 5.0 / std::max(size, 500) : 2e-5;
      EXPECT_LT(largest_difference(found.curvature, slope.transpose() * y.cwiseAbs2() / size),
                bound);
      EXPECT_LT(largest_difference(found.slope, slope.colwise().mean().transpose()), bound);
    }
  }
}

TEST_P(Kernels, ApproximationsKeepTheirStatedBound) {
  const auto& kernel = kernels::active<kernels::ScoreKernels>();
  alignas(64) float y[kernels::kStrip] = {};
  alignas(64) float psi[kernels::kStrip];
  for (int step = -3000; step <= 3000; ++step) {
    y[0] = std::sinh(static_cast<float>(step) / 400);
    const double x = y[0];
    const double bound = 3e-7 * (1 + std::abs(x));
    double loss = kernel.apply({ScoreShape::tanh, 1, 1, 0, {}}, y, nullptr, 1, psi, nullptr).loss;
    ASSERT_NEAR(psi[0], std::tanh(x), bound) << x;
    ASSERT_NEAR(loss, std::abs(x) + std::log((1 + std::exp(-2 * std::abs(x))) / 2), bound) << x;
    loss = kernel.apply({ScoreShape::gauss, 1, 1, 0, {}}, y, nullptr, 1, psi, nullptr).loss;
    ASSERT_NEAR(psi[0], x * std::exp(-x * x / 2), bound) << x;
    ASSERT_NEAR(loss, -std::exp(-x * x / 2), bound) << x;
  }
}

TEST_P(Kernels, RadialScoreIsTheGradientOfTheModulus) {
  Execution execution;
  const MatrixXd y = normal_matrix(531, 2, 1);
  const Eigen::ArrayXd radius = y.rowwise().norm();
  const Eigen::ArrayXd across = radius.tanh() / radius;
  const Eigen::ArrayXd excess = (1 - radius.tanh().square() - across) / radius.square();
  const MatrixXd hessian = y.transpose() * excess.matrix().asDiagonal() * y / 531 +
                           across.mean() * MatrixXd::Identity(2, 2);
  const ScoreMoments found =
      score_moments(held(y, execution, true), std::vector<Score>(2, {.grid = {.radial = true}}));
  EXPECT_LT(largest_difference(found.cross, y.transpose() * across.matrix().asDiagonal() * y / 531),
            1e-5);
  EXPECT_LT(largest_difference(found.slope, hessian.diagonal()), 1e-5);
  EXPECT_NEAR(found.twist(0), hessian(0, 1), 1e-5);
  EXPECT_NEAR(found.loss(0), radius.cosh().log().mean(), 1e-6);
}

TEST_P(Kernels, HistogramsCountBetweenTheGridsEdges) {
  Execution execution;
  const MatrixXd y = normal_matrix(1003, 1, 1).array().cube();
  const BinGrid grid{0.25, 3};
  const MatrixXd counts = histograms(held(y, execution), {{0, grid}});
  EXPECT_EQ(counts.sum(), 1003);
  for (int bin = 1; bin < kernels::kBins; ++bin) {
    ASSERT_EQ(counts.col(0).head(bin).sum(), (y.array() < grid.edge(bin)).count()) << bin;
  }
}

TEST_P(Kernels, ExpansionMomentsMatchTheFormulas) {
  using enum Expansion::Function;
  const std::vector<Expansion> expansions = {{identity}, {sigmoid}, {tanh, 2},  {cos, 3},
                                             {sin, 2},   {square},  {cube, 0.5}};
  const std::vector<Function> formulas = {[](double y) { return y; },
                                          [](double y) { return 1 / (1 + std::exp(-y)); },
                                          [](double y) { return std::tanh(2 * y); },
                                          [](double y) { return std::cos(3 * y); },
                                          [](double y) { return std::sin(2 * y); },
                                          [](double y) { return y * y; },
                                          [](double y) { return y * y * y / 8; }};
  Execution execution;
  const MatrixXd y = normal_matrix(597, 3, 1);
  MatrixXd features(597, 21);
  Eigen::VectorXd slopes(21);
  for (Index f = 0; f < 21; ++f) {
    features.col(f) = y.col(f / 7).unaryExpr(formulas[f % 7]);
    slopes(f) = y.col(f / 7).unaryExpr(derivative(formulas[f % 7])).mean();
  }
  features.rowwise() -= features.colwise().mean().eval();
  const ExpansionMoments found = expansion_moments(held(y, execution), expansions);
  EXPECT_LT(largest_difference(found.covariance, features.transpose() * features / 597), 3e-6);
  EXPECT_LT(largest_difference(found.slope, slopes), 3e-6);
}

INSTANTIATE_TEST_SUITE_P(Sets, Kernels, every_instruction_set());

}  // namespace
}  // namespace unbraid::test
