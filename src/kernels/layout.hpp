// Between the caller's memory, in any order, and the rows of a tile.
#pragma once

#include "kernels/dispatch.hpp"

namespace unbraid::kernels {

/// Row r of sample t is at data[t · sample_stride + (r / parts) · channel_stride + r % parts],
/// where `parts` is 2 for complex channels and 1 for real ones.
template <class Real>
struct Strided {
  Real* data;
  Size sample_stride;
  Size channel_stride;
  Size parts;
};

/// `length` is any number here, and rows need no alignment.
template <class Real>
struct LayoutKernels {
  /// out = scale · (in − centre), with one centre and scale a row.
  void (*load_float)(Strided<const float> in, Size length, const double* centre,
                     const double* scale, Rows<Real> out);
  void (*load_double)(Strided<const double> in, Size length, const double* centre,
                      const double* scale, Rows<Real> out);

  /// out = in + offset, and out −= in + offset.
  void (*assign)(Rows<const Real> in, Size length, const Real* offset, Strided<Real> out);
  void (*subtract)(Rows<const Real> in, Size length, const Real* offset, Strided<Real> out);
};

}  // namespace unbraid::kernels
