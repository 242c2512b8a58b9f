// Uniform linear sensor arrays.
#pragma once

#include <unbraid/types.hpp>

namespace unbraid {

/// Element k leads element 0 by 2π · spacing · k · sin θ, with θ from broadside.
struct LinearArray {
  Index n_sensors = 0;
  /// In wavelengths.
  double spacing = 0.5;
};

}  // namespace unbraid
