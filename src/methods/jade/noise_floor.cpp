#include "methods/jade/noise_floor.hpp"

#include "methods/jade/cumulants.hpp"
#include "numeric/dense.hpp"
#include "whitening/component_count.hpp"

namespace unbraid {

template <class Scalar>
Matrix<Scalar> above_noise_floor(const Matrix<Scalar>& dewhitening, Index n_samples) {
  const Matrix<Scalar> patterns = dewhitening / dewhitening.stableNorm();
  const auto system = eigh(multiply<Scalar>(patterns.adjoint(), patterns));
  const Index count = shortest_description(
      {.variances = system.values.reverse().cwiseMax(Eigen::NumTraits<double>::epsilon()),
       .n_channels = dewhitening.rows(),
       .n_samples = n_samples,
       .is_complex = kIsComplex<Scalar>});
  const Index floor = dewhitening.cols() - count;
  if (floor < std::max<Index>(count, 2)) return {};
  return system.vectors.rightCols(count);
}

// If a source is independent of the floor, its kurtosis has no slope towards it beyond sampling
// noise: the slope's squared length, over its variance, is then χ² with a degree a dimension.
template <class Scalar>
bool floor_is_noise(const Samples& samples, const Matrix<Scalar>& basis,
                    const Matrix<Scalar>& columns) {
  const auto [gradients, noise] = kurtosis_gradients(samples, white_row_moments(samples), columns);
  const Matrix<Scalar> outside =
      gradients - multiply(basis, multiply<Scalar>(basis.adjoint(), gradients));
  const auto dimensions = static_cast<double>(basis.rows() - basis.cols());
  const double allowed = (2 * dimensions + 20) / static_cast<double>(samples.size());
  constexpr double kFloatRounding = 1e-5;
  return (outside.colwise().squaredNorm().transpose().array() <=
          allowed * (noise.array() + kFloatRounding))
      .all();
}

template Matrix<double> above_noise_floor(const Matrix<double>&, Index);
template Matrix<Complex> above_noise_floor(const Matrix<Complex>&, Index);
template bool floor_is_noise(const Samples&, const Matrix<double>&, const Matrix<double>&);
template bool floor_is_noise(const Samples&, const Matrix<Complex>&, const Matrix<Complex>&);

}  // namespace unbraid
