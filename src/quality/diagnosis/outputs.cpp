#include "quality/diagnosis/outputs.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <random>

#include "methods/unified/shared_memory.hpp"
#include "numeric/aligning_turn.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"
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

// Fewer samples show no order.
constexpr Index kFewestSorted = 200;

Samples shuffled(const Samples& samples) {
  std::vector<Index> order(samples.size());
  std::ranges::iota(order, 0);
  std::minstd_rand random;  // NOLINT(cert-msc32-c, cert-msc51-cpp): a rerun gives the same answer.
  std::ranges::shuffle(order, random);
  const Eigen::VectorXd weights = samples.timeline().weights;
  return {samples.collect()(Eigen::placeholders::all, order), samples.is_complex(),
          samples.execution(),
          weights.size() > 0 ? Timeline{.weights = weights(order)} : Timeline{}};
}

}  // namespace

// Few signals get more samples, since nothing averages over their pairs. Data only a little longer
// is held whole, which saves a pass.
WhiteSignals hold_part(const Samples& white) {
  const Index most = white.rows() <= 8 ? 1 << 16 : 1 << 15;
  const Index wanted = std::clamp<Index>((1 << 22) / white.rows(), 1 << 13, most);
  const Index count = 2 * white.size() > 3 * wanted ? wanted : white.size();
  const Samples held = white.subsample(count, 0, wanted / kRuns);
  const bool is_sorted = !held.is_complex() && count >= kFewestSorted && is_sorted_table(held);
  return {white, is_sorted ? shuffled(white.subsample(count, 0)) : held};
}

template <class Scalar>
Basis<Scalar> basis_of(const Matrix<Scalar>& unmixing, const Whitening<Scalar>& whitening) {
  const Index k = unmixing.rows();
  const Index n = whitening.rank;
  require(k <= n, "there are ", k, " components, but the data's rank is only ", n,
          ", so some of them are ghosts or copies; fit again with at most ", n);
  Basis<Scalar> basis{Matrix<Scalar>(n, n), k};
  basis.rows.topRows(k) = multiply(unmixing, whitening.backward);
  for (Index i = 0; i < k; ++i) {
    const double norm = basis.rows.row(i).stableNorm();
    require(norm > 0, "component ", i, " is constant on this data");
    basis.rows.row(i) /= norm;
  }
  if (k < n) {
    const Matrix<Scalar> axes = complete_basis<Scalar>(basis.rows.topRows(k).adjoint());
    basis.rows.bottomRows(n - k) = axes.rightCols(n - k).adjoint();
    basis.is_reduced =
        spans_principal_components<Scalar>(axes.leftCols(k), axes.rightCols(n - k), whitening);
  }
  return basis;
}

std::vector<Index> Outputs::counted() const {
  std::vector<Index> kept;
  const double mean = timeline.weights.size() > 0 ? timeline.weights.mean() : 0;
  double credit = 0.5;
  for (Index t = 0; t < held.cols(); ++t) {
    credit += mean > 0 ? std::min(timeline.weights(t) / mean, 1.0) : 1;
    if (credit < 1) continue;
    credit -= 1;
    kept.push_back(t);
  }
  return kept;
}

template <class Scalar>
Outputs outputs_of(const Basis<Scalar>& basis, const WhiteSignals& white) {
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  const Index n = basis.rows.rows();
  SignalRows held = white.held.projected(basis.rows).collect();
  Timeline timeline = white.held.timeline();
  Eigen::RowVectorXf weights = Eigen::RowVectorXf::Ones(held.cols());
  if (timeline.weights.size() > 0) weights = timeline.weights.cast<float>();
  weights /= weights.sum();

  Vector<Scalar> factors(n);
  white.all.execution().for_each(n, 30 * static_cast<double>(held.size()), [&](Index i) {
    auto parts = held.middleRows(kParts * i, kParts);
    float power = 0;
    for (const auto& row : parts.rowwise()) power += row.cwiseAbs2().dot(weights);
    const float scale = power > 0 ? 1 / std::sqrt(power) : 1;
    parts *= scale;
    factors(i) = scale;
    if constexpr (kIsComplex<Scalar>) {
      const Complex turn = aligning_turn(parts.row(0), parts.row(1));
      const auto [c, s] = std::pair<float, float>(turn.real(), turn.imag());
      const Eigen::RowVectorXf real = parts.row(0);
      parts.row(0) = c * real - s * parts.row(1);
      parts.row(1) = s * real + c * parts.row(1);
      factors(i) *= turn;
    }
  });
  return {white.all.projected(Matrix<Scalar>(factors.asDiagonal() * basis.rows)),
          std::move(held),
          std::move(timeline),
          factors.cwiseAbs2(),
          basis.n_components,
          basis.is_reduced};
}

template Basis<double> basis_of(const Matrix<double>&, const Whitening<double>&);
template Basis<Complex> basis_of(const Matrix<Complex>&, const Whitening<Complex>&);
template Outputs outputs_of(const Basis<double>&, const WhiteSignals&);
template Outputs outputs_of(const Basis<Complex>&, const WhiteSignals&);

}  // namespace unbraid
