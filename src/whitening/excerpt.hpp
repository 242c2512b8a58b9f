// The part of a recording that a fit or a diagnosis goes by: all of it at first, less after a cut.
#pragma once

#include <optional>

#include "passes/samples.hpp"

namespace unbraid {

/// Which runs of marked cells to cut. All lengths are in samples.
struct CutRule {
  Index shortest = 1;
  /// How much more goes on each side.
  Index before = 0;
  Index after = 0;
  /// Whether each side also loses as much as the run is long, less a cell.
  bool with_tails = false;
};

/// Cheap to copy.
class Excerpt {
 public:
  /// The length of each run of `probes`.
  static constexpr Index kSpan = 32;

  /// All of `x`. It and `execution` must outlive every excerpt.
  Excerpt(const SampleStream& x, Execution& execution);

  [[nodiscard]] const SampleStream& source() const { return *source_; }
  [[nodiscard]] Index size() const { return source_->n_samples(); }
  [[nodiscard]] Samples samples() const { return {*source_, *execution_}; }
  [[nodiscard]] Execution& execution() const { return *execution_; }
  /// How many stretches have been cut out.
  [[nodiscard]] Index n_cuts() const { return n_cuts_; }
  [[nodiscard]] bool is_long_enough_to_cut() const;

  /// Samples × rows: short runs from the start to the end, which spare ordinary data any scan.
  [[nodiscard]] const Eigen::MatrixXd& probes() const;

  /// `marked` has an entry for each cell of `cell_length`. There is no result where nothing is
  /// cut, or where the rest is too short or of lower rank.
  [[nodiscard]] std::optional<Excerpt> without(const Eigen::ArrayX<bool>& marked,
                                               const CutRule& rule) const;

 private:
  std::shared_ptr<const SampleStream> source_;
  Execution* execution_;
  Index n_cuts_ = 0;
  std::shared_ptr<Eigen::MatrixXd> probes_ = std::make_shared<Eigen::MatrixXd>();
};

/// Spans × signals, from samples × rows: the energy about `point` in each span of `length` samples.
Eigen::ArrayXXd span_energies(const Eigen::MatrixXd& y, const Eigen::VectorXd& point,
                              Index n_signals, Index length);

}  // namespace unbraid
