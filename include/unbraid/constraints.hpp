// What is known of a wanted source. Each constraint is quadratic in its mixing column a or in its
// samples s. Vectors and matrices may be any Eigen type, real or complex, and are copied.
#pragma once

#include <unbraid/array.hpp>
#include <unbraid/sample_source.hpp>
#include <unbraid/types.hpp>
#include <utility>
#include <variant>

namespace unbraid {

/// Any source.
struct Unconstrained {};

/// aᴴ F a ≤ 0, for a Hermitian F of channels × channels.
struct Mixing {
  template <class Derived>
  explicit Mixing(const Eigen::MatrixBase<Derived>& f) : form(f.template cast<Complex>()) {}

  Matrix<Complex> form;
};

/// s G sᴴ ≤ 0, for a Hermitian G of samples × samples. For short recordings only.
struct Source {
  template <class Derived>
  explicit Source(const Eigen::MatrixBase<Derived>& g)
      : form(SampleBlock::owning(Matrix<typename Derived::Scalar>(g))) {}
  /// Refers to G without a copy.
  explicit Source(SampleBlock g) : form(std::move(g)) {}

  SampleBlock form;
};

/// The mixing column resembles v, such as a scalp map: |vᴴa|² ≥ min_match · ‖v‖² ‖a‖².
struct Pattern {
  static constexpr double kDefaultMatch = 0.9;

  template <class Derived>
  explicit Pattern(const Eigen::MatrixBase<Derived>& v, double match = kDefaultMatch)
      : pattern(v.template cast<Complex>()), min_match(match) {}

  /// One row or one column, with an entry a channel.
  Matrix<Complex> pattern;
  double min_match;
};

/// The source reaches `array` from between two directions. For complex data.
struct Sector {
  LinearArray array;
  double low_deg = -90;
  double high_deg = 90;
};

/// The source's correlation with a signal is at least `min_correlation` in size.
struct Reference {
  static constexpr double kDefaultCorrelation = 0.5;

  template <class Derived>
  explicit Reference(const Eigen::MatrixBase<Derived>& r, double correlation = kDefaultCorrelation)
      : Reference(SampleBlock::owning(Matrix<typename Derived::Scalar>(r)), correlation) {}
  /// Refers to the signal without a copy.
  explicit Reference(SampleBlock r, double correlation = kDefaultCorrelation)
      : signal(std::move(r)), min_correlation(correlation) {}

  /// One row or one column, with an entry a sample.
  SampleBlock signal;
  double min_correlation;
};

/// At least `min_share` of the source's power lies between two frequencies. With complex data they
/// are signed, from −sample_rate / 2 to sample_rate / 2.
struct Band {
  double low_hz = 0;
  double high_hz = 0;
  double sample_rate = 0;
  double min_share = 0.5;
};

using Constraint = std::variant<Unconstrained, Mixing, Source, Pattern, Sector, Reference, Band>;

}  // namespace unbraid
