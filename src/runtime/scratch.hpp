// Working memory of one thread.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <vector>

#include "kernels/dispatch.hpp"

namespace unbraid {

/// Uninitialised bytes on a 64-byte boundary. Throws std::bad_alloc.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  explicit AlignedBytes(std::size_t size);

  [[nodiscard]] std::size_t size() const { return size_; }
  template <class T>
  [[nodiscard]] T* as() const {
    return static_cast<T*>(data_.get());
  }

 private:
  struct Free {
    void operator()(void* data) const { std::free(data); }
  };
  std::unique_ptr<void, Free> data_;
  std::size_t size_ = 0;
};

/// Hands out uninitialised buffers, which last until the next tile.
class Scratch {
 public:
  template <class T>
  T* take(kernels::Size count) {
    return static_cast<T*>(take_bytes(static_cast<std::size_t>(count) * sizeof(T)));
  }

  /// `count` rows of `length`, spaced so that they do not compete for cache sets.
  template <class Real>
  kernels::Rows<Real> take_rows(kernels::Size count, kernels::Size length) {
    constexpr kernels::Size kLine = 64 / sizeof(Real);
    const kernels::Size stride = (((length + kLine - 1) / kLine) | 1) * kLine;
    return {take<Real>(count * stride), stride, count};
  }

  /// Makes every buffer free for reuse.
  void reset() { used_ = 0; }

 private:
  void* take_bytes(std::size_t size);

  std::vector<AlignedBytes> buffers_;
  std::size_t used_ = 0;
};

template <class Real>
kernels::Rows<const Real> read_only(kernels::Rows<Real> rows) {
  return {rows.data, rows.stride, rows.count};
}

}  // namespace unbraid
