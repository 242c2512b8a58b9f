#include "numeric/joint_diagonalisation.hpp"

#include <gtest/gtest.h>

#include "every_instruction_set.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

template <class Scalar>
std::vector<Matrix<Scalar>> nearly_commuting(Index size, int count, double noise) {
  const Matrix<Scalar> basis = random_rotation<Scalar>(size, 1);
  std::vector<Matrix<Scalar>> matrices;
  for (int k = 0; k < count; ++k) {
    const Matrix<Scalar> error = noise * random_rotation<Scalar>(size, 100 + k);
    const Vector<Scalar> diagonal = random_rotation<double>(size + 1, 200 + k).col(0).head(size);
    matrices.push_back(basis * diagonal.asDiagonal() * basis.adjoint() + error + error.adjoint());
  }
  return matrices;
}

template <class Scalar>
double diagonal_energy(const std::vector<Matrix<Scalar>>& matrices,
                       const Matrix<Scalar>& rotation) {
  double energy = 0;
  for (const auto& matrix : matrices) {
    energy += (rotation * matrix * rotation.adjoint()).eval().diagonal().squaredNorm();
  }
  return energy;
}

template <class Scalar>
class JointDiagonalisationTest : public testing::Test {};
using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(JointDiagonalisationTest, Scalars);

TYPED_TEST(JointDiagonalisationTest, DiagonalisesCommutingMatricesOnEveryInstructionSet) {
  Execution execution;
  test::on_every_instruction_set([&] {
    for (const Index size : {1, 2, 3, 8, 13}) {
      const auto matrices = nearly_commuting<TypeParam>(size, 19, 0);
      const auto result = joint_diagonalise(matrices, {.tol = 1e-12}, execution);
      EXPECT_TRUE(result.summary.converged());
      for (const auto& matrix : matrices) {
        const Matrix<TypeParam> rotated = result.rotation * matrix * result.rotation.adjoint();
        EXPECT_TRUE(rotated.isDiagonal(1e-9)) << "size " << size;
      }
    }
  });
}

TYPED_TEST(JointDiagonalisationTest, ReportsTheTrueCriterionWhichNeverFalls) {
  Execution execution;
  const auto matrices = nearly_commuting<TypeParam>(11, 7, 0.5);
  const auto result = joint_diagonalise(matrices, {}, execution);
  ASSERT_TRUE(result.summary.converged());
  EXPECT_TRUE(result.rotation.isUnitary(1e-12));
  const auto& history = result.summary.history;
  EXPECT_NEAR(history.back().objective, diagonal_energy(matrices, result.rotation), 1e-9);
  for (std::size_t k = 1; k < history.size(); ++k) {
    EXPECT_GE(history[k].objective, history[k - 1].objective);
  }
}

TYPED_TEST(JointDiagonalisationTest, StopsWhereEveryRotationIsAsGood) {
  Execution execution;
  const Matrix<TypeParam> basis = random_rotation<TypeParam>(6, 3);
  const std::vector<Matrix<TypeParam>> identities(3, basis * basis.adjoint());
  EXPECT_LE(joint_diagonalise(identities, {}, execution).summary.n_iter(), 5);
}

}  // namespace
}  // namespace unbraid
