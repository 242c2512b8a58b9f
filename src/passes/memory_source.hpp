// A block as a source, real or complex as the block is.
#pragma once

#include "passes/blocks.hpp"

namespace unbraid {

inline std::unique_ptr<SampleStream> memory_source(const SampleBlock& block) {
  if (parts_of(block.type) == 2) return std::make_unique<MemorySource<Complex>>(block);
  return std::make_unique<MemorySource<double>>(block);
}

}  // namespace unbraid
