// The differential entropy of one signal.
#pragma once

#include <span>

namespace unbraid {

/// In nats, by m-spacings with m = ⌊√T / 2⌋. `values` are finite, not all equal, and are
/// overwritten.
/// `sorted` is working memory of the same size.
double spacing_entropy(std::span<float> values, std::span<float> sorted);

}  // namespace unbraid
