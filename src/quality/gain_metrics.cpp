// Metrics that need the true mixing.
#include <cmath>
#include <unbraid/metrics.hpp>

#include "numeric/require.hpp"

namespace unbraid {
namespace {

Eigen::MatrixXd magnitudes(const Matrix<Complex>& gain) {
  require(gain.size() > 0, "the gain matrix is empty");
  require(gain.allFinite(), "the gain matrix contains NaN or infinity");
  return gain.cwiseAbs();
}

// Σ over the rows of (the row's sum / its largest entry − 1).
double row_crosstalk(const Eigen::MatrixXd& size) {
  const Eigen::ArrayXd largest = size.rowwise().maxCoeff();
  require((largest > 0).all(), "the gain matrix has a row or a column of zeros");
  return (size.rowwise().sum().array() / largest - 1).sum();
}

}  // namespace

Vector<double> sir(const Matrix<Complex>& gain, const Vector<double>& source_power) {
  Eigen::MatrixXd amplitude = magnitudes(gain);
  const Index n = amplitude.cols();
  if (source_power.size() > 0) {
    require(source_power.size() == n, "source_power has ", source_power.size(),
            " entries, but the gain matrix has ", n, " columns, one a source");
    require(source_power.allFinite() && source_power.minCoeff() > 0,
            "source_power must be finite and positive");
    amplitude *= source_power.cwiseSqrt().asDiagonal();
  }
  Eigen::ArrayXd best = Eigen::ArrayXd::Zero(n);
  for (const auto& output : amplitude.rowwise()) {
    if (output.maxCoeff() == 0) continue;
    const Eigen::ArrayXd power = (output / output.maxCoeff()).cwiseAbs2();
    for (Index i = 0; i < n; ++i) {
      // Summed from the other terms: a subtraction would lose everything past 160 dB.
      const double interference = power.head(i).sum() + power.tail(n - i - 1).sum();
      best(i) = std::max(best(i), power(i) / interference);
    }
  }
  return 10 * best.log10();
}

double msir(const Matrix<Complex>& gain, const Vector<double>& source_power) {
  return sir(gain, source_power).minCoeff();
}

double amari(const Matrix<Complex>& gain) {
  const Eigen::MatrixXd size = magnitudes(gain);
  const Index n = size.rows();
  require(size.cols() == n, "the gain matrix is ", n, " x ", size.cols(),
          ", but Amari's error needs a square one");
  const double crosstalk = row_crosstalk(size) + row_crosstalk(size.transpose());
  return n == 1 ? 0 : crosstalk / static_cast<double>(2 * n * (n - 1));
}

}  // namespace unbraid
