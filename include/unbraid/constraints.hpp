// What is known of a wanted source.
#pragma once

#include <unbraid/array.hpp>
#include <unbraid/types.hpp>
#include <variant>

namespace unbraid {

/// Any source.
struct Unconstrained {};

using Constraint = std::variant<Unconstrained>;

}  // namespace unbraid
