// A recording with stretches cut out of it.
#pragma once

#include <memory>
#include <unbraid/sample_source.hpp>
#include <vector>

namespace unbraid {

/// Which samples are kept. A sample's position is the number of kept ones before it.
class Kept {
 public:
  Kept() = default;
  /// From `packed`.
  explicit Kept(const Eigen::MatrixXd& packed);

  /// Keeps the samples [first, end), which lie after all kept so far.
  void add(Index first, Index end);

  [[nodiscard]] Index size() const { return positions_.back(); }
  [[nodiscard]] Index n_stretches() const { return std::ssize(firsts_); }
  [[nodiscard]] Index position_of(Index sample) const;
  [[nodiscard]] Index sample_at(Index position) const;
  /// The samples at `count` positions from `first` on.
  [[nodiscard]] std::vector<Index> samples_from(Index first, Index count) const;
  /// One column a stretch: its first sample and its end.
  [[nodiscard]] Eigen::MatrixXd packed() const;

 private:
  [[nodiscard]] Index stretch_at(Index position) const;

  /// Of each stretch's first sample. A last position ends the last stretch.
  std::vector<Index> firsts_;
  std::vector<Index> positions_ = {0};
};

/// The kept samples of `whole`. Where that is remote, the cuts are made where the chunks lie.
std::shared_ptr<const SampleStream> abridged(std::shared_ptr<const SampleStream> whole, Kept kept);

}  // namespace unbraid
