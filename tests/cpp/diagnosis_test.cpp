#include <gtest/gtest.h>

#include <numbers>
#include <random>
#include <unbraid/diagnosis.hpp>
#include <unbraid/stability.hpp>

#include "every_instruction_set.hpp"
#include "model/resampled.hpp"
#include "numeric/fourier.hpp"
#include "passes/sums/score_products.hpp"
#include "whitening/blocks.hpp"

namespace unbraid {
namespace {

Eigen::MatrixXd laplace(Index rows, Index columns) {
  std::mt19937 random(static_cast<unsigned>(rows));
  std::exponential_distribution<double> exponential(std::numbers::sqrt2);
  return Eigen::MatrixXd::NullaryExpr(rows, columns, [&] {
    const double first = exponential(random);
    return first - exponential(random);
  });
}

void check_fourier(Index length) {
  constexpr Index kWidth = FourierBatch::kWidth;
  const Eigen::MatrixXd signals = laplace(kWidth, length);
  const AlignedBytes bytes(sizeof(float) * signals.size());
  Eigen::Map<Eigen::MatrixXf>(bytes.as<float>(), kWidth, length) = signals.cast<float>();
  const FourierBatch fourier(length);
  fourier.transform(bytes.as<float>());
  for (Index k = 0; k < length; ++k) {
    const Eigen::ArrayXd angles =
        Eigen::ArrayXd::LinSpaced(length, 0, length - 1.0) * (-2 * std::numbers::pi * k / length);
    const auto [first, last] = fourier.real_bins(bytes.as<float>(), k);
    Eigen::VectorXf re(kWidth);
    Eigen::VectorXf im(kWidth);
    re << first.re, last.re;
    im << first.im, last.im;
    EXPECT_LT((re.cast<double>() - signals * angles.cos().matrix()).norm(), 1e-4);
    EXPECT_LT((im.cast<double>() - signals * angles.sin().matrix()).norm(), 1e-4);
  }
}

TEST(Fourier, MatchesThePlainSums) {
  test::on_every_instruction_set([] {
    for (const Index length : {2, 4, 8, 64, 128}) check_fourier(length);
  });
}

// With a linear score, Σ φ_i conj(y_j) is the product of both signals after filter i.
TEST(ScoreProducts, ComplexFiltersMatchThePlainSumsAroundABreak) {
  constexpr Index kLength = 1237;
  constexpr Index kBreak = 500;
  const SignalRows rows = laplace(4, kLength).cast<float>();
  Eigen::MatrixXcd y(2, kLength);
  y.real() = rows(Eigen::seqN(0, 2, 2), Eigen::placeholders::all).cast<double>();
  y.imag() = rows(Eigen::seqN(1, 2, 2), Eigen::placeholders::all).cast<double>();
  std::vector<SignalScore> scores(2, {.scores = {{}, {}}});
  scores[0].taps = Eigen::Vector3cd(1, Complex(-0.5, 0.7), Complex(0.1, -0.2));

  Eigen::MatrixXcd plain = Eigen::MatrixXcd::Zero(2, 2);
  for (Index t = 2; t < kLength; ++t) {
    if (t >= kBreak && t < kBreak + 2) continue;
    for (Index i = 0; i < 2; ++i) {
      const Index n_taps = scores[i].taps.size();
      const Eigen::VectorXcd filtered =
          y.middleCols(t + 1 - n_taps, n_taps) * scores[i].taps.reverse();
      plain.row(i) += filtered(i) * filtered.adjoint();
    }
  }
  test::on_every_instruction_set([&] {
    Execution execution(2);
    const ScoreProducts sums =
        score_products(Samples(rows, true, execution, {.breaks = {kBreak}}), scores, false);
    EXPECT_LT((hermitian_moments(sums.products) - plain).norm(), 1e-5 * plain.norm());
    EXPECT_EQ(sums.count, kLength - 4);
  });
}

TEST(Diagnosis, MeasuresAKnownLeakInAnyMatrix) {
  Eigen::Matrix3f unmixing = Eigen::Matrix3f::Identity();
  unmixing(0, 2) = 0.05F;
  const Diagnosis diagnosis = diagnose(unmixing, laplace(50'000, 3));
  EXPECT_NEAR(diagnosis.expected_sir_db(0), 26, 2);
  EXPECT_GT(diagnosis.expected_sir_db(1), 36);
  EXPECT_TRUE(diagnosis.findings.empty()) << to_string(diagnosis);
}

TEST(Diagnosis, AndStabilityAgreeOnAGaussianPair) {
  Eigen::MatrixXd x = laplace(4000, 4);
  std::mt19937 random(1);
  std::normal_distribution<double> normal(0, 5);
  for (double& value : x.leftCols(2).reshaped()) value = normal(random);
  const Model model = fit(x);
  EXPECT_EQ(diagnose(model, x).unidentifiable, (std::vector<Index>{0, 1}));
  const Eigen::VectorXd repeatability = stability(model, x).repeatability;
  EXPECT_LT(repeatability.head(2).maxCoeff(), 0.98);
  EXPECT_GT(repeatability.tail(2).minCoeff(), 0.99);
}

TEST(Resampled, IsRunsOfTheOriginalHoweverItIsRead) {
  const Eigen::MatrixXf x = Eigen::VectorXf::LinSpaced(1000, 0, 999).replicate(1, 2);
  const auto source = as_source(x);
  const Resampled<double> resampled(source, BlockDraw(1000, 30, 7));
  const Eigen::MatrixXd whole = real_columns(resampled.read(0, 1000));
  EXPECT_EQ(real_columns(resampled.read(77, 200)), whole.middleRows(77, 200));
  Index n_jumps = 0;
  for (Index t = 1; t < 1000; ++t) {
    if (whole(t, 1) == std::fmod(whole(t - 1, 0) + 1, 1000)) continue;
    EXPECT_EQ(t % 30, 0);
    ++n_jumps;
  }
  EXPECT_GT(n_jumps, 30);
}

}  // namespace
}  // namespace unbraid
