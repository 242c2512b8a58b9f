// The default fit on flawed recordings, real and complex.
#include <gtest/gtest.h>

#include <random>
#include <unbraid/unbraid.hpp>

#include "numeric/dense.hpp"

namespace unbraid {
namespace {

constexpr Index kLength = 8000;

template <class Scalar>
class Screening : public testing::Test {
 protected:
  /// Three Gaussian signals, each scaled sample by sample with what `size` draws.
  template <class Size>
  Matrix<Scalar> signals(Size size) {
    Matrix<Scalar> values(kLength, 3);
    for (Scalar& value : values.reshaped()) {
      value = normal_(random_);
      if constexpr (kIsComplex<Scalar>) value.imag(normal_(random_));
      value *= static_cast<double>(size(random_));
    }
    return values;
  }

  Matrix<Scalar> mixed(const Matrix<Scalar>& sources) const {
    return sources * mixing_.transpose();
  }

  /// The least share of a component's power that is one source's.
  double purity(const BasicModel<Scalar>& model) const {
    const Eigen::MatrixXd gains = (model.components * mixing_).rowwise().normalized().cwiseAbs2();
    return gains.rowwise().maxCoeff().minCoeff();
  }

 private:
  std::mt19937_64 random_{1};
  std::normal_distribution<double> normal_;
  Matrix<Scalar> mixing_ =
      Eigen::Vector3d(1, 0.3, 0.1).asDiagonal() * random_rotation<Scalar>(3, 2);
};

using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(Screening, Scalars);

TYPED_TEST(Screening, LeavesOutSilenceGlitchesAndDropouts) {
  Matrix<TypeParam> x = this->mixed(this->signals(std::exponential_distribution<double>()));
  x.topRows(500).setZero();
  x(Eigen::seq(501, kLength - 1, 5), Eigen::placeholders::all).setZero();
  x(1002, 0) = 1e5;
  x(5003, 2) = -1e7;
  const auto model = fit(x);
  EXPECT_GT(this->purity(model), 0.998);
  EXPECT_GT(diagnose(model, x).expected_sir_db.minCoeff(), 25);
}

TYPED_TEST(Screening, KeepsSparseSourcesApartUnderNoise) {
  const Matrix<TypeParam> events = this->signals(std::bernoulli_distribution(0.01));
  const Matrix<TypeParam> noise = this->signals([](auto&) { return 0.002; });
  EXPECT_GT(this->purity(fit(Matrix<TypeParam>(this->mixed(events) + noise))), 0.99);
}

}  // namespace
}  // namespace unbraid
