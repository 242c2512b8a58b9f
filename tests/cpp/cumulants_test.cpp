#include "methods/jade/cumulants.hpp"

#include <gtest/gtest.h>

#include <random>

#include "every_instruction_set.hpp"
#include "numeric/dense.hpp"
#include "passes/scalar_rows.hpp"
#include "passes/sums/band_moments.hpp"
#include "passes/sums/covariance.hpp"

namespace unbraid {
namespace {

// Centred samples × signals that are skewed, correlated and, if complex, not circular.
template <class Scalar>
Matrix<Scalar> lopsided(Index n_samples, Index n_signals) {
  std::mt19937 generator(1);
  std::exponential_distribution<double> draw;
  Matrix<Scalar> x =
      Matrix<double>::NullaryExpr(n_samples, n_signals, [&] { return draw(generator); });
  x = x * (random_rotation<Scalar>(n_signals, 2) + Matrix<Scalar>::Identity(n_signals, n_signals)) /
      2;
  return x.rowwise() - x.colwise().mean();
}

template <class Scalar>
Matrix<Scalar> slow_cumulants(const Matrix<Scalar>& x, const Matrix<Scalar>& m) {
  const Matrix<Scalar> z = x.transpose();
  const auto length = static_cast<double>(x.rows());
  const Matrix<Scalar> r = z * z.adjoint() / length;
  const Matrix<Scalar> c = z * z.transpose() / length;
  Matrix<Scalar> q = -(m * r).trace() * r - r * m * r - c * m.transpose() * c.conjugate();
  for (const Vector<Scalar> sample : z.colwise()) {
    q += sample.dot(m * sample) / length * sample * sample.adjoint();
  }
  return q;
}

template <class Scalar>
class CumulantsTest : public testing::Test {};
using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(CumulantsTest, Scalars);

TYPED_TEST(CumulantsTest, TensorAndPassesMatchTheDefinition) {
  using M = Matrix<TypeParam>;
  Execution execution;
  test::on_every_instruction_set([&] {
    for (const Index size : {2, 5, 13}) {
      const M x = lopsided<TypeParam>(1031, size);
      const auto source = as_source(x);
      const Samples samples(source, execution);
      const Eigen::MatrixXd second = moments(samples, Precision::float64).second;
      const M u = random_rotation<TypeParam>(size, 3);
      const M pair = (u.col(0) * u.col(1).adjoint() + u.col(1) * u.col(0).adjoint()) / 2;
      for (const auto& cumulants : {Cumulants<TypeParam>::stored, +[](const Samples& s) {
                                      return Cumulants<TypeParam>::from_passes(
                                          s, moments(s, Precision::float64).second);
                                    }}) {
        const auto q = cumulants(samples);
        EXPECT_TRUE(
            q.of(u + u.adjoint()).isApprox(slow_cumulants<TypeParam>(x, u + u.adjoint()), 1e-4));
        EXPECT_TRUE(q.of_pairs({{u.col(0), u.col(1)}})[0].isApprox(slow_cumulants(x, pair), 1e-4));
      }
      const M slice = slow_cumulants<TypeParam>(x, u.col(1) * u.col(1).adjoint());
      EXPECT_TRUE(
          kurtosis_gradients(samples, second, u).gradients.col(1).isApprox(slice * u.col(1), 1e-4));
    }
  });
}

TYPED_TEST(CumulantsTest, BandsAddUpToTheCovariance) {
  Execution execution;
  for (const Index length : {20, 64, 1000, 1025}) {
    const Matrix<TypeParam> x = lopsided<TypeParam>(length, 3);
    const auto source = as_source(x);
    const Samples samples(source, execution);
    const Eigen::MatrixXd sum = band_moments(samples, kIsComplex<TypeParam> ? -0.5 : 0, 0.123, 64) +
                                band_moments(samples, 0.123, 0.5, 64);
    const Matrix<TypeParam> covariance =
        x.transpose() * x.conjugate() / static_cast<double>(length);
    EXPECT_TRUE(of_signals<TypeParam>(sum).isApprox(covariance, 1e-5)) << length;
  }
}

}  // namespace
}  // namespace unbraid
