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

/// Python hands over every matrix as complex. Real data takes only one with no imaginary part.
template <class Scalar>
Matrix<Scalar> to_unmixing(const Matrix<Complex>& unmixing) {
  if constexpr (kIsComplex<Scalar>) {
    return unmixing;
  } else {
    if (!unmixing.imag().isZero(0)) {
      throw std::invalid_argument("the unmixing matrix is complex, but the data is real");
    }
    return unmixing.real();
  }
}

/// None, or an object of `unbraid.constraints`.
Constraint to_constraint(nb::handle entry);

}  // namespace unbraid::binding
