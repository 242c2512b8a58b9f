// Constraints on a source's mixing column.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "constraints/forms.hpp"
#include "numeric/eigen_step.hpp"

namespace unbraid {
namespace {

// An estimated column is never exactly a steering vector. A sector therefore reaches this many
// beamwidths past each end, and asks for this much of the response that it has at the ends.
constexpr double kSectorMargin = 0.05;
constexpr double kSectorSlack = 0.98;

// ∫ a aᴴ over the steering vectors whose phase lead, spacing · sin θ, lies between two values. Its
// eigenvalues are near 1 for the sector's dominant subspace and near 0 for the rest, so it is a
// projector with no rank to choose. Its response aᴴ P a falls steadily across each end.
Matrix<Complex> sector_projector(Index n_sensors, double low, double high) {
  const double width = std::min(high - low, 1.0);
  Matrix<Complex> projector(n_sensors, n_sensors);
  for (Index i = 0; i < n_sensors; ++i) {
    for (Index j = 0; j < n_sensors; ++j) {
      const double x = std::numbers::pi * static_cast<double>(i - j);
      projector(i, j) =
          (i == j ? width : std::sin(x * width) / x) * std::polar(1.0, x * (low + high));
    }
  }
  return projector;
}

}  // namespace

Form form_of(const Mixing& mixing, const ConstrainedData& data) {
  const Matrix<Complex>& f = mixing.form;
  require(f.rows() == data.n_channels && f.cols() == data.n_channels, "Mixing's F is ", f.rows(),
          " x ", f.cols(), ", but must be channels x channels, ", data.n_channels, " x ",
          data.n_channels);
  require(f.allFinite(), "Mixing's F contains NaN or infinity");
  require_hermitian("Mixing's F", (f - f.adjoint()).cwiseAbs().maxCoeff(), f.cwiseAbs().maxCoeff());
  return {(f + f.adjoint()) / 2, true, "a^H F a of a unit mixing column"};
}

Form form_of(const Pattern& pattern, const ConstrainedData& data) {
  const Matrix<Complex>& v = pattern.pattern;
  require(std::min(v.rows(), v.cols()) == 1 && v.size() == data.n_channels, "Pattern's v is ",
          v.rows(), " x ", v.cols(), ", but must be a vector with an entry for each of the ",
          data.n_channels, " channels");
  require(v.allFinite(), "Pattern's v contains NaN or infinity");
  require(!v.isZero(0), "Pattern's v is zero, so nothing can resemble it");
  require_share("min_match", pattern.min_match);
  const Vector<Complex> unit = v.reshaped() / v.stableNorm();
  return {unit * unit.adjoint(), true, "match with the pattern", pattern.min_match};
}

Form form_of(const Sector& sector, const ConstrainedData& data) {
  const LinearArray& array = sector.array;
  array.validate();
  require(array.n_sensors == data.n_channels, "Sector's array has ", array.n_sensors,
          " sensors, but the data has ", data.n_channels, " channels");
  require(-90 <= sector.low_deg && sector.low_deg <= sector.high_deg && sector.high_deg <= 90,
          "the sector is ", sector.low_deg, " to ", sector.high_deg,
          " degrees, but must run upwards within -90 to 90");
  require(
      data.samples.is_complex(),
      "Sector needs complex (I/Q) data, whose phases carry the direction, but the data is real");
  const auto n = static_cast<double>(array.n_sensors);
  const auto lead = [&](double degrees) {
    return array.spacing * std::sin(degrees * std::numbers::pi / 180);
  };
  const double low = lead(sector.low_deg) - kSectorMargin / n;
  const double high = lead(sector.high_deg) + kSectorMargin / n;
  Matrix<Complex> projector = sector_projector(array.n_sensors, low, high);
  // A sector narrower than a beam has only one eigenvalue, its width in beamwidths.
  projector /= std::min((high - low) * n, 1.0);
  const Eigen::ArrayXd element = Eigen::ArrayXd::LinSpaced(array.n_sensors, 0, n - 1);
  const Vector<Complex> end = (Complex(0, 2 * std::numbers::pi * low) * element).exp();
  const double threshold = kSectorSlack * quadratic(projector, end) / n;
  return {projector, true, "match with the sector", threshold};
}

}  // namespace unbraid
