// Samples held as float32, in the order that the projection reads them.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "kernels/products.hpp"
#include "passes/blocks.hpp"
#include "runtime/scratch.hpp"

namespace unbraid {

/// Strip after strip; a strip is kStrip samples of each row in turn.
class SampleStore {
 public:
  static constexpr Index kStrip = kernels::kStrip;

  SampleStore(Index rows, Index size)
      : rows_(rows), size_(size), memory_(round_up(size, kStrip) * rows * sizeof(float)) {
    if (size > 0) std::fill_n(strip_of(size - 1), rows * kStrip, 0.0F);
  }

  SampleStore(const SampleStore&) = delete;
  SampleStore& operator=(const SampleStore&) = delete;
  /// The allocator would keep a subsample's pages, beside the cache that follows it.
  ~SampleStore() {
    constexpr std::size_t kPage = 1 << 16;
    if (memory_.size() < 16 * kPage) return;
    const std::size_t lead = kPage - reinterpret_cast<std::uintptr_t>(memory_.as<char>()) % kPage;
    madvise(memory_.as<char>() + lead, (memory_.size() - lead) / kPage * kPage, MADV_DONTNEED);
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index size() const { return size_; }

  [[nodiscard]] float& at(Index row, Index sample) const {
    return strip_of(sample)[row * kStrip + sample % kStrip];
  }

  /// The strips from the one that holds `sample`.
  [[nodiscard]] kernels::Strips<float> from(Index sample) const {
    return {strip_of(sample), rows_ * kStrip, kStrip, rows_};
  }

  /// `first` and `length` are multiples of kStrip.
  void put(kernels::Rows<const float> in, Index first, Index length) const {
    for (Index t = 0; t < length; t += kStrip) {
      float* strip = strip_of(first + t);
      for (Index r = 0; r < rows_; ++r) {
        std::memcpy(strip + r * kStrip, in.data + r * in.stride + t, kStrip * sizeof(float));
      }
    }
  }
  void get(Index first, Index length, kernels::Rows<float> out) const {
    for (Index t = 0; t < length; t += kStrip) {
      const float* strip = strip_of(first + t);
      for (Index r = 0; r < rows_; ++r) {
        std::memcpy(out.data + r * out.stride + t, strip + r * kStrip, kStrip * sizeof(float));
      }
    }
  }

 private:
  [[nodiscard]] float* strip_of(Index sample) const {
    return memory_.as<float>() + sample / kStrip * rows_ * kStrip;
  }

  Index rows_;
  Index size_;
  AlignedBytes memory_;
};

}  // namespace unbraid
