// Python values as C++ ones, refused by name where the type is wrong.
#pragma once

#include <unbraid/constraints.hpp>

#include "binding.hpp"

namespace unbraid::binding {

[[noreturn]] inline void refuse(std::string_view name, nb::handle value, std::string_view rule) {
  throw std::invalid_argument(std::string(name) + " is " + nb::repr(value).c_str() +
                              ", but must be " + std::string(rule));
}

template <class Value>
Value convert(std::string_view name, nb::handle value, std::string_view rule) {
  Value result{};
  const bool fractional = std::is_integral_v<Value> && nb::hasattr(value, "__float__") &&
                          !nb::hasattr(value, "__index__");
  if (fractional || !nb::try_cast(value, result)) refuse(name, value, rule);
  return result;
}

/// None, or an object of `unbraid.constraints`.
Constraint to_constraint(nb::handle entry);

}  // namespace unbraid::binding
