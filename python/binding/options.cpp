// Keyword arguments as Options. Only types are checked here; the library checks the values.
#include <nanobind/stl/variant.h>

#include <unbraid/options.hpp>

#include "arguments.hpp"

namespace unbraid::binding {
namespace {

ComponentCount to_component_count(nb::handle value) {
  constexpr std::string_view kRule = "None, an integer, a share of variance or 'mdl'";
  if (nb::isinstance<nb::str>(value) && nb::cast<std::string>(value) == "mdl") return Mdl{};
  if (nb::isinstance<nb::bool_>(value)) refuse("n_components", value, kRule);
  if (nb::hasattr(value, "__index__")) return convert<Index>("n_components", value, kRule);
  return VarianceShare{convert<double>("n_components", value, kRule)};
}

std::vector<Constraint> to_constraints(nb::handle entries) {
  if (!nb::isinstance<nb::list>(entries) && !nb::isinstance<nb::tuple>(entries)) {
    refuse("constraints", entries, "a list with an entry a component");
  }
  std::vector<Constraint> constraints;
  for (const nb::handle entry : entries) constraints.push_back(to_constraint(entry));
  return constraints;
}

void set_method_parameters(Options& options, nb::handle parameters) {
  if (!nb::isinstance<nb::dict>(parameters)) refuse("method_params", parameters, "a dict");
  for (const auto [key, given] : nb::borrow<nb::dict>(parameters)) {
    const auto name = convert<std::string>("a key of method_params", key, "a string");
    const nb::object value =
        nb::hasattr(given, "tolist") ? given.attr("tolist")() : nb::borrow(given);
    set_method_parameter(
        options, name,
        convert<ParameterValue>(name, value, "a bool, a number, a string or a list of those"));
  }
}

}  // namespace

Options to_options(const nb::dict& keywords) {
  Options options;
  nb::handle method_params;
  nb::handle progress = nb::none();
  for (const auto [key, value] : keywords) {
    if (value.is_none()) continue;
    const auto name = nb::cast<std::string_view>(key);
    if (name == "method") {
      options.method = parse_method(convert<std::string>(name, value, "a method's name"));
    } else if (name == "n_components") {
      options.n_components = to_component_count(value);
    } else if (name == "constraints") {
      options.constraints = to_constraints(value);
    } else if (name == "max_iter") {
      options.max_iter = convert<int>(name, value, "an integer below 2**31");
    } else if (name == "tol") {
      options.tol = convert<double>(name, value, "a number");
    } else if (name == "method_params") {
      method_params = value;
    } else if (name == "n_threads") {
      options.n_threads = convert<int>(name, value, "an integer");
    } else if (name == "random_state") {
      options.random_state = convert<std::uint64_t>(name, value, "an integer from 0 to 2**64 - 1");
    } else if (name == "initial_components") {
      options.initial_components = convert<Matrix<Complex>>(name, value, "a matrix");
    } else if (name == "sample_weight") {
      options.sample_weight = convert<Eigen::VectorXd>(name, value, "a vector of numbers");
    } else if (name == "breaks") {
      options.breaks = convert<std::vector<Index>>(name, value, "a list of sample numbers");
    } else if (name == "whiten") {
      options.whiten = convert<bool>(name, value, "True or False");
    } else if (name == "progress") {
      if (PyCallable_Check(value.ptr()) == 0) refuse(name, value, "a function");
      progress = value;
    } else {
      throw std::invalid_argument("there is no option named " + std::string(name));
    }
  }
  if (method_params.is_valid()) set_method_parameters(options, method_params);
  options.progress = to_progress(progress);
  return options;
}

}  // namespace unbraid::binding
