// Discrete Fourier transforms of many signals of one length.
#pragma once

#include <cstdint>
#include <unbraid/types.hpp>
#include <vector>

#include "kernels/dispatch.hpp"

namespace unbraid {

/// Works on `length` points of kWidth floats, starting on a 64-byte boundary. A point holds one
/// sample of kWidth real signals, or of kStrip complex ones: real parts first.
class FourierBatch {
 public:
  static constexpr Index kWidth = 2 * kernels::kStrip;
  /// One frequency of kStrip signals.
  struct Bin {
    Eigen::Array<float, kernels::kStrip, 1> re;
    Eigen::Array<float, kernels::kStrip, 1> im;
  };

  /// `length` is a power of two.
  explicit FourierBatch(Index length);

  [[nodiscard]] Index length() const { return std::ssize(places_); }
  void transform(float* points) const;
  /// The point at which `transform` leaves each frequency.
  [[nodiscard]] const std::uint32_t* places() const { return places_.data(); }

  /// After `transform`: frequency k of the complex signals.
  [[nodiscard, gnu::always_inline]] Bin bin(const float* points, Index k) const {
    using Part = Eigen::Map<const decltype(Bin::re)>;
    const float* point = points + places_[k & (length() - 1)] * kWidth;
    return {Part(point), Part(point + kernels::kStrip)};
  }

  /// After `transform`: frequency k of the first and of the last kStrip real signals.
  [[nodiscard, gnu::always_inline]] std::pair<Bin, Bin> real_bins(const float* points,
                                                                  Index k) const {
    const Bin up = bin(points, k);
    const Bin down = bin(points, -k);
    return {{0.5F * (up.re + down.re), 0.5F * (up.im - down.im)},
            {0.5F * (up.im + down.im), 0.5F * (down.re - up.re)}};
  }

 private:
  std::vector<std::complex<float>> twiddles_;
  std::vector<std::uint32_t> places_;
};

}  // namespace unbraid
