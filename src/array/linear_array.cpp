#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>
#include <unbraid/array.hpp>

#include "numeric/require.hpp"

namespace unbraid {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;
// Enough scan points that the highest lobe is not missed between two of them.
constexpr double kPointsPerBeamwidth = 16;
// Each shrinks the interval to two thirds; these reach the precision that a peak has in double.
constexpr int kRefinements = 45;

// `lead` is how far each element leads the one before, in cycles: spacing · sin θ.
Vector<Complex> phase_ramp(Index n_sensors, double lead) {
  Vector<Complex> ramp(n_sensors);
  for (Index k = 0; k < n_sensors; ++k) {
    ramp(k) = std::polar(1.0, 2 * std::numbers::pi * lead * static_cast<double>(k));
  }
  return ramp;
}

// |rampᴴ · column|², by Horner's rule.
double match(const Vector<Complex>& column, double lead) {
  const Complex step = std::polar(1.0, -2 * std::numbers::pi * lead);
  Complex sum = 0;
  for (const Complex entry : column.reverse()) sum = sum * step + entry;
  return std::norm(sum);
}

double best_lead(const Vector<Complex>& column, double spacing) {
  const double reach = std::min(spacing, 0.5);
  const auto points =
      static_cast<int>(std::ceil(kPointsPerBeamwidth * reach * static_cast<double>(column.size())));
  const double step = reach / points;
  double best = 0;
  double best_match = -1;
  for (int point = -points; point <= points; ++point) {
    const double value = match(column, point * step);
    if (value <= best_match) continue;
    best_match = value;
    best = point * step;
  }
  double low = std::max(best - step, -spacing);
  double high = std::min(best + step, spacing);
  // From half a wavelength on, the scan's two ends meet, and a peak may lie on either side.
  if (spacing >= 0.5) low = best - step, high = best + step;
  for (int refinement = 0; refinement < kRefinements; ++refinement) {
    const double third = (high - low) / 3;
    if (match(column, low + third) < match(column, high - third)) {
      low += third;
    } else {
      high -= third;
    }
  }
  return std::remainder((low + high) / 2, 1.0);
}

double to_degrees(double sine) {
  return std::asin(std::clamp(sine, -1.0, 1.0)) / kRadiansPerDegree;
}

double to_sine(double degrees) {
  require(std::abs(degrees) <= 90, "a direction is ", degrees,
          ", but must be from -90 to 90 degrees");
  return std::sin(degrees * kRadiansPerDegree);
}

}  // namespace

void LinearArray::validate() const {
  require(n_sensors >= 2, "n_sensors is ", n_sensors, ", but an array needs at least 2");
  constexpr double kWidest = 1e4;
  require(spacing > 0 && spacing <= kWidest, "spacing is ", spacing,
          ", but must be above 0 and at most ", kWidest, " wavelengths");
}

Vector<Complex> LinearArray::steering(double degrees) const {
  validate();
  return phase_ramp(n_sensors, spacing * to_sine(degrees));
}

Vector<double> LinearArray::directions(const Matrix<Complex>& mixing) const {
  validate();
  require(mixing.rows() == n_sensors, "mixing has ", mixing.rows(),
          " rows, but needs one for each of the ", n_sensors, " sensors");
  require(mixing.allFinite(), "mixing contains NaN or infinity");
  Vector<double> degrees(mixing.cols());
  for (Index k = 0; k < mixing.cols(); ++k) {
    const double largest = mixing.col(k).cwiseAbs().maxCoeff();
    require(largest > 0, "column ", k, " of mixing is zero, so it has no direction");
    degrees(k) = to_degrees(best_lead(mixing.col(k) * (1 / largest), spacing) / spacing);
  }
  return degrees;
}

Matrix<double> LinearArray::beam_pattern(const Matrix<Complex>& components,
                                         const Vector<double>& degrees) const {
  validate();
  require(components.cols() == n_sensors, "components has ", components.cols(),
          " columns, but needs one for each of the ", n_sensors, " sensors");
  require(components.allFinite(), "components contains NaN or infinity");
  Matrix<double> power(degrees.size(), components.rows());
  for (Index k = 0; k < components.rows(); ++k) {
    const Vector<Complex> beam = components.row(k).adjoint().stableNormalized();
    for (Index d = 0; d < degrees.size(); ++d) {
      power(d, k) = match(beam, spacing * to_sine(degrees(d))) / static_cast<double>(n_sensors);
    }
  }
  return power;
}

std::vector<double> LinearArray::aliases(double degrees) const {
  validate();
  const double lead = spacing * to_sine(degrees);
  std::vector<double> others;
  for (auto cycles = static_cast<int>(std::ceil(-spacing - lead)); lead + cycles <= spacing;
       ++cycles) {
    if (cycles != 0) others.push_back(to_degrees((lead + cycles) / spacing));
  }
  return others;
}

std::string LinearArray::ambiguity() const {
  validate();
  if (spacing <= 0.5) return {};
  return std::format(
      "a spacing of {:.3g} wavelengths, more than half of one, makes directions ambiguous: a "
      "source "
      "more than {:.3g} degrees from broadside looks like one within that angle",
      spacing, to_degrees(0.5 / spacing));
}

}  // namespace unbraid
