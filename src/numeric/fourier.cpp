#include "numeric/fourier.hpp"

#include <numbers>

#include "kernels/fourier.hpp"

namespace unbraid {

FourierBatch::FourierBatch(Index length) : twiddles_(length / 2), places_(length) {
  // In double, the recurrence drifts far less than float rounds.
  const Complex step = std::polar(1.0, -2 * std::numbers::pi / static_cast<double>(length));
  Complex twiddle = 1;
  for (auto& entry : twiddles_) {
    entry = static_cast<std::complex<float>>(twiddle);
    twiddle *= step;
  }
  for (Index k = 1; k < length; ++k) {
    places_[k] = places_[k / 2] / 2 + static_cast<std::uint32_t>((k % 2) * (length / 2));
  }
}

void FourierBatch::transform(float* points) const {
  kernels::active<kernels::FourierKernels>().transform(
      points, length(), reinterpret_cast<const float*>(twiddles_.data()));
}

}  // namespace unbraid
