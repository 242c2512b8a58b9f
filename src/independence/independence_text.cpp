// The test's names and its result in plain words.
#include <algorithm>
#include <iomanip>
#include <sstream>
#include <unbraid/independence.hpp>

#include "numeric/require.hpp"

namespace unbraid {
namespace {

constexpr double kLevel = 0.05;
constexpr Index kPairsListed = 10;

std::vector<std::pair<Index, Index>> dependent_pairs(const IndependenceTest& test) {
  std::vector<std::pair<Index, Index>> pairs;
  for (Index i = 0; i < test.pairwise_p.rows(); ++i) {
    for (Index j = i + 1; j < test.pairwise_p.cols(); ++j) {
      if (test.pairwise_p(i, j) < kLevel) pairs.emplace_back(i, j);
    }
  }
  std::ranges::stable_sort(pairs, std::greater{}, [&](const auto& pair) {
    return test.pairwise_strength(pair.first, pair.second);
  });
  return pairs;
}

}  // namespace

IndependenceOptions::Level parse_level(std::string_view name) {
  require(name == "robust" || name == "plain", "level is \"", name,
          R"(", but must be "robust" or "plain")");
  return name == "robust" ? IndependenceOptions::Level::robust : IndependenceOptions::Level::plain;
}

std::string to_string(const IndependenceTest& test) {
  std::ostringstream text;
  text << (test.p_value < kLevel ? "The signals are dependent" : "No sign of dependence")
       << ": p = " << std::setprecision(2) << test.p_value << " (statistic " << std::fixed
       << std::setprecision(1) << test.statistic << ", " << test.dof << " degrees of freedom, "
       << test.n_samples << " samples).";
  const auto pairs = dependent_pairs(test);
  if (pairs.empty()) return text.str();
  text << "\nDependent pairs, strongest first (strength runs from 0 to 1; under 0.1 is slight):";
  for (Index k = 0; k < std::min(kPairsListed, std::ssize(pairs)); ++k) {
    const auto [i, j] = pairs[k];
    text << "\n  " << i << " and " << j << ": strength " << std::fixed << std::setprecision(2)
         << test.pairwise_strength(i, j) << ", p = " << std::defaultfloat << test.pairwise_p(i, j);
  }
  if (std::ssize(pairs) > kPairsListed) {
    text << "\n  and " << std::ssize(pairs) - kPairsListed << " more";
  }
  return text.str();
}

}  // namespace unbraid
