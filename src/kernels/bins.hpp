// A strip of neighbouring frequency bins, one in each vector lane.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

struct alignas(64) BinReals {
  float lane[kStrip];
};

struct BinValues {
  BinReals re;
  BinReals im;
};

/// Rows of frames are padded to a multiple of this.
inline constexpr Size kFrameGroup = 4;

/// Several rows of frames, anywhere in memory. A signal some frames back is just another row.
template <class Cell>
struct FrameRows {
  const Cell* const* row;
  Size count;
};

}  // namespace unbraid::kernels
