#include "numeric/eigen_step.hpp"

#include <gtest/gtest.h>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

template <class Scalar>
Matrix<Scalar> random_hermitian(Index size, std::uint64_t seed) {
  const Matrix<Scalar> basis = random_rotation<Scalar>(size, seed);
  return basis * Vector<Scalar>::LinSpaced(size, -1, 2).asDiagonal() * basis.adjoint();
}

// Every μ ≥ 0 bounds the optimum from above by a convex function, whose least value equals it.
template <class Scalar>
double dual_bound(const Matrix<Scalar>& gain, const Matrix<Scalar>& form) {
  const auto bound = [&](double mu) { return eigh<Scalar>(gain - mu * form).values.maxCoeff(); };
  double low = 0;
  double high = 10;
  while (high - low > 1e-9) {
    const double third = (high - low) / 3;
    bound(low + third) < bound(high - third) ? high -= third : low += third;
  }
  return bound(low);
}

template <class Scalar>
class EigenStepTest : public testing::Test {};
using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(EigenStepTest, Scalars);

TYPED_TEST(EigenStepTest, ReachesTheDualBound) {
  int on_boundary = 0;
  for (Index size = 2; size < 26; ++size) {
    const auto gain = random_hermitian<TypeParam>(size, size);
    const auto form = random_hermitian<TypeParam>(size, 100 + size);
    const auto step = eigen_step<TypeParam>(gain, form, eigh(form).vectors.col(0));
    EXPECT_NEAR(step.direction.norm(), 1, 1e-12);
    EXPECT_LE(quadratic(form, step.direction), 1e-12);
    EXPECT_NEAR(quadratic(gain, step.direction), dual_bound(gain, form), 1e-7) << size;
    EXPECT_EQ(step.on_boundary, quadratic(form, step.direction) > -1e-9);
    on_boundary += step.on_boundary;
  }
  EXPECT_GT(on_boundary, 10);
}

TYPED_TEST(EigenStepTest, BlendsEigenvectorsWhoseValuesCross) {
  const Matrix<TypeParam> gain = Eigen::Vector3<TypeParam>(3, 1, 0).asDiagonal();
  const Matrix<TypeParam> form = Eigen::Vector3<TypeParam>(3, -1, -1.5).asDiagonal();
  const auto step = eigen_step<TypeParam>(gain, form, Vector<TypeParam>::Unit(3, 2));
  EXPECT_TRUE(step.direction.cwiseAbs2().isApprox(Eigen::Vector3d(0.25, 0.75, 0), 1e-9));
}

}  // namespace
}  // namespace unbraid
