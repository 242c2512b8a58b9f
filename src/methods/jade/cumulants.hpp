// The fourth-order cumulants as a linear map of Hermitian matrices: Q(M) = cum(z, zᴴ, zᴴ M z).
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "methods/jade/cumulant_matrices.hpp"

namespace unbraid {

/// Whether forming the tensor costs less than the passes that finding `n_columns` would take.
bool tensor_pays(const Samples& samples, Index n_columns);

/// E[y yᵀ] of the rows of white samples. It takes a pass only if they are complex.
Eigen::MatrixXd white_row_moments(const Samples& samples);

template <class Scalar>
class Cumulants {
 public:
  using Pair = std::pair<Vector<Scalar>, Vector<Scalar>>;

  /// Forms the tensor in one pass.
  static Cumulants stored(const Samples& samples);
  /// Runs a pass at each use. `second` is E[y yᵀ] of the rows.
  static Cumulants from_passes(const Samples& samples, const Eigen::MatrixXd& second);
  /// Whichever is cheaper for finding `n_columns` in white samples.
  static Cumulants for_columns(const Samples& samples, Index n_columns);

  [[nodiscard]] const Samples& samples() const { return samples_; }
  [[nodiscard]] bool is_stored() const { return tensor_.has_value(); }

  /// Q(M).
  [[nodiscard]] Matrix<Scalar> of(const Matrix<Scalar>& hermitian) const;
  /// Q((a bᴴ + b aᴴ) / 2) for each pair (a, b).
  [[nodiscard]] std::vector<Matrix<Scalar>> of_pairs(const std::vector<Pair>& pairs) const;
  /// Q(u uᴴ).
  [[nodiscard]] Matrix<Scalar> of_direction(const Vector<Scalar>& u) const {
    return of_pairs({{u, u}}).front();
  }

 private:
  explicit Cumulants(Samples samples) : samples_(std::move(samples)) {}

  [[nodiscard]] std::vector<Matrix<Scalar>> by_tensor(
      const std::vector<Matrix<Scalar>>& inputs) const;

  Samples samples_;
  std::optional<CumulantMatrices<Scalar>> tensor_;
  Eigen::MatrixXd second_;
};

template <class Scalar>
struct KurtosisGradients {
  /// Q(u uᴴ) u for each column u. Along u it is the kurtosis of y = uᴴ z.
  Matrix<Scalar> gradients;
  /// E|y|⁶ − (E|y|⁴)²: T times the sampling variance of a gradient's other entries.
  Eigen::VectorXd noise;
};

/// From one pass of 4 flops a sample for each entry of `columns`. `second` is as above.
template <class Scalar>
KurtosisGradients<Scalar> kurtosis_gradients(const Samples& samples, const Eigen::MatrixXd& second,
                                             const Matrix<Scalar>& columns);

}  // namespace unbraid
