// Fine histograms of the signals, on bins that widen into the tails.
#pragma once

#include <vector>

#include "kernels/score.hpp"
#include "passes/samples.hpp"

namespace unbraid {

/// Where a signal's kernels::kBins bins lie. The outermost two take all that lies beyond.
struct BinGrid {
  double centre = 0;
  /// Next to the centre a bin is 1 / (kBinsPerOctave · scale) wide.
  double scale = 1;
  /// Whether the bins take the modulus of a complex signal, and not one row.
  bool radial = false;

  /// The lower edge of `bin`, which is 0 to kBins.
  [[nodiscard]] double edge(int bin) const {
    constexpr int kOctave = kernels::kBinsPerOctave;
    const int outward = std::abs(bin - kernels::kBins / 2);
    const double v = (1 << (outward / kOctave)) * (1 + (outward % kOctave) / double{kOctave}) - 1;
    return centre + (bin < kernels::kBins / 2 ? -v : v) / scale;
  }
};

/// A histogram to take: of `row`, or if the grid is radial of that row and the next.
struct HistogramRequest {
  Index row = 0;
  BinGrid grid;
};

/// Counts, one column a request.
Eigen::MatrixXd histograms(const Samples& samples, const std::vector<HistogramRequest>& requests);

}  // namespace unbraid
