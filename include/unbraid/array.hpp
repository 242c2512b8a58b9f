// Uniform linear sensor arrays.
#pragma once

#include <string>
#include <unbraid/types.hpp>
#include <vector>

namespace unbraid {

/// Element k leads element 0 by 2π · spacing · k · sin θ, with θ in degrees from broadside.
struct LinearArray {
  Index n_sensors = 0;
  /// In wavelengths.
  double spacing = 0.5;

  /// Throws std::invalid_argument unless there are two sensors or more, a positive way apart.
  void validate() const;

  /// What the sensors receive from one direction; every entry has modulus 1.
  [[nodiscard]] Vector<Complex> steering(double degrees) const;

  /// For each column of `mixing` (sensors × sources), the direction whose steering vector matches
  /// it best. Of directions that the array cannot tell apart, the one nearest broadside.
  [[nodiscard]] Vector<double> directions(const Matrix<Complex>& mixing) const;

  /// Directions × rows: the power that each row of `components` (beams × sensors) passes from each
  /// direction, |row · steering|², as a share of the most that a row of its length could pass.
  [[nodiscard]] Matrix<double> beam_pattern(const Matrix<Complex>& components,
                                            const Vector<double>& degrees) const;

  /// The other directions with the same steering vector, ascending.
  [[nodiscard]] std::vector<double> aliases(double degrees) const;

  /// In words, how a spacing above half a wavelength confuses directions. Empty if it does not.
  [[nodiscard]] std::string ambiguity() const;
};

}  // namespace unbraid
