#include "passes/abridged.hpp"

#include <algorithm>
#include <stdexcept>

#include "passes/remote.hpp"

namespace unbraid {
namespace {

class Abridged final : public SampleStream {
 public:
  Abridged(std::shared_ptr<const SampleStream> whole, Kept kept)
      : whole_(std::move(whole)), kept_(std::move(kept)) {}

  [[nodiscard]] Index n_samples() const override { return kept_.size(); }
  [[nodiscard]] Index n_channels() const override { return whole_->n_channels(); }
  [[nodiscard]] bool is_complex() const override { return whole_->is_complex(); }
  [[nodiscard]] bool is_remote() const override { return whole_->is_remote(); }

  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    if (count == 0 || span(first, count) == count) {
      return whole_->read(kept_.sample_at(first), count);
    }
    return whole_->gather(kept_.samples_from(first, count));
  }

  [[nodiscard]] SampleBlock gather(std::span<const Index> positions) const override {
    std::vector<Index> samples(positions.size());
    std::ranges::transform(positions, samples.begin(), [&](Index t) { return kept_.sample_at(t); });
    return whole_->gather(samples);
  }

  [[nodiscard]] std::vector<double> reduce(const RemotePass& pass) const override {
    if (pass.companion.n_channels > 0) throw std::logic_error("a companion cannot be abridged");
    return whole_->reduce({Recipe::after_cuts(kept_, pass.recipe), kept_.sample_at(pass.first),
                           span(pass.first, pass.count), pass.history});
  }

 private:
  /// How many samples of the whole these positions are spread over.
  [[nodiscard]] Index span(Index first, Index count) const {
    return kept_.sample_at(first + count - 1) + 1 - kept_.sample_at(first);
  }

  std::shared_ptr<const SampleStream> whole_;
  Kept kept_;
};

}  // namespace

Kept::Kept(const Eigen::MatrixXd& packed) {
  for (Index k = 0; k < packed.cols(); ++k) {
    add(static_cast<Index>(packed(0, k)), static_cast<Index>(packed(1, k)));
  }
}

void Kept::add(Index first, Index end) {
  if (end <= first) return;
  firsts_.push_back(first);
  positions_.push_back(size() + end - first);
}

Index Kept::stretch_at(Index position) const {
  return std::upper_bound(positions_.begin(), positions_.end() - 1, position) - positions_.begin() -
         1;
}

Index Kept::position_of(Index sample) const {
  const Index k = std::ranges::upper_bound(firsts_, sample) - firsts_.begin() - 1;
  return k < 0 ? 0 : std::min(positions_[k] + sample - firsts_[k], positions_[k + 1]);
}

Index Kept::sample_at(Index position) const {
  const Index k = stretch_at(position);
  return firsts_[k] + position - positions_[k];
}

std::vector<Index> Kept::samples_from(Index first, Index count) const {
  std::vector<Index> samples(count);
  for (Index i = 0, k = stretch_at(first); i < count; ++i) {
    if (first + i == positions_[k + 1]) ++k;
    samples[i] = firsts_[k] + first + i - positions_[k];
  }
  return samples;
}

Eigen::MatrixXd Kept::packed() const {
  Eigen::MatrixXd packed(2, n_stretches());
  for (Index k = 0; k < n_stretches(); ++k) {
    packed(0, k) = static_cast<double>(firsts_[k]);
    packed(1, k) = static_cast<double>(firsts_[k] + positions_[k + 1] - positions_[k]);
  }
  return packed;
}

std::shared_ptr<const SampleStream> abridged(std::shared_ptr<const SampleStream> whole, Kept kept) {
  return std::make_shared<Abridged>(std::move(whole), std::move(kept));
}

}  // namespace unbraid
