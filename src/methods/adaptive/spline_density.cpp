// G is a quadratic spline, so ψ is piecewise linear. It is fitted by Poisson regression on the
// counts, with a penalty on each bend of ψ: no bends at all is a Gaussian. The penalty's weights
// are estimated along with it (Fellner and Schall's update, pooled over neighbouring knots), so
// that ψ is sharp at an edge or a cusp and smooth elsewhere.
#include "methods/adaptive/spline_density.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "methods/adaptive/knots.hpp"
#include "numeric/band_matrix.hpp"

namespace unbraid {
namespace {

using kernels::kBins;
using Stencil = BandMatrix::Stencil;

constexpr int kCellsPerSegment = 3;
constexpr int kRounds = 5;
// Keeps G finite where there are no samples.
constexpr double kPseudoCount = 0.03;
constexpr double kFirstWeight = 3;
constexpr double kLeastWeight = 0.05;
constexpr double kGreatestWeight = 1e7;

/// Neighbouring bins taken together. G there is basis · coefficients[first...].
struct Cell {
  int first;
  Stencil basis;
  double count, size;
};

double dot(const Stencil& stencil, const std::vector<double>& x, int first) {
  return std::inner_product(stencil.begin(), stencil.end(), x.begin() + first, 0.0);
}

/// Raises the counts around any spike or cliff to a steep skirt, and a low and wide one. A spline
/// would ring at a sheer drop, and samples that miss the spike would feel no pull towards it.
std::vector<double> with_skirts(std::span<const double> counts) {
  std::vector<double> raised(counts.begin(), counts.end());
  const auto sweep = [&](int first, int direction) {
    double steep = 0;
    double wide = 0;
    for (int bin = first; 0 <= bin && bin < kBins; bin += direction) {
      if (counts[bin] == 0 && steep + wide < 0.01) continue;
      steep = std::max(steep * 0.15, counts[bin] > 8 ? counts[bin] : 0);
      wide = std::max(wide * 0.9, 0.001 * counts[bin]);
      raised[bin] = std::max({raised[bin], steep, wide});
    }
  };
  sweep(0, 1);
  sweep(kBins - 1, -1);
  return raised;
}

/// The B-spline of G on given knots: ψ at knot k is (c[k + 1] − c[k]) / span[k].
class SplineFit {
 public:
  SplineFit(const BinGrid& grid, const std::vector<int>& knots, const std::vector<double>& below)
      : n_knots_(static_cast<int>(knots.size())),
        span_(n_knots_, 0.0),
        coefficients_(n_knots_ + 1 + BandMatrix::kWidth, 0.0),
        system_(n_knots_ + 1) {
    std::vector<double> widths(n_knots_ - 1);
    for (int s = 0; s + 1 < n_knots_; ++s) {
      widths[s] = grid.edge(knots[s + 1]) - grid.edge(knots[s]);
      span_[s] += widths[s] / 2;
      span_[s + 1] += widths[s] / 2;
    }
    for (int s = 0; s + 1 < n_knots_; ++s) add_cells(grid, s, knots[s], knots[s + 1], below);
    // The change of ψ′ at knot k, times span², which has no unit.
    for (int k = 1; k + 1 < n_knots_; ++k) {
      const double before = span_[k] * span_[k] / widths[k - 1];
      const double after = span_[k] * span_[k] / widths[k];
      const double left = before / span_[k - 1];
      const double middle = (before + after) / span_[k];
      const double right = after / span_[k + 1];
      bends_.push_back({-left, left + middle, -middle - right, right});
    }
    weights_.assign(bends_.size(), kFirstWeight);
  }

  /// One step of Newton's method; the first starts from the counts themselves.
  void newton_step(bool first_step) {
    system_.set_zero();
    std::vector<double> right(coefficients_.size(), 0.0);
    for (const Cell& cell : cells_) {
      const double count = cell.count + kPseudoCount;
      const double g =
          first_step ? std::log(cell.size / count) : dot(cell.basis, coefficients_, cell.first);
      const double expected = first_step ? count : cell.size * std::exp(std::min(-g, 50.0));
      // Plain Newton overshoots without bound where far too few samples are expected.
      const double weight = std::max(expected, (expected + count) / 2);
      system_.add(cell.first, cell.basis, weight);
      for (int a = 0; a < 3; ++a) {
        right[cell.first + a] += cell.basis[a] * (weight * g + expected - count);
      }
    }
    for (int k = 0; k < std::ssize(bends_); ++k) system_.add(k, bends_[k], weights_[k]);
    system_.solve_and_invert(right);
    coefficients_ = std::move(right);
  }

  /// Sets each weight to (degrees of freedom used) / (squared bend) in its neighbourhood.
  void update_weights() {
    const auto n = static_cast<int>(bends_.size());
    std::vector<double> freedom(n);
    std::vector<double> squares(n);
    freedom_ = 3;
    for (int k = 0; k < n; ++k) {
      freedom[k] = std::max(1 - weights_[k] * system_.quadratic(k, bends_[k]), 1e-9);
      const double bend = dot(bends_[k], coefficients_, k);
      squares[k] = bend * bend;
      freedom_ += freedom[k];
    }
    pool(freedom);
    pool(squares);
    for (int k = 0; k < n; ++k) {
      weights_[k] = std::clamp(freedom[k] / (squares[k] + 1e-30), kLeastWeight, kGreatestWeight);
    }
  }

  [[nodiscard]] std::vector<double> scores() const {
    std::vector<double> values(n_knots_);
    for (int k = 0; k < n_knots_; ++k) {
      values[k] = (coefficients_[k + 1] - coefficients_[k]) / span_[k];
    }
    return values;
  }

  [[nodiscard]] double entropy(double total) const {
    double loss = freedom_;
    double mass = 0;
    for (const Cell& cell : cells_) {
      const double g = dot(cell.basis, coefficients_, cell.first);
      loss += cell.count * g;
      mass += cell.size * std::exp(-g);
    }
    return loss / total + std::log(mass);
  }

 private:
  void add_cells(const BinGrid& grid, int segment, int begin, int end,
                 const std::vector<double>& below) {
    const double start = grid.edge(begin);
    const double width = grid.edge(end) - start;
    const int parts = std::min(kCellsPerSegment, end - begin);
    for (int part = 0; part < parts; ++part) {
      const int from = begin + (end - begin) * part / parts;
      const int to = begin + (end - begin) * (part + 1) / parts;
      const double low = grid.radial ? std::max(grid.edge(from), 0.0) : grid.edge(from);
      const double high = std::max(grid.edge(to), low + 1e-3 * width);
      const double u = ((low + high) / 2 - start) / width;
      const double left = width * (1 - u) * (1 - u) / (2 * span_[segment]);
      const double right = width * u * u / (2 * span_[segment + 1]);
      cells_.push_back({segment,
                        {left, 1 - left - right, right, 0},
                        below[to] - below[from],
                        (high - low) * (grid.radial ? std::numbers::pi * (high + low) : 1)});
    }
  }

  /// Each entry plus its neighbours, with weights that fall geometrically.
  static void pool(std::vector<double>& values) {
    constexpr double kDecay = 0.4;
    for (std::size_t k = 1; k < values.size(); ++k) values[k] += kDecay * values[k - 1];
    for (std::size_t k = values.size(); k-- > 1;) values[k - 1] += kDecay * values[k];
  }

  int n_knots_;
  std::vector<double> span_;
  std::vector<Cell> cells_;
  std::vector<Stencil> bends_;
  std::vector<double> weights_;
  std::vector<double> coefficients_;
  BandMatrix system_;
  double freedom_ = 0;
};

}  // namespace

std::vector<double> cumulative(std::span<const double> counts) {
  std::vector<double> below(kBins + 1, 0.0);
  std::partial_sum(counts.begin(), counts.end(), below.begin() + 1);
  return below;
}

FittedDensity fit_density(const BinGrid& grid, std::span<const double> counts) {
  std::vector<double> raised = with_skirts(counts);
  // A skirt that reached past a radius of 0 would be a spike there.
  for (int bin = 0; grid.radial && grid.edge(bin) < 0; ++bin) raised[bin] = counts[bin];
  const std::vector<double> below = cumulative(raised);
  std::vector<int> knots = place_knots(grid, below);
  SplineFit fit(grid, knots, below);

  for (int round = 0; round < kRounds; ++round) {
    fit.newton_step(round == 0);
    fit.update_weights();
  }
  fit.newton_step(false);

  // Beyond the knots G must keep rising, or scaling a source up would lower the loss forever.
  std::vector<double> values = fit.scores();
  const double least_slope = 4 / (grid.edge(knots.back()) - grid.edge(knots.front()));
  if (!grid.radial) values.front() = std::min(values.front(), -least_slope);
  values.back() = std::max(values.back(), least_slope);
  const auto quantile = [&](double share) {
    const auto above = std::ranges::upper_bound(below, share * below.back());
    return grid.edge(static_cast<int>(above - below.begin()) - 1);
  };
  return {{.shape = ScoreShape::table,
           .grid = grid,
           .knots = std::move(knots),
           .values = std::move(values)},
          fit.entropy(below.back()),
          quantile(1.0 / 16),
          quantile(15.0 / 16)};
}

}  // namespace unbraid
