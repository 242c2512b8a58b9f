// One small separation in each frequency bin, given how each source's variance moves.
#pragma once

#include <functional>

#include "rooms/regression.hpp"

namespace unbraid::rooms {

/// Each source's power in each bin and frame, relative to its mean in that bin.
struct SourcePowers {
  SourcePowers(Index n_strips, Index n_sources, const UsedFrames& used);

  /// Sets a source's power in a strip from its frames.
  void measure(Index strip, Index source, const BinValues* frames);

  [[nodiscard]] Index n_strips() const { return cells.n_strips(); }
  [[nodiscard]] Index n_sources() const { return means.size(); }
  [[nodiscard]] Index n_frames() const { return used->n_frames(); }
  [[nodiscard]] const BinReals* row(Index strip, Index source) const {
    return cells[strip] + source * n_frames();
  }

  const UsedFrames* used;
  Strips<BinReals> cells;
  Strips<BinReals> means;
};

/// Fills in the weight of each frame for one source in one strip: the inverse of its variance.
using Weigh = std::function<void(Index strip, Index source, BinReals* weights)>;

/// The filters that give the sources from a spectrogram's present frame and some of its past.
/// Channels beyond the sources are steady background, which the filters cancel.
class Unmixing {
 public:
  /// `lags` end with 0. `mixing`, channels × channels, is where the search starts.
  /// `powers` follows the outputs. It and `x` must outlive this.
  Unmixing(const Spectrogram& x, std::vector<Index> lags, Strips<BinValues> mixing,
           SourcePowers& powers, const Execution& execution);

  /// Raises the likelihood in the first `n_strips`, by `sweeps` of iterative projection.
  void update(Index n_strips, const Weigh& weigh, Execution& execution, int sweeps = 2);

  /// Each source's mean power, summed over the channels.
  void levels(Index strip, BinReals* levels) const;
  /// In each bin, source n becomes the one that was order[bin · sources + n].
  void reorder(Index strip, const Index* order, Scratch& scratch);

  [[nodiscard]] const SourcePowers& powers() const { return *powers_; }
  [[nodiscard]] const Strips<BinValues>& mixing() const { return mixing_; }
  /// Sources × lags × channels.
  [[nodiscard]] const Strips<BinValues>& taps() const { return taps_; }

 private:
  [[nodiscard]] Index n_taps() const { return std::ssize(lags_) * x_->n_channels(); }
  void factor(BinValues* covariance) const;
  void measure(Index strip, Scratch& scratch);

  const Spectrogram* x_;
  std::vector<Index> lags_;
  SourcePowers* powers_;
  Strips<BinValues> mixing_;
  Strips<BinValues> taps_;
  Strips<BinValues> background_;
};

}  // namespace unbraid::rooms
