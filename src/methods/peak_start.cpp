#include "methods/peak_start.hpp"

#include "numeric/dense.hpp"
#include "passes/scalar_rows.hpp"

namespace unbraid {
namespace {

// The samples are held in this many pieces, one at a time.
constexpr Index kPieces = 16;
// The weight of the random rotation, which keeps the rows independent and the seeds different.
constexpr double kRandomShare = 0.25;

}  // namespace

template <class Scalar>
Matrix<Scalar> peak_start(const Samples& z, std::uint64_t seed) {
  const Index n = z.n_signals();
  Matrix<Scalar> rotation = random_rotation<Scalar>(n, seed);
  if (n < kFewestForPeaks) return rotation;

  // One peak from each of n stretches, since neighbouring samples would repeat a source.
  const auto edge = [&](Index stretch) { return stretch * z.size() / n; };
  Matrix<Scalar> peaks(n, n);
  for (Index piece = 0; piece < kPieces; ++piece) {
    const Index first = piece * n / kPieces;
    const Index last = (piece + 1) * n / kPieces;
    const SignalRows held = z.slice(edge(first), edge(last) - edge(first)).collect();
    Eigen::RowVectorXf power = Eigen::RowVectorXf::Zero(held.cols());
    for (const auto& row : held.rowwise()) power += row.cwiseAbs2();
    for (Index k = first; k < last; ++k) {
      const Index offset = edge(k) - edge(first);
      Index largest = 0;
      power.segment(offset, edge(k + 1) - edge(k)).maxCoeff(&largest);
      peaks.col(k) = by_channel<Scalar>(held.col(offset + largest).normalized().cast<double>());
    }
  }
  return orthonormalise_rows<Scalar>(peaks.adjoint() + kRandomShare * rotation);
}

template Matrix<double> peak_start(const Samples&, std::uint64_t);
template Matrix<Complex> peak_start(const Samples&, std::uint64_t);

}  // namespace unbraid
