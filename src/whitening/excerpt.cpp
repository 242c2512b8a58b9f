#include "whitening/excerpt.hpp"

#include <algorithm>
#include <numeric>

#include "passes/abridged.hpp"
#include "passes/blocks.hpp"
#include "passes/sums/activity.hpp"
#include "whitening/blocks.hpp"
#include "whitening/signal_space.hpp"

namespace unbraid {
namespace {

constexpr Index kProbes = 128;
constexpr Index kFewestKeptPerChannel = 50;

Index rank_of(const SampleStream& x, Execution& execution) {
  return x.is_complex() ? signal_space<Complex>(x, execution).rank()
                        : signal_space<double>(x, execution).rank();
}

}  // namespace

Excerpt::Excerpt(const SampleStream& x, Execution& execution)
    : source_(std::shared_ptr<void>(), &x), execution_(&execution) {}

bool Excerpt::is_long_enough_to_cut() const {
  return size() > std::max(kFewestKeptPerChannel * source_->n_channels(), 2 * kSpan);
}

const Eigen::MatrixXd& Excerpt::probes() const {
  if (probes_->size() > 0) return *probes_;
  const Index count = std::min(kProbes, size() / kSpan);
  std::vector<Index> positions(count * kSpan);
  for (Index k = 0; k < count; ++k) {
    const auto first = positions.begin() + k * kSpan;
    std::iota(first, first + kSpan, k * (size() - kSpan) / (count - 1));
  }
  const SampleBlock block = source_->gather(positions);
  check_block(*source_, block, std::ssize(positions));
  return *probes_ = real_columns(block);
}

std::optional<Excerpt> Excerpt::without(const Eigen::ArrayX<bool>& marked,
                                        const CutRule& rule) const {
  const Index cell = cell_length(size());
  Excerpt rest(*source_, *execution_);
  rest.n_cuts_ = n_cuts_;
  Kept kept;
  Index kept_from = 0;
  for (Index first = 0, end = 0; first < marked.size(); first = end + 1) {
    for (end = first; end < marked.size() && marked(end);) ++end;
    if ((end - first) * cell < rule.shortest) continue;
    const Index tail = rule.with_tails ? (end - first - 1) * cell : 0;
    kept.add(kept_from, first * cell - rule.before - tail);
    kept_from = std::max(kept_from, end * cell + rule.after + tail);
    ++rest.n_cuts_;
  }
  kept.add(kept_from, size());
  if (kept.size() == size() || kept.size() < kFewestKeptPerChannel * source_->n_channels()) {
    return std::nullopt;
  }
  // First, so that NaN is named by its place in the caller's data.
  const Index rank = rank_of(*source_, *execution_);
  rest.source_ = abridged(source_, std::move(kept));
  if (rank_of(*rest.source_, *execution_) < rank) return std::nullopt;
  return rest;
}

Eigen::ArrayXXd span_energies(const Eigen::MatrixXd& y, const Eigen::VectorXd& point,
                              Index n_signals, Index length) {
  const Index parts = y.cols() / n_signals;
  Eigen::ArrayXXd sums = Eigen::ArrayXXd::Zero(y.rows() / length, n_signals);
  for (Index r = 0; r < y.cols(); ++r) {
    const Eigen::Map<const Eigen::ArrayXXd> spans(y.col(r).data(), length, sums.rows());
    if (length == 1) {
      sums.col(r / parts) += (y.col(r).array() - point(r)).square();
    } else {
      sums.col(r / parts) += (spans - point(r)).square().colwise().sum().transpose();
    }
  }
  return sums;
}

}  // namespace unbraid
