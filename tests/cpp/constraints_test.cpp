#include <gtest/gtest.h>

#include <random>
#include <unbraid/unbraid.hpp>

namespace unbraid {
namespace {

// Source 0 is uniform; the others have heavy tails.
Eigen::MatrixXd sources() {
  std::mt19937 generator(0);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Eigen::MatrixXd s = Eigen::MatrixXd::NullaryExpr(8000, 3, [&] { return uniform(generator); });
  s.rightCols(2) = s.rightCols(2).array().pow(5);
  return s;
}

double likeness(const Eigen::VectorXcd& a, const Eigen::VectorXcd& b) {
  return std::abs(a.normalized().dot(b.normalized()));
}

TEST(Constraints, TakeVectorsOfAnyPrecisionAndOrientation) {
  const Eigen::MatrixXd s = sources();
  const Eigen::Matrix3d mixing{{1, 2, 0}, {1, -1, 3}, {-1, 0.5, 2}};
  const Eigen::MatrixXf x = (s * mixing.transpose()).cast<float>();
  const Eigen::VectorXf eog = (s.col(0) + s.col(1)).cast<float>();
  for (const Constraint& constraint :
       std::vector<Constraint>{Reference{eog, 0.7}, Reference{s.col(0).transpose()},
                               Pattern{mixing.col(0).transpose()}}) {
    const Model model = fit(x, {.constraints = {constraint}});
    EXPECT_GT(likeness(model.transform(x).cast<Complex>(), s.col(0)), 0.999);
  }
  EXPECT_THROW(fit(x, {.constraints = {Reference{eog.head(10), 0.5}}}), std::invalid_argument);
  EXPECT_THROW(fit(x, {.constraints = {Band{1, 2, 100}}}), std::invalid_argument);
}

TEST(Constraints, SectorGivesTheSourceAndItsDirection) {
  const LinearArray array{8, 0.25};
  Eigen::MatrixXcd mixing(8, 3);
  mixing << array.steering(-10), array.steering(20), array.steering(30);
  const Eigen::MatrixXcd x = sources() * mixing.transpose();
  const ComplexModel model = fit(x, {.constraints = {Sector{array, -15, 0}}});
  EXPECT_NEAR(array.directions(model.mixing)(0), -10, 0.3);
  EXPECT_TRUE(model.summary.compromises.empty());
}

}  // namespace
}  // namespace unbraid
