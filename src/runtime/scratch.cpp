#include "runtime/scratch.hpp"

#include <sys/mman.h>

#include <new>

namespace unbraid {

AlignedBytes::AlignedBytes(std::size_t size) : size_(size) {
  // Huge pages make the first touch of a large buffer several times cheaper.
  constexpr std::size_t kHugePage = std::size_t{1} << 21;
  const bool large = size >= 2 * kHugePage;
  void* data = nullptr;
  if (posix_memalign(&data, large ? kHugePage : 64, size + 64) != 0) throw std::bad_alloc();
  data_.reset(data);
#ifdef MADV_HUGEPAGE
  if (large) madvise(data, size / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

void* Scratch::take_bytes(std::size_t size) {
  if (used_ == buffers_.size()) buffers_.emplace_back();
  AlignedBytes& buffer = buffers_[used_++];
  if (buffer.size() < size) buffer = AlignedBytes(size);
  return buffer.as<void>();
}

}  // namespace unbraid
