// First and second moments.
#pragma once

#include "passes/samples.hpp"

namespace unbraid {

struct Moments {
  /// E[y] and E[y yᵀ] of the rows; the second is not centred.
  Eigen::VectorXd mean;
  Eigen::MatrixXd second;
};

enum class Precision { float32, float64 };

Moments moments(const Samples& samples, Precision precision);

}  // namespace unbraid
