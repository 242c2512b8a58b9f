// The passes of `sobi` and `temporal`, against slow obvious versions and finite differences.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>

#include "every_instruction_set.hpp"
#include "methods/temporal/safeguard.hpp"
#include "numeric/autoregression.hpp"
#include "passes/scalar_rows.hpp"
#include "passes/sums/innovation_score.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {
namespace {

// Several tiles, and no multiple of a vector's width.
constexpr Index kLength = 3001;
constexpr Index kSkipped = 20;

/// Three signals, a row each, with a swelling loudness.
template <class Scalar>
Matrix<Scalar> swelling_noise() {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  Matrix<Scalar> y(3, kLength);
  for (Index t = 0; t < kLength; ++t) {
    for (Index i = 0; i < 3; ++i) {
      y(i, t) = normal(random);
      if constexpr (kIsComplex<Scalar>) y(i, t).imag(normal(random));
      y(i, t) *= 1.1 + std::sin(0.01 * static_cast<double>(t * (i + 1)));
    }
  }
  return y;
}

template <class Scalar>
Samples held(const Matrix<Scalar>& y, Execution& execution) {
  const Eigen::Map<const Eigen::MatrixXd> rows(reinterpret_cast<const double*>(y.data()),
                                               y.rows() * (kIsComplex<Scalar> ? 2 : 1), y.cols());
  return {rows.cast<float>(), kIsComplex<Scalar>, execution};
}

/// A long filter with a long window, a short one alone, and a short window alone.
template <class Scalar>
ProcessModels three_models() {
  const Vector<Scalar> taps = swelling_noise<Scalar>().row(0).head(kSkipped + 1) / 4;
  return {.dynamics = {{taps, 4, 0.03}, {taps.head(3), 0, 0}, {.depth = 2, .floor = 0.3}},
          .scores = std::vector<Score>(kIsComplex<Scalar> ? 6 : 3),
          .skipped = kSkipped};
}

/// The mean of log cosh u + ½ log v over the rows, sample by sample from the definition.
double slow_loss(const Eigen::MatrixXcd& y, const ProcessModels& models, double parts) {
  double loss = 0;
  for (Index i = 0; i < y.rows(); ++i) {
    const auto& [filter, depth, floor] = models.dynamics[i];
    const int reach = 1 << (2 * depth);
    const Eigen::ArrayXd window =
        (Eigen::ArrayXd::LinSpaced(reach, 0, reach - 1) * -3 / reach).exp();
    Eigen::VectorXcd e = Eigen::VectorXcd::Zero(kLength);
    for (Index t = kSkipped; t < kLength; ++t) {
      for (Index k = 0; k < filter.size(); ++k) e(t) += filter(k) * y(i, t - k);
      double power = 0;
      for (Index k = 1; k <= reach; ++k) {
        power += window(k - 1) * (t - k < kSkipped ? 1 : std::norm(e(t - k)));
      }
      const double v = depth == 0 ? 1 : floor + power / window.sum();
      const Complex u = e(t) / std::sqrt(v);
      loss += std::log(std::cosh(u.real()) * std::cosh(u.imag())) + parts * std::log(v) / 2;
    }
  }
  return loss / (kLength - kSkipped);
}

template <class Scalar>
class TimePasses : public testing::Test {
 protected:
  static constexpr double kParts = kIsComplex<Scalar> ? 2 : 1;
  Execution execution_;
  Matrix<Scalar> y_ = swelling_noise<Scalar>();
  Samples samples_ = held(y_, execution_);
  ProcessModels models_ = three_models<Scalar>();
};
using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(TimePasses, Scalars);

TYPED_TEST(TimePasses, LaggedMomentsReachAcrossTiles) {
  const std::vector<int> lags = {1, 17, 700};
  const auto covariances = lagged_covariances<TypeParam>(this->samples_, lags);
  const auto own = autocovariances<TypeParam>(this->samples_, 700);
  for (std::size_t k = 0; k < lags.size(); ++k) {
    const Index overlap = kLength - lags[k];
    const Matrix<TypeParam> expected =
        this->y_.rightCols(overlap).lazyProduct(this->y_.leftCols(overlap).adjoint()) / kLength;
    EXPECT_LT((covariances[k] - expected).norm(), 1e-5);
    EXPECT_LT((own.row(lags[k]).transpose() - expected.diagonal()).norm(), 1e-5);
  }
}

TYPED_TEST(TimePasses, LossAndGradientFollowTheDefinitionOnEveryInstructionSet) {
  const auto loss_at = [&](const Eigen::MatrixXcd& step) {
    const Eigen::MatrixXcd y = this->y_;
    return slow_loss(y + step.lazyProduct(y), this->models_, this->kParts);
  };
  const Eigen::MatrixXcd direction = this->y_.leftCols(3);
  const double loss = loss_at(0 * direction);
  const double slope = (loss_at(1e-6 * direction) - loss_at(-1e-6 * direction)) / 2e-6;

  test::on_every_instruction_set([&] {
    for (const Index block_length : {0, 16, 112}) {
      const ScoreMoments found =
          innovation_moments(this->samples_, this->models_, block_length).moments;
      const Eigen::MatrixXcd gradient = of_signals<TypeParam>(found.cross);
      EXPECT_NEAR(found.loss.sum(), loss, 1e-5);
      EXPECT_NEAR(gradient.reshaped().dot(direction.reshaped()).real(), slope, 1e-4);
    }
  });
}

TYPED_TEST(TimePasses, HeldInnovationsHaveTheSameLoss) {
  const auto [u, log_scale] = hold_innovations(this->samples_, this->models_.dynamics, kSkipped);
  double loss = score_moments(u, this->models_.scores).loss.sum() + log_scale.sum();
  for (const Dynamics& source : this->models_.dynamics) {
    loss += this->kParts * std::log(std::abs(source.filter(0)));
  }
  EXPECT_NEAR(loss, slow_loss(this->y_, this->models_, this->kParts), 1e-5);
}

TEST(Autoregression, FindsTheFilterAndOrderOfAKnownProcess) {
  // y(t) = pole · y(t − 1) + e(t) has r(k) = pole^k / (1 − |pole|²).
  const Complex pole = std::polar(0.9, 1.0);
  Eigen::VectorXcd r(9);
  for (int k = 0; k < r.size(); ++k) r(k) = std::pow(pole, k) / (1 - std::norm(pole));
  const Eigen::VectorXcd filter = prediction_error_filter(r, 1000);
  ASSERT_EQ(filter.size(), 2);
  EXPECT_LT((filter - Eigen::Vector2cd(1, -pole)).norm(), 1e-5);
  EXPECT_NEAR(filtered_variances(filter, r.head(2))(0), 1, 1e-5);
}

TEST(Autoregression, LeavesAWhiteSignalAloneAndBoundsTheGainOnASine) {
  const Eigen::VectorXd white = Eigen::Vector3d(4, 0.1, -0.1);
  EXPECT_EQ(prediction_error_filter(white, 1000).size(), 1);
  const Eigen::VectorXd sine = Eigen::ArrayXd::LinSpaced(33, 0, 10).cos();
  EXPECT_LT(prediction_error_filter(sine, 1000000).norm(), 1e4);
}

/// The safeguarded matrix with a unit diagonal, where the refined one is the identity.
Eigen::MatrixXd kept_of(const Eigen::MatrixXd& plain, double plain_variance,
                        const Eigen::ArrayXXd& variances, double entropy_rise = 0) {
  const Eigen::MatrixXd kept = safeguarded<double>(
      {plain.rowwise().normalized(), Eigen::ArrayXXd::Constant(2, 2, plain_variance),
       Eigen::Vector2d::Zero()},
      {Eigen::Matrix2d::Identity(), variances, Eigen::Vector2d::Constant(entropy_rise)});
  return kept.diagonal().cwiseInverse().asDiagonal() * kept;
}

TEST(Safeguard, TakesOnlyTheEntriesThatDifferByMoreThanTheirNoise) {
  // In another order and scale, with 1 % of each source in the other.
  const Eigen::MatrixXd plain{{-0.03, -3}, {1, 0.01}};
  const Eigen::MatrixXd kept = kept_of(plain, 1e-2, Eigen::ArrayXXd{{0, 1e-8}, {1e-3, 0}});
  EXPECT_NEAR(kept(0, 1), 0, 1e-12);
  EXPECT_NEAR(kept(1, 0), 0.01, 1e-12);
}

TEST(Safeguard, KeepsAPlainEstimateThatIsAsPreciseOrFlatlyContradicted) {
  const Eigen::MatrixXd plain{{1, 0.1}, {0.1, 1}};
  const Eigen::ArrayXXd precise = Eigen::ArrayXXd::Constant(2, 2, 1e-10);
  EXPECT_TRUE(kept_of(plain, 1e-10, precise).isApprox(plain));
  EXPECT_TRUE(kept_of(plain, 1e-7, precise, 0.1).isApprox(plain));
  EXPECT_TRUE(kept_of(plain, 1e-7, precise, -0.1).isIdentity());
}

TEST(Safeguard, FallsBackWhereAMixWouldCorrelateTheOutputs) {
  // One output would keep a quarter of each of four others, which their own rows would not offset.
  Eigen::MatrixXd plain = Eigen::MatrixXd::Identity(5, 5);
  plain.row(0).tail(4).setConstant(0.25);
  plain.col(0).tail(4).setConstant(-0.25);
  plain.rowwise().normalize();
  Eigen::ArrayXXd variances = Eigen::ArrayXXd::Zero(5, 5);
  variances.row(0) = 1;
  const Eigen::VectorXd entropies = Eigen::VectorXd::Zero(5);
  EXPECT_EQ(safeguarded<double>({plain, Eigen::ArrayXXd::Constant(5, 5, 0.1), entropies},
                                {Eigen::MatrixXd::Identity(5, 5), variances, entropies}),
            plain);
}

TEST(Safeguard, NeverTakesHalfOfARotation) {
  const Eigen::MatrixXd plain{{1, 0.9}, {-0.7, 1}};
  EXPECT_TRUE(kept_of(plain, 1e-2, Eigen::ArrayXXd{{0, 1}, {1e-6, 0}}).isApprox(plain));
  EXPECT_TRUE(kept_of(plain, 1e-2, Eigen::ArrayXXd{{0, 1e-6}, {1, 0}}).isIdentity());
}

}  // namespace
}  // namespace unbraid
