#include "independence/power_divergence.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

namespace unbraid {
namespace {

// x^(2/3) = x · x^(−1/3) for x > 0, by Newton's steps from a guess made on the exponent's bits.
// They need no division, and unlike those of std::cbrt they overlap from cell to cell.
double two_thirds_power(double x) {
  constexpr std::uint64_t kGuessBias = 0x553EF0FF00000000;
  auto root = std::bit_cast<double>(kGuessBias - std::bit_cast<std::uint64_t>(x) / 3);
  const double third = x * (1.0 / 3.0);
  // The relative error goes 3e-2, 2e-3, 1e-5, 3e-10, 2e-19.
  for (int step = 0; step < 4; ++step) root *= 4.0 / 3.0 - (third * root) * (root * root);
  return x * root;
}

// Σ term(O, E) over the cells that are neither impossible nor empty.
template <class Term>
double sum_cells(std::span<const double> observed, std::span<const double> expected, Term term) {
  double sum = 0;
  for (std::size_t cell = 0; cell < observed.size(); ++cell) {
    if (observed[cell] > 0 && expected[cell] > 0) sum += term(observed[cell], expected[cell]);
  }
  return sum;
}

bool has_empty_cell(std::span<const double> observed, std::span<const double> expected) {
  for (std::size_t cell = 0; cell < observed.size(); ++cell) {
    if (observed[cell] <= 0 && expected[cell] > 0) return true;
  }
  return false;
}

}  // namespace

double power_divergence(std::span<const double> observed, std::span<const double> expected,
                        double lambda) {
  const auto sum = [&](auto term) { return sum_cells(observed, expected, term); };
  if (lambda <= -1 && has_empty_cell(observed, expected)) {
    return std::numeric_limits<double>::infinity();
  }
  if (lambda == 0) return 2 * sum([](double o, double e) { return o * std::log(o / e); });
  if (lambda == -1) return 2 * sum([](double o, double e) { return e * std::log(e / o); });

  const double factor = 2 / (lambda * (lambda + 1));
  if (lambda == 1) return factor * sum([](double o, double e) { return o * (o / e - 1); });
  if (lambda == 2.0 / 3.0) {
    return factor * sum([](double o, double e) { return o * (two_thirds_power(o / e) - 1); });
  }
  return factor * sum([=](double o, double e) { return o * std::expm1(lambda * std::log(o / e)); });
}

}  // namespace unbraid
