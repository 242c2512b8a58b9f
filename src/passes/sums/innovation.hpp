// What is left of a source once its memory and its changing loudness are taken out:
//
//   e(t) = Σ_k a(k) y(t − k)                       the prediction error
//   v(t) = floor + Σ_{k ≥ 1} w(k) |e(t − k)|²       its recent power
//   u(t) = e(t) / √v(t)                            the innovation
//
// The map from y to u is causal, so a sample's loss is −log p(u) + ½ log v for each of its rows.
#pragma once

#include <array>
#include <vector>

#include "passes/pass.hpp"
#include "passes/sums/signal_filter.hpp"

namespace unbraid {

struct Dynamics {
  /// The taps a, scaled so that e has about unit variance. Real for real signals.
  Eigen::VectorXcd filter = Eigen::VectorXcd::Ones(1);
  /// The window w decays exponentially over 4^depth samples. 0 means steady loudness, v = 1.
  int depth = 0;
  double floor = 0;

  [[nodiscard]] bool is_plain() const { return filter.size() == 1 && depth == 0; }
  auto fields(this auto& self) { return std::tie(self.filter, self.depth, self.floor); }
};

/// Turns the signals of a tile into innovations, and slopes in those back into slopes in the
/// signals.
class InnovationFilters {
 public:
  /// The first `skipped` samples of a stretch, whose past is unknown, do not count; that must reach
  /// the order of every filter.
  InnovationFilters(const std::vector<Dynamics>& sources, Index skipped, bool is_complex);

  [[nodiscard]] Index n_sources() const { return std::ssize(sources_); }
  /// Rows a source.
  [[nodiscard]] Index parts() const { return parts_; }
  /// A multiple of kStrip.
  [[nodiscard]] Index history() const { return history_; }
  [[nodiscard]] double flops() const;

  /// The rows of one source at a time, all valid from −history.
  struct Work {
    /// The samples of the tile that count are [first, tile.length); `weight` is 0 elsewhere.
    Index first;
    float* weight;
    kernels::Rows<float> error;
    kernels::Rows<float> innovation;
    /// 1 / √v where samples count, else 0.
    float* gain;
    /// Two rows for the window's stages.
    float* stage;
    float* next_stage;
  };
  [[nodiscard]] Work prepare(const Tile<float>& tile, Scratch& scratch) const;

  /// Fills `work`, with u = 0 where samples do not count. Returns Σ_t ½ log v, times the parts.
  double forward(const Tile<float>& tile, Index source, const Work& work) const;

  /// After `forward`: from `score`, the weighted slope of −log p at u, to the slope of the tile's
  /// loss in the source's rows, from −history on. `score`, from `take_rows`, becomes the slope in
  /// e.
  void backward(const Tile<float>& tile, Index source, const Work& work, kernels::Rows<float> score,
                kernels::Rows<float> slope) const;

  /// Zeroed rows for a tile, with room to filter forwards and backwards.
  [[nodiscard]] kernels::Rows<float> take_rows(Index count, const Tile<float>& tile,
                                               Scratch& scratch) const;

 private:
  struct Source {
    SignalFilter filter;
    /// The window as a cascade of short filters, stage s with its taps 4^s apart.
    std::vector<std::array<float, 4>> stages;
    float floor;
    /// How far back the window reaches: a multiple of kStrip.
    Index reach;
  };

  static const float* apply_window(const Source& source, const Work& work, Index direction,
                                   Index end);

  std::vector<Source> sources_;
  Index parts_;
  Index skipped_;
  Index history_ = 0;
};

}  // namespace unbraid
