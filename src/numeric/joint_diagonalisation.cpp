// Jacobi rotations with the closed-form angles of Cardoso and Souloumiac. The pairs are met in
// rounds, as in a tournament: a round's pairs share no index, so all its rotations are applied in
// one walk over the stack, 2 × 2 block by 2 × 2 block.
#include "numeric/joint_diagonalisation.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "kernels/rotations.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// Sweeps that shrink the largest angle by less than this factor converge only linearly.
constexpr double kSlowRate = 0.6;
// Each angle is then stretched, as in successive over-relaxation. The criterion is a sinusoid of
// the angle, so any factor below 2 still raises it.
constexpr double kOverRelaxation = 1.6;
// Larger angles than this belong to the search for the right maximum.
constexpr double kSettledSine = 0.1;

template <class Scalar>
struct PlaneRotation {
  /// Descending, so that they name an entry of the lower triangle.
  std::array<Index, 2> index;
  Eigen::Matrix<Scalar, 2, 2> matrix = Eigen::Matrix<Scalar, 2, 2>::Identity();
  /// Of the best angle; 0 where nothing is to be gained.
  double sine = 0;
  double gain = 0;
};

// The circle method: the last index stays and the others move round it.
std::array<Index, 2> pairing(Index even_size, Index round, Index table) {
  const Index last = even_size - 1;
  const Index a = table == 0 ? last : (round + table) % last;
  const Index b = (round + last - table) % last;
  return {std::max(a, b), std::min(a, b)};
}

template <class Scalar, class Real>
class Sweeper {
 public:
  Sweeper(HermitianStack<Scalar, Real>& stack, Execution& execution)
      : stack_(stack), execution_(execution) {}

  [[nodiscard]] double diagonal_energy() const {
    double energy = 0;
    for (Index i = 0; i < stack_.size(); ++i) {
      const Eigen::Map<const Vector<Real>> diagonal(stack_.row(i, i), stack_.length());
      energy += diagonal.template cast<double>().squaredNorm();
    }
    return energy;
  }

  /// Rotates every pair whose sine exceeds `threshold`. Returns the gain and the largest sine.
  Iteration sweep(double threshold, double stretch, Matrix<Scalar>& rotation) {
    const Index tables = stack_.even_size() / 2;
    std::vector<PlaneRotation<Scalar>> planes(static_cast<std::size_t>(tables));
    Iteration total;
    for (Index round = 0; round + 1 < stack_.even_size(); ++round) {
      Index active = 0;
      for (Index table = 0; table < tables; ++table) {
        auto& plane = planes[table];
        plane = best_rotation(pairing(stack_.even_size(), round, table), threshold, stretch);
        if (plane.sine == 0) continue;
        ++active;
        total = {total.objective + plane.gain, std::max(total.change, plane.sine)};
        for (auto column : rotation.colwise()) {
          const Eigen::Vector2<Scalar> old(column(plane.index[0]), column(plane.index[1]));
          for (int k = 0; k < 2; ++k) column(plane.index[k]) = plane.matrix.row(k) * old;
        }
      }
      const auto flops =
          static_cast<double>(active * tables * stack_.length() * 4 * kBlock * kBlock);
      execution_.for_each(tables, flops, [&](Index task) {
        const Index a = tables - 1 - task;  // The longest first.
        if (planes[a].sine > 0) rotate_diagonal_block(planes[a]);
        for (Index b = 0; b < a; ++b) {
          if (planes[a].sine > 0 || planes[b].sine > 0) rotate_block(planes[a], planes[b]);
        }
      });
      execution_.poll();
    }
    return total;
  }

 private:
  using Pack = Packing<Scalar>;
  static constexpr int kParts = kIsComplex<Scalar> ? 2 : 1;
  static constexpr int kBlock = 4 * kParts;

  // A rotation turns the difference of the two diagonal entries into v · h, where h is as in
  // `pair_sums` and v = (cos 2θ, sin 2θ cos φ, sin 2θ sin φ): the best v is Σ h hᵀ's top
  // eigenvector.
  PlaneRotation<Scalar> best_rotation(std::array<Index, 2> index, double threshold,
                                      double stretch) const {
    const auto [p, q] = index;
    if (p >= stack_.size()) return {index};
    std::array<double, 7> sums{};
    kernels_.pair_sums(stack_.row(p, p), stack_.row(q, q), stack_.row(p, q),
                       kIsComplex<Scalar> ? stack_.row(p, q, 1) : nullptr, stack_.length(),
                       sums.data());
    const Eigen::Matrix3d moments{
        {sums[0], sums[1], sums[3]}, {sums[1], sums[2], sums[4]}, {sums[3], sums[4], sums[5]}};
    Eigen::Vector3d v = Eigen::Vector3d::Zero();
    v.head(kParts + 1) =
        eigh<double>(moments.topLeftCorner(kParts + 1, kParts + 1)).vectors.col(kParts);
    if (v(0) < 0) v = -v;
    const double off_axis = v.tail<2>().norm();
    const double best = std::atan2(off_axis, v(0)) / 2;
    if (!(std::sin(best) > threshold)) return {index};

    const double angle = std::sin(best) < kSettledSine ? stretch * best : best;
    const Eigen::Vector2d phase = v.tail<2>() / off_axis;
    v << std::cos(2 * angle), std::sin(2 * angle) * phase;
    const Eigen::Vector3d axis = Eigen::Vector3d::UnitX();
    const double gain = (v - axis).dot(moments * (v + axis)) / 2;
    // Where the criterion is flat, the angle is rounding error and would never settle.
    const double rounding =
        std::numeric_limits<Real>::epsilon() * std::sqrt(moments.trace() * sums[6]);
    if (gain <= rounding * best) return {index};

    const Scalar c = std::cos(angle);
    const Scalar s = std::sin(angle) * (phase(0) + Pack::unit(1) * phase(1));
    return {index, Eigen::Matrix<Scalar, 2, 2>{{c, s}, {-Eigen::numext::conj(s), c}},
            std::sin(best), gain};
  }

  // B ← Gₐ B G_bᴴ as a real linear map of the block's values. Entries above the diagonal are
  // stored as their conjugates.
  void rotate_block(const PlaneRotation<Scalar>& a, const PlaneRotation<Scalar>& b) const {
    std::array<Real*, kBlock> rows;
    std::array<double, kBlock> sign;
    for (int value = 0; value < kBlock; ++value) {
      const int entry = value / kParts;
      const int part = value % kParts;
      const Index i = a.index[entry / 2];
      const Index j = b.index[entry % 2];
      rows[value] = stack_.row(std::max(i, j), std::min(i, j), part);
      sign[value] = part == 1 && i < j ? -1 : 1;
    }
    std::array<Real, kBlock * kBlock> weights;
    for (int to = 0; to < 4; ++to) {
      for (int from = 0; from < 4; ++from) {
        const Scalar factor =
            a.matrix(to / 2, from / 2) * Eigen::numext::conj(b.matrix(to % 2, from % 2));
        for (int k = 0; k < kParts * kParts; ++k) {
          const int out = to * kParts + k / kParts;
          const int in = from * kParts + k % kParts;
          const double weight = Pack::part_of(factor * Pack::unit(k % kParts), k / kParts);
          weights[out * kBlock + in] = static_cast<Real>(sign[out] * sign[in] * weight);
        }
      }
    }
    kernels_.mix(rows.data(), weights.data(), kBlock, stack_.length());
  }

  // B ← G B Gᴴ for a Hermitian block, whose values are B₀₀, B₁₁ and the parts of B₀₁.
  void rotate_diagonal_block(const PlaneRotation<Scalar>& plane) const {
    constexpr int kValues = 2 + kParts;
    const auto [p, q] = plane.index;
    const std::array<Real*, 4> rows{stack_.row(p, p), stack_.row(q, q), stack_.row(p, q),
                                    stack_.row(p, q, kParts - 1)};
    std::array<Real, kValues * kValues> weights;
    for (int in = 0; in < kValues; ++in) {
      Eigen::Matrix<Scalar, 2, 2> block = Eigen::Matrix<Scalar, 2, 2>::Zero();
      if (in < 2) {
        block(in, in) = 1;
      } else {
        block(0, 1) = Pack::unit(in - 2);
        block(1, 0) = Eigen::numext::conj(block(0, 1));
      }
      block = plane.matrix * block * plane.matrix.adjoint();
      for (int out = 0; out < kValues; ++out) {
        const double weight =
            out < 2 ? std::real(block(out, out)) : Pack::part_of(block(0, 1), out - 2);
        weights[out * kValues + in] = static_cast<Real>(weight);
      }
    }
    kernels_.mix(rows.data(), weights.data(), kValues, stack_.length());
  }

  HermitianStack<Scalar, Real>& stack_;
  Execution& execution_;
  const kernels::RotationKernels<Real>& kernels_ =
      kernels::active<kernels::RotationKernels<Real>>();
};

}  // namespace

template <class Scalar, class Real>
JointDiagonalisation<Scalar> joint_diagonalise(HermitianStack<Scalar, Real>& stack,
                                               const JacobiOptions& options, Execution& execution) {
  JointDiagonalisation<Scalar> result{Matrix<Scalar>::Identity(stack.size(), stack.size()),
                                      {StopReason::max_iter}};
  Sweeper<Scalar, Real> sweeper(stack, execution);
  result.start_objective = sweeper.diagonal_energy();
  double objective = result.start_objective;
  double previous = 1;
  double stretch = 1;
  for (int sweep = 0; sweep < options.max_sweeps; ++sweep) {
    const auto [gain, sine] = sweeper.sweep(options.tol, stretch, result.rotation);
    objective += gain;
    result.summary.history.push_back({objective, sine});
    if (options.report) execution.finish_iteration(sine);
    if (sine == 0) {
      result.summary.stop_reason = StopReason::tolerance;
      break;
    }
    if (sine < kSettledSine && sine > kSlowRate * previous) stretch = kOverRelaxation;
    previous = sine;
  }
  return result;
}

template <class Scalar>
JointDiagonalisation<Scalar> joint_diagonalise(const std::vector<Matrix<Scalar>>& matrices,
                                               const JacobiOptions& options, Execution& execution) {
  const auto count = static_cast<Index>(matrices.size());
  HermitianStack<Scalar, double> stack(matrices.front().rows(), count);
  Packing<Scalar>::for_each(stack.size(), [&](Index i, Index j, int part) {
    double* row = stack.row(i, j, part);
    for (const auto& matrix : matrices) *row++ = Packing<Scalar>::part_of(matrix(i, j), part);
  });
  return joint_diagonalise(stack, options, execution);
}

template JointDiagonalisation<double> joint_diagonalise(HermitianStack<double, float>&,
                                                        const JacobiOptions&, Execution&);
template JointDiagonalisation<Complex> joint_diagonalise(HermitianStack<Complex, float>&,
                                                         const JacobiOptions&, Execution&);
template JointDiagonalisation<double> joint_diagonalise(const std::vector<Matrix<double>>&,
                                                        const JacobiOptions&, Execution&);
template JointDiagonalisation<Complex> joint_diagonalise(const std::vector<Matrix<Complex>>&,
                                                         const JacobiOptions&, Execution&);

}  // namespace unbraid
