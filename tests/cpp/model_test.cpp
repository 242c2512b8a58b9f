#include <gtest/gtest.h>

#include <random>
#include <unbraid/metrics.hpp>
#include <unbraid/model.hpp>

namespace unbraid {
namespace {

template <class Scalar>
Matrix<Scalar> uniform(Index rows, Index columns, unsigned seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> draw(-1, 1);
  Matrix<Scalar> values(rows, columns);
  for (Scalar& value : values.reshaped()) {
    value = draw(engine);
    if constexpr (kIsComplex<Scalar>) value.imag(draw(engine));
  }
  return values;
}

template <class Scalar>
class ModelTest : public testing::Test {
 protected:
  Matrix<Scalar> sources = uniform<Scalar>(4001, 3, 1);
  Matrix<Scalar> mixing = uniform<Scalar>(5, 3, 2);
  Matrix<Scalar> x = (sources * mixing.transpose()).array() + 100;
  Options options{.method = Method::jade};
};
using Scalars = testing::Types<double, Complex>;
TYPED_TEST_SUITE(ModelTest, Scalars);

TYPED_TEST(ModelTest, RecoversFewerSourcesThanChannels) {
  const auto model = fit(this->x, this->options);
  EXPECT_EQ(model.rank, 3);
  EXPECT_GT(msir(model.components * this->mixing), 25);
  const auto found = model.transform(this->x);
  EXPECT_GT(match_sources(as_source(found), as_source(this->sources)).sir_db.minCoeff(), 25);
  EXPECT_TRUE(model.inverse_transform(found).isApprox(this->x, 1e-12));
}

TYPED_TEST(ModelTest, RemovalKeepsWhatLiesOutsideTheComponents) {
  this->options.n_components = 2;
  const auto model = fit(this->x, this->options);
  EXPECT_EQ(model.remove(this->x, {}), this->x);
  const Matrix<TypeParam> second =
      model.transform(this->x).col(1) * model.mixing.col(1).transpose();
  EXPECT_TRUE((this->x - model.remove(this->x, {1})).isApprox(second, 1e-10));
}

TYPED_TEST(ModelTest, SurvivesAnOutlier) {
  this->x.row(7) = 1e10 * this->mixing.col(0).transpose();
  EXPECT_EQ(numerical_rank(as_source(this->x)), 3);
}

TYPED_TEST(ModelTest, UnmixingReducesMutualInformation) {
  const Matrix<TypeParam> square = this->x.leftCols(3);
  const auto reduction = [&](const Matrix<TypeParam>& unmixing) {
    return mutual_information_reduction(as_source(square), unmixing);
  };
  EXPECT_NEAR(reduction(Matrix<TypeParam>::Identity(3, 3)), 0, 1e-9);
  EXPECT_GT(reduction(fit(square, this->options).components), 0.3);
}

TYPED_TEST(ModelTest, RefusesAnOutputOfTheWrongShape) {
  Matrix<TypeParam> out(this->x.rows() - 1, 3);
  EXPECT_THROW(fit(this->x, this->options).transform(as_source(this->x), OutputBlock::view(out)),
               std::invalid_argument);
}

TYPED_TEST(ModelTest, TheCallbackCancels) {
  this->options.progress = [](const Progress& progress) { return progress.stage == "whitening"; };
  EXPECT_THROW(fit(this->x, this->options), Cancelled);
}

}  // namespace
}  // namespace unbraid
