// Scoring estimated signals against the true ones.
#include <limits>
#include <unbraid/metrics.hpp>

#include "numeric/assignment.hpp"
#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "whitening/blocks.hpp"
#include "whitening/channel_statistics.hpp"
#include "whitening/data_checks.hpp"

namespace unbraid {
namespace {

// Two sets of signals as the channels of one source.
template <class Scalar>
class SideBySide final : public BasicSampleSource<Scalar> {
 public:
  SideBySide(const SampleStream& left, const SampleStream& right) : left_(left), right_(right) {}

  [[nodiscard]] Index n_samples() const override { return left_.n_samples(); }
  [[nodiscard]] Index n_channels() const override {
    return left_.n_channels() + right_.n_channels();
  }
  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    Matrix<Scalar> both(count, n_channels());
    both.leftCols(left_.n_channels()) = values(checked_read(left_, first, count));
    both.rightCols(right_.n_channels()) = values(checked_read(right_, first, count));
    return SampleBlock::owning(std::move(both));
  }

 private:
  static Matrix<Scalar> values(const SampleBlock& block) {
    Eigen::MatrixXd columns = real_columns(block);
    if constexpr (kIsComplex<Scalar>) {
      if (parts_of(block.type) == 2) {
        const auto parts = columns.reshaped(2 * block.n_samples, block.n_channels);
        return parts.topRows(block.n_samples) + Complex(0, 1) * parts.bottomRows(block.n_samples);
      }
    }
    return columns;
  }

  const SampleStream& left_;
  const SampleStream& right_;
};

// True signals × estimated ones.
template <class Scalar>
Eigen::MatrixXd correlation_sizes(const SampleStream& estimated, const SampleStream& truth,
                                  Execution& execution) {
  const SideBySide<Scalar> both(estimated, truth);
  try {
    return channel_statistics<Scalar>(both, Pilot(both), execution)
        .correlation.bottomLeftCorner(truth.n_channels(), estimated.n_channels())
        .cwiseAbs();
  } catch (const std::invalid_argument&) {
    // Name a bad value by its place in the caller's data, not in the joined one.
    require_finite(estimated, "estimated signal");
    require_finite(truth, "true signal");
    throw;
  }
}

}  // namespace

SourceMatch match_sources(const SampleStream& estimated, const SampleStream& truth, int n_threads) {
  for (const SampleStream* signals : {&estimated, &truth}) {
    validate_shape(*signals);
    require_enough_samples(*signals);
  }
  require(estimated.n_samples() == truth.n_samples(), "the estimated signals have ",
          estimated.n_samples(), " samples, but the true ones have ", truth.n_samples());
  Execution execution(n_threads);
  const Eigen::MatrixXd sizes = estimated.is_complex() || truth.is_complex()
                                    ? correlation_sizes<Complex>(estimated, truth, execution)
                                    : correlation_sizes<double>(estimated, truth, execution);
  SourceMatch match{best_assignment(sizes), Eigen::VectorXd::Zero(sizes.rows()), {}};
  for (Index i = 0; i < sizes.rows(); ++i) {
    if (match.estimated[i] >= 0) match.correlation(i) = std::min(1.0, sizes(i, match.estimated[i]));
  }
  const Eigen::ArrayXd shared = match.correlation.array().square();
  match.sir_db = 10 * (shared / (1 - shared).max(std::numeric_limits<double>::epsilon())).log10();
  return match;
}

}  // namespace unbraid
