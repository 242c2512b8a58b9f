// Arrays that hold the same number of cells for each strip of frequency bins.
#pragma once

#include <cstring>
#include <unbraid/types.hpp>
#include <vector>

#include "kernels/bins.hpp"
#include "runtime/scratch.hpp"

namespace unbraid::rooms {

using kernels::BinReals;
using kernels::BinValues;
using kernels::kStrip;

/// Starts uninitialised.
template <class Cell>
class Strips {
 public:
  Strips() = default;
  Strips(Index n_strips, Index size)
      : bytes_(n_strips * size * sizeof(Cell)), n_strips_(n_strips), size_(size) {}

  [[nodiscard]] Strips copy() const {
    Strips other(n_strips_, size_);
    std::memcpy(other[0], (*this)[0], bytes_.size());
    return other;
  }

  [[nodiscard]] Index n_strips() const { return n_strips_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] Cell* operator[](Index strip) { return bytes_.as<Cell>() + strip * size_; }
  [[nodiscard]] const Cell* operator[](Index strip) const {
    return bytes_.as<Cell>() + strip * size_;
  }

 private:
  AlignedBytes bytes_;
  Index n_strips_ = 0;
  Index size_ = 0;
};

template <class Cell>
void clear(Cell* cells, Index count) {
  std::memset(cells, 0, count * sizeof(Cell));
}

using Lanes = Eigen::Array<float, kStrip, 1>;

inline auto lanes(BinReals& reals) { return Lanes::MapAligned(reals.lane); }
inline auto lanes(const BinReals& reals) { return Lanes::MapAligned(reals.lane); }

inline void scale(BinValues* cells, Index count, const Lanes& factor) {
  for (BinValues* cell = cells; cell < cells + count; ++cell) {
    lanes(cell->re) *= factor;
    lanes(cell->im) *= factor;
  }
}

inline BinReals in_every_bin(float value) {
  BinReals reals;
  lanes(reals).setConstant(value);
  return reals;
}

/// Rows of frames, as the kernels take them.
template <class Cell>
class RowList {
 public:
  RowList() = default;
  RowList(const Cell* first, Index count, Index stride) { add(first, count, stride); }

  void add(const Cell* first, Index count = 1, Index stride = 0) {
    for (Index i = 0; i < count; ++i) rows_.push_back(first + i * stride);
  }
  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  operator kernels::FrameRows<Cell>() const { return {rows_.data(), size()}; }

 private:
  std::vector<const Cell*> rows_;
};

/// This thread's working memory, all of it free again. For the start of a task.
inline Scratch& fresh_scratch() {
  thread_local Scratch scratch;
  scratch.reset();
  return scratch;
}

}  // namespace unbraid::rooms
