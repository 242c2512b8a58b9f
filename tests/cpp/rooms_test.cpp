// The kernels of a room's separation, against their plain formulas.
#include <Eigen/LU>
#include <numbers>

#include "every_instruction_set.hpp"
#include "rooms/unmixing.hpp"

namespace unbraid::rooms {
namespace {

using test::largest_difference;

class Rooms : public test::EveryInstructionSet {
 protected:
  static constexpr Index kHop = 12;  // Frames of 48 in a transform of 64.
  static constexpr Index kBin = 21;

  /// Channels × frames of the bin under test, `lag` frames back.
  static Eigen::MatrixXcd frames(const Spectrogram& x, Index lag = 0) {
    return Eigen::MatrixXcd::NullaryExpr(x.n_channels(), x.n_frames(), [&](Index c, Index t) {
      return at(x.row(kBin / kStrip, c)[t - lag]);
    });
  }
  static Complex at(const BinValues& cell) {
    return {cell.re.lane[kBin % kStrip], cell.im.lane[kBin % kStrip]};
  }
  static Eigen::MatrixXcd matrix(const BinValues* cells, Index rows, Index columns) {
    return Eigen::MatrixXcd::NullaryExpr(
        rows, columns, [&](Index i, Index j) { return at(cells[i * columns + j]); });
  }

  Execution execution{1};
  ShortTimeTransform transform{kHop};
  Sound sound = (test::normal_matrix(2501, 5, 1) * test::normal_matrix(5, 5, 2)).cast<float>();
  const UsedFrames used{std::vector<float>(transform.n_frames(sound.rows()), 1)};
};

TEST_P(Rooms, SynthesisUndoesAnalysis) {
  Sound back = Sound::Zero(sound.rows(), sound.cols());
  transform.add_sound(transform.analyse(sound, execution), back, execution);
  EXPECT_LT(largest_difference(back, sound), 1e-4);
}

TEST_P(Rooms, AToneLiesInItsBinAndTurnsWithTheHop) {
  const double step = 2 * std::numbers::pi * (kBin + 0.5) / 64;
  const Sound tone = (step * Eigen::ArrayXd::LinSpaced(1000, 0, 999)).cos().cast<float>();
  const Spectrogram x = transform.analyse(tone, execution);
  for (Index t = 10; t < 70; ++t) {
    const BinValues& cell = x.row(kBin / kStrip, 0)[t];
    Index loudest = 0;
    (lanes(cell.re).square() + lanes(cell.im).square()).maxCoeff(&loudest);
    EXPECT_EQ(loudest, kBin % kStrip);
    const Complex turn = std::polar(1.0, step * static_cast<double>((t - 3) * kHop));
    EXPECT_NEAR(std::arg(at(cell) / turn), 0, 1e-2);
  }
}

TEST_P(Rooms, PrincipalAxesDiagonaliseTheCovariance) {
  const Spectrogram x = transform.analyse(sound, execution);
  BinValues axes[25];
  BinReals variances[5];
  principal_axes(x.rows(kBin / kStrip), used, axes, variances, fresh_scratch());
  const Eigen::MatrixXcd y = matrix(axes, 5, 5) * frames(x);
  Eigen::VectorXcd expected(5);
  for (Index i = 0; i < 5; ++i) expected[i] = variances[i].lane[kBin % kStrip];
  EXPECT_TRUE(matrix(axes, 5, 5).isUnitary(1e-5));
  EXPECT_TRUE((y * y.adjoint() / used.count).isApprox(expected.asDiagonal().toDenseMatrix(), 1e-5));
  EXPECT_TRUE(std::ranges::is_sorted(expected.real().eval(), std::greater()));
}

TEST_P(Rooms, RegressionSolvesTheNormalEquations) {
  const Spectrogram x = transform.analyse(sound, execution);
  BinValues taps[6];
  regress(x.rows(kBin / kStrip), 3, used.weights.data(), x.n_frames(), 0, taps, fresh_scratch());
  const Eigen::MatrixXcd inputs = frames(x).topRows(3);
  const Eigen::MatrixXcd expected =
      frames(x).bottomRows(2) * inputs.adjoint() * (inputs * inputs.adjoint()).inverse();
  EXPECT_LT(largest_difference(matrix(taps, 2, 3), expected), 1e-3);
}

// At the likelihood's peak, each weighted output is uncorrelated with the others and the past.
TEST_P(Rooms, UpdatesReachTheLikelihoodsPeak) {
  constexpr Index kN = 5;
  sound = test::normal_matrix(sound.rows(), kN, 3).cast<float>();
  const Spectrogram x = transform.analyse(sound, execution);
  const Eigen::ArrayXXd weights = test::normal_matrix(kN, x.n_frames(), 4).array().exp();
  Strips<BinValues> mixing(x.n_strips(), kN * kN);
  clear(mixing[0], x.n_strips() * kN * kN);
  for (Index strip = 0; strip < x.n_strips(); ++strip) {
    for (Index i = 0; i < kN; ++i) mixing[strip][i * kN + i].re = in_every_bin(1);
  }
  SourcePowers powers(x.n_strips(), kN, used);
  Unmixing unmixing(x, {2, 0}, std::move(mixing), powers, execution);
  const Weigh weigh = [&](Index, Index source, BinReals* out) {
    for (Index t = 0; t < x.n_frames(); ++t) out[t] = in_every_bin(weights(source, t));
  };
  unmixing.update(x.n_strips(), weigh, execution, 300);

  const Eigen::MatrixXcd taps = matrix(unmixing.taps()[kBin / kStrip], kN, 2 * kN);
  const Eigen::MatrixXcd y = taps.leftCols(kN) * frames(x, 2) + taps.rightCols(kN) * frames(x);
  const Eigen::MatrixXcd weighted = y.array() * weights.cast<Complex>();
  EXPECT_TRUE((weighted * y.adjoint()).isIdentity(2e-3));
  EXPECT_LT((weighted * frames(x, 2).adjoint()).norm(), 1e-3 * frames(x).norm());
  EXPECT_TRUE(
      (taps.rightCols(kN) * matrix(unmixing.mixing()[kBin / kStrip], kN, kN)).isIdentity(1e-4));
}

INSTANTIATE_TEST_SUITE_P(, Rooms, test::every_instruction_set());

}  // namespace
}  // namespace unbraid::rooms
