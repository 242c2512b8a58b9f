#include "whitening/whitening.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "numeric/dense.hpp"
#include "whitening/cancellable.hpp"
#include "whitening/component_count.hpp"
#include "whitening/data_checks.hpp"
#include "whitening/signal_space.hpp"

namespace unbraid {
namespace {

// Channels whose deviations lie this far apart, with none between, are in different units.
constexpr double kUnitGap = 1e3;
// float32 errors of 6e-8, magnified more than this, would come within 85 dB of a source.
constexpr double kLargestFloatGain = 1e3;

// Gives each group of channels in like units the same mean variance.
Eigen::VectorXd unit_weights(const Eigen::VectorXd& deviation) {
  std::vector<Index> order(deviation.size());
  std::ranges::iota(order, 0);
  std::erase_if(order, [&](Index channel) { return deviation(channel) == 0; });
  std::ranges::sort(order, {}, [&](Index channel) { return deviation(channel); });
  Eigen::VectorXd weights = Eigen::VectorXd::Zero(deviation.size());
  for (auto first = order.begin(); first != order.end();) {
    auto last = first + 1;
    while (last != order.end() && deviation(*last) < kUnitGap * deviation(*(last - 1))) ++last;
    const std::vector<Index> group(first, last);
    const double share = static_cast<double>(group.size()) / static_cast<double>(order.size());
    const Eigen::VectorXd members = deviation(group);
    // Not stableNorm, whose buffer is less aligned than it asserts under EIGEN_MAX_ALIGN_BYTES=64.
    weights(group).setConstant(std::sqrt(share) / members.blueNorm());
    first = last;
  }
  return weights;
}

// Keeps the leading principal components of the weighted channels. They are found as a rotation of
// the white signals, which stays accurate however unequal the channels are.
template <class Scalar>
void reduce(Whitening<Scalar>& whitening, const ComponentCount& wanted, Index n_samples,
            Execution& execution) {
  const Matrix<Scalar> patterns = whitening.weights.asDiagonal() * whitening.backward;
  const auto system = cancellable(patterns.cols(), execution, [patterns] {
    return eigh(multiply<Scalar>(patterns.adjoint(), patterns));
  });
  const double resolved = Eigen::NumTraits<double>::epsilon() * system.values.maxCoeff();
  const Index count =
      component_count(wanted, {.variances = system.values.reverse().cwiseMax(resolved),
                               .n_channels = (whitening.weights.array() > 0).count(),
                               .n_samples = n_samples,
                               .is_complex = kIsComplex<Scalar>});
  const Matrix<Scalar> leading = system.vectors.rightCols(count).rowwise().reverse();
  whitening.forward = multiply<Scalar>(leading.adjoint(), whitening.forward);
  whitening.backward = multiply(whitening.backward, leading);
}

template <class Scalar>
Whitening<Scalar> taken_as_white(const SampleStream& x, Execution& execution) {
  const Index n = x.n_channels();
  require_rank(signal_space<Scalar>(x, execution).rank(), x, n);
  return {Vector<Scalar>::Zero(n), Matrix<Scalar>::Identity(n, n), Matrix<Scalar>::Identity(n, n),
          Eigen::VectorXd::Constant(n, 1 / std::sqrt(static_cast<double>(n))), n};
}

}  // namespace

template <class Scalar>
Whitening<Scalar> whiten(const SampleStream& x, const Options& options, Execution& execution) {
  if (!options.whiten) return taken_as_white<Scalar>(x, execution);
  const auto space = signal_space<Scalar>(x, execution);
  const auto* count = std::get_if<Index>(&options.n_components);
  require_rank(space.rank(), x, count != nullptr ? *count : 1);

  const Eigen::VectorXd inverse = reciprocal(space.deviation);
  Whitening<Scalar> whitening{.mean = space.mean,
                              .forward = space.forward * inverse.asDiagonal(),
                              .backward = space.deviation.asDiagonal() * space.backward,
                              .weights = unit_weights(space.deviation),
                              .rank = space.rank()};
  const bool keeps_all = count != nullptr
                             ? *count == space.rank()
                             : std::holds_alternative<NumericalRank>(options.n_components);
  if (!keeps_all) reduce(whitening, options.n_components, x.n_samples(), execution);

  // An eigenvector's sign is arbitrary. Fixing it gives reordered channels the same start.
  for (Index k = 0; k < whitening.forward.rows(); ++k) {
    const auto phase = aligning_phase<Scalar>(inverse.asDiagonal() * whitening.backward.col(k));
    whitening.backward.col(k) *= phase;
    whitening.forward.row(k) *= Eigen::numext::conj(phase);
  }
  return whitening;
}

template <class Scalar>
Samples unmixed(const SampleStream& x, const Vector<Scalar>& mean, const Matrix<Scalar>& unmixing,
                const Matrix<Scalar>& mixing, Execution& execution) {
  // Each channel is scaled by its largest coefficient, so that no units overflow float32.
  const Eigen::VectorXd scale = unmixing.cwiseAbs().colwise().maxCoeff();
  const Matrix<Scalar> matrix = unmixing * reciprocal(scale).asDiagonal();
  const Samples samples = standardise(x, mean, scale, execution).projected(matrix);
  const double gain = (scale.asDiagonal() * mixing).norm();
  return gain > kLargestFloatGain ? samples.precise() : samples;
}

template Whitening<double> whiten(const SampleStream&, const Options&, Execution&);
template Whitening<Complex> whiten(const SampleStream&, const Options&, Execution&);
template Samples unmixed(const SampleStream&, const Vector<double>&, const Matrix<double>&,
                         const Matrix<double>&, Execution&);
template Samples unmixed(const SampleStream&, const Vector<Complex>&, const Matrix<Complex>&,
                         const Matrix<Complex>&, Execution&);

}  // namespace unbraid
