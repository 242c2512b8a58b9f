#include <gtest/gtest.h>

#include <cmath>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

template <class Scalar>
class Orthonormalise : public testing::Test {};
using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(Orthonormalise, Scalars);

// The nearest matrix to U S Vᴴ is U Vᴴ.
TYPED_TEST(Orthonormalise, DropsTheSingularValues) {
  using Dense = Matrix<TypeParam>;
  for (const Index n : {1, 2, 7, 33}) {
    for (const double condition : {1.0, 1.5, 30.0, 1e3, 1e6}) {
      const Dense left = complete_basis<TypeParam>(Dense::Random(n, n));
      const Dense right = complete_basis<TypeParam>(Dense::Random(n + 2, n + 2)).topRows(n);
      const Eigen::VectorXd values = Eigen::ArrayXd::LinSpaced(n, 0, std::log(condition)).exp();
      const Dense found = orthonormalise_rows<TypeParam>(1e-5 * left * values.asDiagonal() * right);
      EXPECT_TRUE(found.isApprox(left * right, 1e-13 * condition)) << n << ' ' << condition;
    }
  }
}

TYPED_TEST(Orthonormalise, DependentRowsStillComeOutOrthonormal) {
  for (const double entry : {0.0, 1.0}) {
    const auto found = orthonormalise_rows<TypeParam>(Matrix<TypeParam>::Constant(4, 4, entry));
    EXPECT_TRUE((found * found.adjoint()).isIdentity(1e-12));
  }
}

}  // namespace
}  // namespace unbraid
