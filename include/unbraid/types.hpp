// Scalars and matrices shared by the whole API.
#pragma once

#include <Eigen/Core>
#include <complex>
#include <concepts>
#include <type_traits>

static_assert(EIGEN_MAJOR_VERSION >= 5,
              "unbraid needs Eigen 5, but an older one comes first on the include path");

namespace unbraid {

using Index = Eigen::Index;
using Complex = std::complex<double>;

/// The samples from `first` up to, but not including, `end`.
struct Span {
  Index first = 0;
  Index end = 0;

  bool operator==(const Span&) const = default;
};

template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

template <class Scalar>
inline constexpr bool kIsComplex = Eigen::NumTraits<Scalar>::IsComplex != 0;

/// The type that models of `Scalar` data are held in: double or Complex.
template <class Scalar>
using Wide = std::conditional_t<kIsComplex<Scalar>, Complex, double>;

/// The types that samples can have.
template <class Scalar>
concept SampleScalar = std::same_as<Scalar, float> || std::same_as<Scalar, double> ||
                       std::same_as<Scalar, std::complex<float>> || std::same_as<Scalar, Complex>;

}  // namespace unbraid
