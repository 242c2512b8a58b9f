#include "rooms/unmixing.hpp"

#include "kernels/bin_powers.hpp"
#include "kernels/bin_products.hpp"
#include "kernels/bin_solvers.hpp"

namespace unbraid::rooms {
namespace {

using kernels::active;
using kernels::BinProductKernels;
using kernels::BinSolverKernels;

// Shares of the mean diagonal. The past has many taps to overfit with; the present needs only to
// stay regular where a microphone is dead or a copy.
constexpr float kPastRidge = 1e-3F;
constexpr float kPresentRidge = 2e-6F;

/// Entry (i, n) of each bin takes the value of (i, order[n]), for `count` values of i.
void permute(BinValues* cells, Index count, Index stride, Index n_sources, Index source_stride,
             const Index* order, Scratch& scratch) {
  auto* before = scratch.take<BinValues>(n_sources);
  for (BinValues* line = cells; line < cells + count * stride; line += stride) {
    for (Index n = 0; n < n_sources; ++n) before[n] = line[n * source_stride];
    for (Index bin = 0; bin < kStrip; ++bin) {
      for (Index n = 0; n < n_sources; ++n) {
        const BinValues& from = before[order[bin * n_sources + n]];
        line[n * source_stride].re.lane[bin] = from.re.lane[bin];
        line[n * source_stride].im.lane[bin] = from.im.lane[bin];
      }
    }
  }
}

}  // namespace

SourcePowers::SourcePowers(Index n_strips, Index n_sources, const UsedFrames& used_frames)
    : used(&used_frames), cells(n_strips, n_sources * n_frames()), means(n_strips, n_sources) {}

void SourcePowers::measure(Index strip, Index source, const BinValues* frames) {
  active<kernels::BinPowerKernels>().relative_power({&frames, 1}, used->flags.data(), used->count,
                                                    n_frames(), cells[strip] + source * n_frames(),
                                                    means[strip] + source);
}

Unmixing::Unmixing(const Spectrogram& x, std::vector<Index> lags, Strips<BinValues> mixing,
                   SourcePowers& powers, const Execution& execution)
    : x_(&x),
      lags_(std::move(lags)),
      powers_(&powers),
      mixing_(std::move(mixing)),
      taps_(powers.n_strips(), powers.n_sources() * n_taps()) {
  if (powers.n_sources() == x.n_channels()) return;
  const Index size = n_taps();
  background_ = {powers.n_strips(), size * size};
  const BinReals* weights = powers.used->weights.data();
  for_each_strip(powers.n_strips(), size * size * x.n_frames(), execution,
                 [&](Index strip, Scratch&) {
                   active<BinProductKernels>().covariances(
                       x.rows(strip, lags_), size, {&weights, 1}, x.n_frames(), background_[strip]);
                   factor(background_[strip]);
                 });
}

void Unmixing::factor(BinValues* covariance) const {
  const auto& solvers = active<BinSolverKernels>();
  const Index size = n_taps();
  const Index past = size - x_->n_channels();
  solvers.load_diagonal(covariance, size, 0, past, kPastRidge);
  solvers.load_diagonal(covariance, size, past, size, kPresentRidge);
  solvers.factor(covariance, size, size);
}

void Unmixing::update(Index n_strips, const Weigh& weigh, Execution& execution, int sweeps) {
  const Index n_sources = powers_->n_sources();
  const Index n_channels = x_->n_channels();
  const Index n_frames = x_->n_frames();
  const Index size = n_taps();
  const auto step = [&](Index strip, Scratch& scratch) {
    auto* weights = scratch.take<BinReals>(n_sources * n_frames);
    for (Index n = 0; n < n_sources; ++n) weigh(strip, n, weights + n * n_frames);
    auto* factors = scratch.take<BinValues>(n_sources * size * size);
    active<BinProductKernels>().covariances(
        x_->rows(strip, lags_), size, RowList(weights, n_sources, n_frames), n_frames, factors);
    for (Index n = 0; n < n_sources; ++n) factor(factors + n * size * size);

    const auto project = active<BinSolverKernels>().project;
    auto* unused = scratch.take<BinValues>(size);
    for (int sweep = 1; sweep <= sweeps; ++sweep) {
      for (Index n = n_sources; n < n_channels; ++n) {
        project(background_[strip], size, n_channels, n, false, mixing_[strip], unused);
      }
      for (Index n = 0; n < n_sources; ++n) {
        project(factors + n * size * size, size, n_channels, n, sweep == sweeps, mixing_[strip],
                taps_[strip] + n * size);
      }
    }
    measure(strip, scratch);
  };
  for_each_strip(n_strips, n_sources * size * size * n_frames, execution, step);
  execution.poll();
}

void Unmixing::measure(Index strip, Scratch& scratch) {
  const RowList<BinValues> rows = x_->rows(strip, lags_);
  auto* output = scratch.take<BinValues>(x_->n_frames());
  for (Index n = 0; n < powers_->n_sources(); ++n) {
    active<BinProductKernels>().filter(rows, taps_[strip] + n * n_taps(), x_->n_frames(), output);
    powers_->measure(strip, n, output);
  }
}

void Unmixing::levels(Index strip, BinReals* levels) const {
  const Index n_channels = x_->n_channels();
  for (Index n = 0; n < powers_->n_sources(); ++n) {
    auto level = lanes(levels[n]);
    level.setZero();
    for (Index c = 0; c < n_channels; ++c) {
      const BinValues& gain = mixing_[strip][c * n_channels + n];
      level += lanes(gain.re).square() + lanes(gain.im).square();
    }
    level *= lanes(powers_->means[strip][n]);
  }
}

void Unmixing::reorder(Index strip, const Index* order, Scratch& scratch) {
  const Index n_sources = powers_->n_sources();
  permute(mixing_[strip], x_->n_channels(), x_->n_channels(), n_sources, 1, order, scratch);
  permute(taps_[strip], n_taps(), 1, n_sources, n_taps(), order, scratch);
  measure(strip, scratch);
}

}  // namespace unbraid::rooms
