#include "passes/sums/signal_filter.hpp"

#include "kernels/filters.hpp"

namespace unbraid {

SignalFilter::SignalFilter(const Eigen::VectorXcd& taps) : taps_(taps.size(), 3) {
  taps_.col(0) = taps.real().cast<float>();
  taps_.col(1) = taps.imag().cast<float>();
  taps_.col(2) = -taps_.col(1);
}

void SignalFilter::run(Index direction, kernels::Rows<const float> in, Index begin, Index end,
                       kernels::Rows<float> out) const {
  const auto& filters = kernels::active<kernels::FilterKernels>();
  const auto taps = [&](Index column) {
    return kernels::Taps{taps_.col(column).data(), n_taps(), direction};
  };
  for (Index part = 0; part < in.count; ++part) {
    float* result = out.data + part * out.stride + begin;
    filters.filter(taps(0), in.data + part * in.stride + begin, end - begin, result);
    if (in.count == 1) break;
    const bool negated = (part == 0) == (direction == 1);
    filters.add_filtered(taps(negated ? 2 : 1), in.data + (1 - part) * in.stride + begin,
                         end - begin, result);
  }
}

}  // namespace unbraid
