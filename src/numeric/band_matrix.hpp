// Symmetric positive definite matrices with three diagonals under the main one.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

namespace unbraid {

class BandMatrix {
 public:
  static constexpr int kWidth = 4;
  /// The entries of a vector that is zero outside kWidth consecutive places.
  using Stencil = std::array<double, kWidth>;

  explicit BandMatrix(int size) : size_(size), columns_(size + kWidth, Stencil{}) {}

  void set_zero() { std::ranges::fill(columns_, Stencil{}); }

  /// Adds weight · v vᵀ, where v is `stencil` from `first` on.
  void add(int first, const Stencil& stencil, double weight) {
    for (int a = 0; a < kWidth; ++a) {
      for (int b = a; b < kWidth; ++b)
        columns_[first + a][b - a] += weight * stencil[a] * stencil[b];
    }
  }

  /// vᵀ M v.
  [[nodiscard]] double quadratic(int first, const Stencil& stencil) const {
    double sum = 0;
    for (int a = 0; a < kWidth; ++a) {
      double row = stencil[a] * columns_[first + a][0];
      for (int b = a + 1; b < kWidth; ++b) row += 2 * stencil[b] * columns_[first + a][b - a];
      sum += stencil[a] * row;
    }
    return sum;
  }

  /// Solves M x = `x` in place, and replaces M by the same band of its inverse.
  /// `x` needs kWidth zeros after its entries.
  void solve_and_invert(std::vector<double>& x) {
    // M = L D Lᵀ, with 1 / D on the diagonal and L under it.
    for (int j = 0; j < size_; ++j) {
      const Stencil column = columns_[j];
      columns_[j][0] = 1 / std::max(column[0], 1e-12);
      for (int a = 1; a < kWidth; ++a) {
        const double l = columns_[j][a] = column[a] * columns_[j][0];
        for (int b = a; b < kWidth; ++b) columns_[j + a][b - a] -= l * column[b];
        x[j + a] -= l * x[j];
      }
    }
    // Takahashi's recurrence: Z = D⁻¹ L⁻¹ + (I − Lᵀ) Z.
    for (int j = size_ - 1; j >= 0; --j) {
      const Stencil l = columns_[j];
      x[j] *= l[0];
      for (int a = 1; a < kWidth; ++a) {
        x[j] -= l[a] * x[j + a];
        double z = 0;
        for (int b = 1; b < kWidth; ++b) z -= l[b] * columns_[j + std::min(a, b)][std::abs(a - b)];
        columns_[j][a] = z;
        columns_[j][0] -= l[a] * z;
      }
    }
  }

 private:
  int size_;
  /// columns_[j][a] is the entry (j + a, j).
  std::vector<Stencil> columns_;
};

}  // namespace unbraid
