// Run-time choice among the builds of a kernel.
//
// A kernel family is a struct of function pointers in `name.hpp`. `name.simd.cpp` is compiled once
// per instruction set, and fills the struct by specialising `table_for`.
#pragma once

#include <cstddef>

namespace unbraid::kernels {

using Size = std::ptrdiff_t;

enum class Isa { baseline, avx2, avx512 };

/// Rows are padded to a multiple of this many samples: whole vectors on every instruction set.
inline constexpr Size kStrip = 16;

/// Rows of equal length, `stride` elements apart. Each starts on a 64-byte boundary, unless a
/// kernel says that it need not.
template <class Real>
struct Rows {
  Real* data;
  Size stride;
  Size count;
};

Isa active_isa();

template <class Table, Isa isa>
const Table& table_for();

/// The build of `Table` for the active instruction set.
template <class Table>
const Table& active() {
#ifdef UNBRAID_X86
  if (active_isa() == Isa::avx512) return table_for<Table, Isa::avx512>();
  if (active_isa() == Isa::avx2) return table_for<Table, Isa::avx2>();
#endif
  return table_for<Table, Isa::baseline>();
}

}  // namespace unbraid::kernels
