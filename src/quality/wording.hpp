// Pieces of sentences about components.
#pragma once

#include <span>
#include <string>
#include <unbraid/types.hpp>

namespace unbraid {

/// "Component 3", or "Components 0, 2 and 5-9". `components` ascend.
std::string name_components(std::span<const Index> components);

/// A table of one figure a component, wrapped to the width of a terminal.
std::string tabulate_components(const Eigen::VectorXd& figures, int decimals);

}  // namespace unbraid
