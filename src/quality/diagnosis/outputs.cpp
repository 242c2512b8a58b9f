#include "quality/diagnosis/outputs.hpp"

#include <algorithm>
#include <array>

#include "numeric/aligning_turn.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "quality/diagnosis/outliers.hpp"
#include "whitening/channel_statistics.hpp"

namespace unbraid {
namespace {

constexpr Index kRuns = 16;

template <class Scalar>
bool spans_principal_components(const Matrix<Scalar>& span, const Matrix<Scalar>& rest,
                                const Whitening<Scalar>& whitening) {
  // Other tools take the principal components of the raw or of the standardised channels.
  const Eigen::VectorXd deviation = whitening.backward.rowwise().stableNorm();
  const Eigen::VectorXd raw = Eigen::VectorXd::Constant(deviation.size(), 1 / deviation.maxCoeff());
  return std::ranges::any_of(
      std::array{whitening.weights, raw, reciprocal(deviation)}, [&](const auto& weights) {
        const Matrix<Scalar> patterns = weights.asDiagonal() * whitening.backward;
        const Matrix<Scalar> inside = multiply(patterns, span).colwise().normalized();
        const Matrix<Scalar> outside = multiply(patterns, rest).colwise().normalized();
        return multiply<Scalar>(inside.adjoint(), outside).cwiseAbs().maxCoeff() < 1e-3;
      });
}

// Few signals get more samples, since nothing averages over their pairs. Data only a little longer
// is held whole, which saves a pass.
SignalRows held_part(const Samples& all) {
  const Index most = all.rows() <= 8 ? 1 << 16 : 1 << 15;
  const Index count = std::clamp<Index>((1 << 22) / all.rows(), 1 << 13, most);
  return (2 * all.size() > 3 * count ? all.subsample(count, 0, count / kRuns) : all).collect();
}

// Makes one signal factor · (signal − offset), with the outliers left at zero.
template <class Scalar>
std::pair<Scalar, Scalar> standardise_held(Eigen::Ref<SignalRows> parts,
                                           const std::vector<Index>& outliers) {
  const auto count = static_cast<float>(parts.cols() - std::ssize(outliers));
  parts(Eigen::placeholders::all, outliers).setZero();
  Eigen::Vector2f mean = Eigen::Vector2f::Zero();
  float energy = 0;
  for (Index r = 0; r < parts.rows(); ++r) {
    mean(r) = parts.row(r).sum() / count;
    parts.row(r).array() -= mean(r);
    parts(r, outliers).setZero();
    energy += parts.row(r).squaredNorm();
  }
  const float scale = energy > 0 ? std::sqrt(count / energy) : 1;
  parts *= scale;
  if constexpr (kIsComplex<Scalar>) {
    const Complex turn = aligning_turn(parts.row(0), parts.row(1));
    const auto [c, s] = std::pair<float, float>(turn.real(), turn.imag());
    const Eigen::RowVectorXf real = parts.row(0);
    parts.row(0) = c * real - s * parts.row(1);
    parts.row(1) = s * real + c * parts.row(1);
    return {static_cast<double>(scale) * turn, Complex(mean(0), mean(1))};
  } else {
    return {scale, mean(0)};
  }
}

}  // namespace

template <class Scalar>
Matrix<Scalar> whitened(const Matrix<Scalar>& unmixing, const Whitening<Scalar>& whitening) {
  require(unmixing.rows() <= whitening.rank, "there are ", unmixing.rows(),
          " components, but the data's rank is only ", whitening.rank,
          ", so some of them are ghosts or copies; fit again with at most ", whitening.rank);
  Matrix<Scalar> rows = multiply(unmixing, whitening.backward);
  for (Index k = 0; k < rows.rows(); ++k) {
    const double norm = rows.row(k).stableNorm();
    require(norm > 0, "component ", k, " is constant on this data");
    rows.row(k) /= norm;
  }
  return rows;
}

template <class Scalar>
Outputs prepare_outputs(const Matrix<Scalar>& unmixing, const SampleStream& x,
                        const Whitening<Scalar>& whitening, Execution& execution) {
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  const Index k = unmixing.rows();
  const Index n = whitening.rank;
  Matrix<Scalar> rows(n, n);
  rows.topRows(k) = whitened(unmixing, whitening);
  bool is_reduced = false;
  if (k < n) {
    const Matrix<Scalar> basis = complete_basis<Scalar>(rows.topRows(k).adjoint());
    rows.bottomRows(n - k) = basis.rightCols(n - k).adjoint();
    is_reduced =
        spans_principal_components<Scalar>(basis.leftCols(k), basis.rightCols(n - k), whitening);
  }
  const Matrix<Scalar> full = multiply(rows, whitening.forward);
  const Samples raw = unmixed(x, whitening.mean, full, whitening.backward, execution);
  SignalRows held = held_part(raw);

  Eigen::VectorXd limits = outlier_limits(held, kParts, execution);
  std::vector<Index> outliers = outliers_of(held, limits);
  HeavyTails heavy_tails = find_heavy_tails(held, kParts, outliers, raw.size());
  Vector<Scalar> factors(n);
  Vector<Scalar> offsets(n);
  execution.for_each(n, 30 * static_cast<double>(held.size()), [&](Index i) {
    std::tie(factors(i), offsets(i)) =
        standardise_held<Scalar>(held.middleRows(kParts * i, kParts), outliers);
    // Room for the turn, so that no held sample becomes an outlier after all.
    auto limit = limits.segment(kParts * i, kParts).array();
    limit = ((limit + std::abs(offsets(i))) * std::abs(factors(i)) * kParts).min(kNoLimit);
  });
  // A ridge, since another tool's rows may repeat.
  const Matrix<Scalar> gram =
      multiply<Scalar>(rows, rows.adjoint()) + 1e-12 * Matrix<Scalar>::Identity(n, n);
  const Vector<Scalar> mean =
      whitening.mean + whitening.backward * (rows.adjoint() * solve<Scalar>(gram, offsets));
  const Matrix<Scalar> standard = factors.asDiagonal() * full;
  return {unmixed(x, mean, standard, whitening.backward, execution),
          std::move(held),
          std::move(outliers),
          std::move(limits),
          std::move(heavy_tails),
          k,
          is_reduced};
}

template Matrix<double> whitened(const Matrix<double>&, const Whitening<double>&);
template Outputs prepare_outputs(const Matrix<double>&, const SampleStream&,
                                 const Whitening<double>&, Execution&);
template Matrix<Complex> whitened(const Matrix<Complex>&, const Whitening<Complex>&);
template Outputs prepare_outputs(const Matrix<Complex>&, const SampleStream&,
                                 const Whitening<Complex>&, Execution&);

}  // namespace unbraid
