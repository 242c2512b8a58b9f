// The likelihood leans on the frequencies and moments in which a source is faint, and there noise
// weighs most. Milder models lean on them less. Without noise they have the same optimum, so a
// Newton step of theirs that is large against its scatter measures the bias.
#include "methods/temporal/noise_bias.hpp"

#include <cmath>

#include "methods/temporal/process_fit.hpp"

namespace unbraid {
namespace {

// A mild model shares some of the bias, so its step shows about half.
constexpr double kBiasPerStep = 2;

}  // namespace

template <class Scalar>
NoiseBias noise_bias(const Samples& z, const Samples& held, const Matrix<Scalar>& w,
                     Index max_order) {
  const auto n_pairs = static_cast<double>(w.size() - w.rows());
  NoiseBias bias{Eigen::ArrayXXd::Zero(w.rows(), w.rows())};
  ProcessFit<Scalar> mild(w.rows(), max_order);
  for (const double floor : {1.0, 0.05}) {
    mild.fit_mildly(held.projected(w), floor);
    const PairErrors errors = mild.errors(z, w);
    Eigen::ArrayXXd ratios = errors.squared_step / (errors.variance + 1e-300);
    ratios.matrix().diagonal().setZero();
    // Noise shows in many pairs at once. One alone must exceed what the largest does by chance.
    const bool widespread = ratios.min(16.0).sum() > n_pairs + 3 * std::sqrt(2 * n_pairs);
    const double limit = widespread ? 1 : 4 + 2 * std::log(n_pairs);
    bias.squared = bias.squared.max(
        (ratios > limit).select(kBiasPerStep * kBiasPerStep * errors.squared_step, 0));
    bias.widespread = bias.widespread || widespread;
  }
  return bias;
}

template NoiseBias noise_bias(const Samples&, const Samples&, const Matrix<double>&, Index);
template NoiseBias noise_bias(const Samples&, const Samples&, const Matrix<Complex>&, Index);

}  // namespace unbraid
