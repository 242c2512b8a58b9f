#include "whitening/blocks.hpp"

#include <algorithm>
#include <cmath>

#include "numeric/require.hpp"
#include "passes/abridged.hpp"
#include "passes/blocks.hpp"

namespace unbraid {
namespace {

// Calls visit(sample, channel, part, value) in that order.
template <class Visit>
void for_each_value(const SampleBlock& block, Visit visit) {
  const Index parts = parts_of(block.type);
  const auto walk = [&](const auto* data) {
    for (Index t = 0; t < block.n_samples; ++t) {
      for (Index c = 0; c < block.n_channels; ++c) {
        const auto* value = data + parts * (t * block.sample_stride + c * block.channel_stride);
        for (Index part = 0; part < parts; ++part) visit(t, c, part, value[part]);
      }
    }
  };
  if (!holds_doubles(block.type)) {
    walk(static_cast<const float*>(block.data));
  } else {
    walk(static_cast<const double*>(block.data));
  }
}

}  // namespace

Eigen::MatrixXd real_columns(const SampleBlock& block) {
  const Index parts = parts_of(block.type);
  Eigen::MatrixXd columns(block.n_samples, parts * block.n_channels);
  for_each_value(block, [&](Index t, Index channel, Index part, double value) {
    columns(t, parts * channel + part) = value;
  });
  return columns;
}

void require_finite(const SampleStream& x, std::string_view column) {
  const Index step = read_length(x);
  for (Index first = 0; first < x.n_samples(); first += step) {
    const SampleBlock block = checked_read(x, first, std::min(step, x.n_samples() - first));
    for_each_value(block, [&](Index t, Index channel, Index, double value) {
      if (std::isfinite(value)) return;
      refuse("the data contains ", std::isnan(value) ? "NaN" : "infinity", ", first at sample ",
             original_sample(x, first + t), ", ", column, " ", channel,
             " (counting from 0); remove or fill in such values");
    });
  }
}

}  // namespace unbraid
