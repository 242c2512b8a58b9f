// Each kind of constraint, checked against the data and turned into a Hermitian matrix.
#pragma once

#include <optional>
#include <string_view>
#include <unbraid/constraints.hpp>

#include "numeric/require.hpp"
#include "passes/samples.hpp"

namespace unbraid {

/// With a threshold, vᴴ M v ≥ threshold · ‖v‖²; without, vᴴ M v ≤ 0.
struct Form {
  Matrix<Complex> matrix;
  /// Whether v is the mixing column, and not the direction u of the source uᴴ z.
  bool on_mixing = false;
  /// What a message calls vᴴ M v / ‖v‖², or its root if `is_squared`.
  std::string_view measure;
  std::optional<double> threshold = {};
  bool is_squared = false;
};

struct ConstrainedData {
  /// White.
  const Samples& samples;
  Index n_channels;
};

Form form_of(const Mixing& mixing, const ConstrainedData& data);
Form form_of(const Pattern& pattern, const ConstrainedData& data);
Form form_of(const Sector& sector, const ConstrainedData& data);

Form form_of(const Source& source, const ConstrainedData& data);
Form form_of(const Reference& reference, const ConstrainedData& data);
Form form_of(const Band& band, const ConstrainedData& data);

/// Refuses a G that is not `n_samples` square.
void require_shape(const Source& source, Index n_samples);

/// The reference's signal as one column. Refuses any but a vector of `n_samples`.
SampleBlock signal_column(const Reference& reference, Index n_samples);

inline void require_share(std::string_view name, double value) {
  require(value >= 0 && value <= 1, name, " is ", value, ", but must be from 0 to 1");
}

/// `asymmetry` is the largest entry of M − Mᴴ, and `largest` that of M.
inline void require_hermitian(std::string_view name, double asymmetry, double largest) {
  constexpr double kFloatRounding = 1e-5;
  require(asymmetry <= kFloatRounding * largest, name,
          " must be Hermitian, but differs from its conjugate transpose by up to ", asymmetry);
}

}  // namespace unbraid
