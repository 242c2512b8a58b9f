#include "quality/wording.hpp"

#include <format>
#include <vector>

namespace unbraid {

std::string name_components(std::span<const Index> components) {
  std::vector<std::string> items;
  for (std::size_t first = 0; first < components.size();) {
    std::size_t last = first;
    while (last + 1 < components.size() && components[last + 1] == components[last] + 1) ++last;
    if (last < first + 3) last = first;
    items.push_back(std::to_string(components[first]));
    if (last > first) items.back() += "-" + std::to_string(components[last]);
    first = last + 1;
  }
  std::string text = components.size() == 1 ? "Component " : "Components ";
  for (std::size_t k = 0; k < items.size(); ++k) {
    if (k > 0) text += k + 1 == items.size() ? " and " : ", ";
    text += items[k];
  }
  return text;
}

std::string tabulate_components(const Eigen::VectorXd& figures, int decimals) {
  constexpr Index kColumns = 6;
  std::string text;
  for (Index k = 0; k < figures.size(); ++k) {
    text += std::format("{}{:5}:{:6.{}f}", k % kColumns == 0 ? "\n" : "", k, figures(k), decimals);
  }
  return text;
}

}  // namespace unbraid
