// Many Hermitian matrices, stored entry by entry so that a rotation runs along contiguous memory.
#pragma once

#include <algorithm>
#include <numbers>
#include <unbraid/types.hpp>

#include "runtime/scratch.hpp"

namespace unbraid {

/// Numbers the real values that make up a Hermitian matrix: its lower triangle by rows, with the
/// imaginary part after the real one.
template <class Scalar>
struct Packing {
  static constexpr Index count(Index size) {
    return kIsComplex<Scalar> ? size * size : size * (size + 1) / 2;
  }
  /// How many values entry (i, j) has.
  static constexpr int parts(Index i, Index j) { return kIsComplex<Scalar> && i != j ? 2 : 1; }
  /// The first value of entry (i, j), j ≤ i.
  static constexpr Index position(Index i, Index j) {
    return count(i) + (kIsComplex<Scalar> ? 2 * j : j);
  }
  /// Makes the values coordinates in an orthonormal basis.
  static constexpr double weight(Index i, Index j) { return i == j ? 1 : std::numbers::sqrt2; }

  /// Calls visit(i, j, part) for each value in turn.
  template <class Visit>
  static void for_each(Index size, Visit&& visit) {
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j <= i; ++j) {
        for (int part = 0; part < parts(i, j); ++part) visit(i, j, part);
      }
    }
  }

  static double part_of(Scalar entry, int part) {
    return part == 0 ? std::real(entry) : std::imag(entry);
  }
  /// 1 or i.
  static Scalar unit(int part) {
    if constexpr (kIsComplex<Scalar>) {
      if (part == 1) return {0, 1};
    }
    return 1;
  }

  template <class Real>
  static void write_coordinates(const Matrix<Scalar>& matrix, Real* out) {
    for_each(matrix.rows(), [&](Index i, Index j, int part) {
      *out++ = static_cast<Real>(weight(i, j) * part_of(matrix(i, j), part));
    });
  }

  static Matrix<Scalar> from_values(Index size, const double* values) {
    Matrix<Scalar> matrix = Matrix<Scalar>::Zero(size, size);
    for_each(size, [&](Index i, Index j, int part) {
      matrix(i, j) += unit(part) * *values++;
      matrix(j, i) = Eigen::numext::conj(matrix(i, j));
    });
    return matrix;
  }
};

/// `count` matrices of size × size, at first zero. A row holds one value of every matrix.
template <class Scalar, class Real>
class HermitianStack {
 public:
  HermitianStack(Index size, Index count)
      : size_(size),
        length_((count + kernels::kStrip - 1) / kernels::kStrip * kernels::kStrip),
        // An odd number of strips keeps the rows from competing for cache sets.
        stride_(((length_ / kernels::kStrip) | 1) * kernels::kStrip),
        values_(static_cast<std::size_t>(Packing<Scalar>::count(even_size()) * stride_) *
                sizeof(Real)) {
    std::fill_n(values_.as<Real>(), values_.size() / sizeof(Real), Real{0});
  }

  [[nodiscard]] Index size() const { return size_; }
  /// An odd size gets a further row and column of zeros, so that every index has a partner.
  [[nodiscard]] Index even_size() const { return size_ + size_ % 2; }
  /// The count, padded with zero matrices to whole strips.
  [[nodiscard]] Index length() const { return length_; }

  [[nodiscard]] Real* row(Index position) const { return values_.as<Real>() + position * stride_; }
  [[nodiscard]] Real* row(Index i, Index j, int part = 0) const {
    return row(Packing<Scalar>::position(i, j) + part);
  }
  /// Values × matrices, the padding included.
  [[nodiscard]] auto rows() const {
    using Values = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return Eigen::Map<const Values, 0, Eigen::OuterStride<>>(row(0), Packing<Scalar>::count(size_),
                                                             length_, stride_);
  }

 private:
  Index size_;
  Index length_;
  Index stride_;
  AlignedBytes values_;
};

}  // namespace unbraid
