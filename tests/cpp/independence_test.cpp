#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>
#include <unbraid/independence.hpp>

#include "independence/cell_codes.hpp"
#include "independence/memory.hpp"
#include "independence/power_divergence.hpp"

namespace unbraid {
namespace {

SignalRows slow_noise(Index rows, Index length, float pole) {
  std::mt19937 random(static_cast<unsigned>(length));
  std::normal_distribution<float> normal;
  SignalRows signals(rows, length);
  for (auto row : signals.rowwise()) {
    float state = 0;
    for (float& value : row) value = state = pole * state + normal(random);
  }
  return signals;
}

TEST(PowerDivergence, FastPathsAndLimitsMatchTheFormula) {
  const std::vector<double> observed = {1, 40, 7, 152};
  const std::vector<double> expected = {20, 30, 50, 100};
  for (const double lambda : {-2.0, -1.0, -0.5, 0.0, 2.0 / 3.0, 1.0, 3.0}) {
    const double near = lambda + 1e-7;
    double sum = 0;
    for (std::size_t k = 0; k < observed.size(); ++k) {
      sum += observed[k] * (std::pow(observed[k] / expected[k], near) - 1);
    }
    const double statistic = power_divergence(observed, expected, lambda);
    EXPECT_NEAR(statistic, 2 / (near * (near + 1)) * sum, 1e-5 * statistic) << lambda;
  }
}

TEST(PowerDivergence, AnEmptyCellIsInfiniteOnlyFromMinusOneDown) {
  const std::vector<double> observed = {0, 10};
  const std::vector<double> expected = {5, 5};
  EXPECT_NEAR(power_divergence(observed, expected, 0), 20 * std::numbers::ln2, 1e-12);
  EXPECT_TRUE(std::isfinite(power_divergence(observed, expected, -0.5)));
  EXPECT_TRUE(std::isinf(power_divergence(observed, expected, -1)));
}

TEST(Cells, TiesStayTogetherAndKeepBothNeighbours) {
  SignalRows row = SignalRows::Zero(1, 100);
  row.leftCols(4).setConstant(-2);
  row.rightCols(6).setConstant(3);
  EXPECT_EQ(cut_into_cells(row, false, 6, 100, Execution(1))[0].counts,
            (std::vector<double>{4, 90, 6}));
}

TEST(Cells, PairTablesMatchPlainCounting) {
  Execution execution(2);
  // The longer signals are counted two to a code.
  for (const Index length : {51, 3001}) {
    SignalRows rows = slow_noise(5, length, 0.5F);
    rows.row(1) = rows.row(1).array().sign();
    const auto signals = cut_into_cells(rows, false, 5, length, execution);
    Eigen::MatrixXi visits = Eigen::MatrixXi::Zero(5, 5);
    for_each_pair_table(signals, execution, [&](Index i, Index j, const auto& table) {
      std::vector<double> plain(signals[i].n_cells() * signals[j].n_cells());
      for (Index t = 0; t < length; ++t) {
        plain[signals[i].codes[t] * signals[j].n_cells() + signals[j].codes[t]] += 1;
      }
      EXPECT_EQ(table, plain);
      ++visits(i, j);
    });
    EXPECT_EQ(visits.sum(), 10);
    EXPECT_EQ(visits.maxCoeff(), 1);
  }
}

TEST(PairLaws, MeanIsThatOfAllCircularShifts) {
  constexpr Index kLength = 1024;
  Execution execution(1);
  const auto signals = cut_into_cells(slow_noise(2, kLength, 0.95F), false, 4, kLength, execution);
  const auto expected = expected_counts(std::array{&signals[0], &signals[1]});
  double mean = 0;
  for (Index shift = 0; shift < kLength; ++shift) {
    mean += power_divergence(joint_counts(signals, std::array{Index{0}, shift}), expected, 1);
  }
  mean /= kLength;
  EXPECT_GT(mean, 2 * 9);
  EXPECT_NEAR(PairLaws(signals, execution)(1, 0).sum, mean, 1e-4 * mean);
}

TEST(IndependenceTest, FindsTheDependentPairOfAnEigenMatrix) {
  Eigen::MatrixXf y = slow_noise(6, 4000, 0.8F).transpose();
  y.col(4) += y.col(1).cwiseAbs();
  const IndependenceTest test = independence_test(y);
  EXPECT_LT(test.pairwise_p(1, 4), 1e-6);
  EXPECT_EQ((test.pairwise_p.array() < 0.01).count(), 2);
  EXPECT_THROW(independence_test(y.leftCols(1)), std::invalid_argument);
}

}  // namespace
}  // namespace unbraid
