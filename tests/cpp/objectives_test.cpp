// Gradients against finite differences, and the pieces of the adaptive method against known truth.
#include <cmath>
#include <functional>
#include <numbers>

#include "every_instruction_set.hpp"
#include "independence/pair_search.hpp"
#include "methods/adaptive/density_fit.hpp"
#include "methods/likelihood.hpp"
#include "methods/nlexp.hpp"
#include "numeric/band_matrix.hpp"
#include "numeric/dense.hpp"

namespace unbraid::test {
namespace {

using Eigen::MatrixXd;
using Gradient = EveryInstructionSet;

/// The slope along W ← (I + h E) W, for each entry of E in turn times `unit`.
template <class Scalar, class Objective>
void expect_gradient(const Objective& objective, const Matrix<Scalar>& w, Scalar unit) {
  constexpr double kStep = 2e-3;
  const Matrix<Scalar> gradient = objective(w).gradient;
  ASSERT_GT(gradient.norm(), 0.05);
  for (Index i = 0; i < w.rows(); ++i) {
    for (Index j = 0; j < w.rows(); ++j) {
      Matrix<Scalar> change = Matrix<Scalar>::Zero(w.rows(), w.cols());
      change.row(i) = kStep * unit * w.row(j);
      const double slope = (objective(w + change).loss - objective(w - change).loss) / (2 * kStep);
      EXPECT_NEAR(std::real(Eigen::numext::conj(gradient(i, j)) * unit), slope, 5e-4)
          << i << ", " << j;
    }
  }
}

TEST_P(Gradient, OfNlexp) {
  using enum Expansion::Function;
  Execution execution;
  const Samples z(normal_matrix(3, 1100, 1).array().cube().cast<float>() / 4, false, execution);
  const auto objective = [&](const MatrixXd& w) {
    return nlexp_objective(z, {{identity}, {sigmoid}, {cos, std::numbers::pi}, {sin, 2}}, w);
  };
  expect_gradient<double>(objective, normal_matrix(3, 3, 2).rowwise().normalized(), 1);
}

TEST_P(Gradient, OfTheLikelihood) {
  Execution execution;
  const SignalRows signals = normal_matrix(4, 1100, 1).cast<float>();
  const Samples real(signals, false, execution);
  expect_gradient<double>(
      [&](const MatrixXd& w) {
        return likelihood(score_moments(real.projected(w), std::vector<Score>(4)), w);
      },
      normal_matrix(4, 4, 2), 1);

  const Samples complex(signals, true, execution);
  const std::vector<Score> scores = {{.grid = {.radial = true}}, {}, {}, {.alpha = 2}};
  const auto objective = [&](const Eigen::MatrixXcd& w) {
    return likelihood(score_moments(complex.projected(w), scores), w);
  };
  const Eigen::MatrixXcd w = normal_matrix(2, 2, 3) + Complex(0, 1) * normal_matrix(2, 2, 4);
  expect_gradient<Complex>(objective, w, {1, 0});
  expect_gradient<Complex>(objective, w, {0, 1});
}

INSTANTIATE_TEST_SUITE_P(Sets, Gradient, every_instruction_set());

TEST(BandMatrix, SolvesAndInvertsLikeADenseOne) {
  constexpr int kSize = 9;
  BandMatrix band(kSize);
  MatrixXd dense = MatrixXd::Zero(kSize, kSize);
  for (int k = 0; k < 30; ++k) {
    const Eigen::Vector4d v = normal_matrix(4, 1, k);
    band.add(k % 6, {v(0), v(1), v(2), v(3)}, 2);
    dense.block<4, 4>(k % 6, k % 6) += 2 * v * v.transpose();
  }
  std::vector<double> x(kSize + BandMatrix::kWidth, 0.0);
  x[3] = 1;
  band.solve_and_invert(x);
  const MatrixXd truth = inverse(dense);
  EXPECT_LT(largest_difference(Eigen::Map<Eigen::VectorXd>(x.data(), kSize), truth.col(3)), 1e-12);
  const Eigen::Vector4d v(1, -2, 3, 4);
  EXPECT_NEAR(band.quadratic(2, {1, -2, 3, 4}), v.dot(truth.block<4, 4>(2, 2) * v), 1e-12);
}

TEST(DensityFit, FindsKnownEntropies) {
  Execution execution;
  const MatrixXd normal = normal_matrix(4, 100000, 1);
  const auto row = [&](Index r) { return normal.row(r).array(); };
  MatrixXd y(5, normal.cols());
  y << normal.topRows(2), row(0) * row(1) + row(2) * row(3), row(0) / row(1),
      row(0).unaryExpr([](double x) { return std::erf(x / std::sqrt(2)); });
  std::vector<HistogramRequest> requests = {
      {0, {}}, {2, {}}, {3, {}}, {4, {}}, {0, {.radial = true}}};
  const auto fitted = fit_densities(Samples(y.cast<float>(), false, execution), requests);
  const double gaussian = std::log(2 * std::numbers::pi * std::numbers::e) / 2;
  EXPECT_NEAR(fitted[0].entropy, gaussian, 0.01);
  EXPECT_NEAR(fitted[1].entropy, 1 + std::log(2), 0.01) << "Laplace";
  EXPECT_NEAR(fitted[2].entropy, std::log(4 * std::numbers::pi), 0.02) << "Cauchy";
  EXPECT_NEAR(fitted[3].entropy, std::log(2), 0.02) << "uniform";
  EXPECT_NEAR(fitted[4].entropy, 2 * gaussian, 0.02) << "circular Gaussian";
}

TEST(PairSearch, UndoesARotationAndLeavesIndependentSignalsAlone) {
  Execution execution;
  MatrixXd sources = normal_matrix(4, 4000, 1);
  sources.topRows(2) = sources.topRows(2).array().sign();
  sources.bottomRows(2) = (sources.bottomRows(2).array().square() - 1) / std::sqrt(2);
  const Samples signals(sources.cast<float>(), false, execution);
  EXPECT_EQ(search_pairs(signals, 3000, 0), MatrixXd::Identity(4, 4));
  const MatrixXd rotation = random_rotation<double>(4, 3);
  const MatrixXd gains = search_pairs(signals.projected(rotation), 3000, 0) * rotation;
  EXPECT_GT(gains.cwiseAbs().rowwise().maxCoeff().minCoeff(), 0.98);
}

}  // namespace
}  // namespace unbraid::test
