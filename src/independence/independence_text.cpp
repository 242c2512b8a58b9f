// The test's names and its result in plain words.
#include <algorithm>
#include <format>
#include <ranges>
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
  std::string text =
      std::format("{}: p = {:.2g} (statistic {:.1f}, {} degrees of freedom, {} samples).",
                  test.p_value < kLevel ? "The signals are dependent" : "No sign of dependence",
                  test.p_value, test.statistic, test.dof, test.n_samples);
  const auto pairs = dependent_pairs(test);
  if (pairs.empty()) return text;
  text += "\nDependent pairs, strongest first (strength runs from 0 to 1; under 0.1 is slight):";
  for (const auto& [i, j] : pairs | std::views::take(kPairsListed)) {
    text += std::format("\n  {} and {}: strength {:.2f}, p = {:.2g}", i, j,
                        test.pairwise_strength(i, j), test.pairwise_p(i, j));
  }
  if (std::ssize(pairs) > kPairsListed) {
    text += std::format("\n  and {} more", std::ssize(pairs) - kPairsListed);
  }
  return text;
}

}  // namespace unbraid
