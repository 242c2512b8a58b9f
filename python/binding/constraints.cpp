// `unbraid.constraints` and `unbraid.LinearArray` as their C++ counterparts.
#include "arguments.hpp"

namespace unbraid::binding {
namespace {

template <class Value>
Value field(nb::handle owner, const char* name) {
  return convert<Value>(name, owner.attr(name),
                        std::is_integral_v<Value> ? "an integer" : "a number");
}

void set_if_given(double& threshold, nb::handle owner, const char* name) {
  if (!owner.attr(name).is_none()) threshold = field<double>(owner, name);
}

LinearArray to_array(nb::handle array) {
  if (!nb::hasattr(array, "n_sensors")) refuse("array", array, "a LinearArray");
  return {field<Index>(array, "n_sensors"), field<double>(array, "spacing")};
}

}  // namespace

Constraint to_constraint(nb::handle entry) {
  if (entry.is_none()) return {};
  const auto module = nb::module_::import_("unbraid.constraints");
  const auto is = [&](const char* kind) { return nb::isinstance(entry, module.attr(kind)); };
  const auto matrix = [&](const char* name) {
    return module.attr("_as_matrix")(name, entry.attr(name));
  };
  const auto copy = [&](const char* name) {
    return nb::cast<Matrix<Complex>>(matrix(name).attr("astype")("complex128"));
  };

  if (is("Mixing")) return Mixing(copy("F"));
  if (is("Source")) return Source(to_block(matrix("G")));
  if (is("Pattern")) {
    Pattern pattern(copy("v"));
    set_if_given(pattern.min_match, entry, "min_match");
    return pattern;
  }
  if (is("Sector")) {
    return Sector{to_array(entry.attr("array")), field<double>(entry, "low_deg"),
                  field<double>(entry, "high_deg")};
  }
  if (is("Reference")) {
    Reference reference(to_block(matrix("r")));
    set_if_given(reference.min_correlation, entry, "min_correlation");
    return reference;
  }
  if (!is("Band")) refuse("a constraint", entry, "None or from unbraid.constraints");
  Band band{field<double>(entry, "low_hz"), field<double>(entry, "high_hz"),
            field<double>(entry, "sample_rate")};
  set_if_given(band.min_share, entry, "min_share");
  return band;
}

void bind_array(nb::module_& m) {
  m.def("validate_array", [](nb::handle array) { to_array(array).validate(); }, "array"_a);
  m.def("ambiguity", [](nb::handle array) { return to_array(array).ambiguity(); }, "array"_a);
  m.def(
      "aliases", [](nb::handle array, double degrees) { return to_array(array).aliases(degrees); },
      "array"_a, "degrees"_a);
  m.def(
      "steering",
      [](nb::handle array, const Vector<double>& degrees) {
        const LinearArray line = to_array(array);
        Matrix<Complex> columns(line.n_sensors, degrees.size());
        for (Index k = 0; k < degrees.size(); ++k) columns.col(k) = line.steering(degrees(k));
        return columns;
      },
      "array"_a, "degrees"_a);
  m.def(
      "directions",
      [](nb::handle array, const Matrix<Complex>& mixing) {
        return to_array(array).directions(mixing);
      },
      "array"_a, "mixing"_a);
  m.def(
      "beam_pattern",
      [](nb::handle array, const Matrix<Complex>& components, const Vector<double>& degrees) {
        return to_array(array).beam_pattern(components, degrees);
      },
      "array"_a, "components"_a, "degrees"_a);
}

}  // namespace unbraid::binding
