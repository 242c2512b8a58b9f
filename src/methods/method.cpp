// The table of methods. A new method is a function and a line here.
#include "methods/method.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "methods/adaptive/adaptive.hpp"
#include "methods/fastica.hpp"
#include "methods/infomax.hpp"
#include "methods/jade.hpp"
#include "methods/jade_ae.hpp"
#include "methods/nlexp.hpp"
#include "methods/sobi.hpp"
#include "methods/temporal/temporal.hpp"
#include "methods/unified/unified.hpp"
#include "numeric/require.hpp"

namespace unbraid {
namespace {

struct Entry {
  Method method;
  std::string_view name;
  /// What it takes a source to be, unless its solution says.
  std::string_view source_model;
  Solution<double> (*real)(const Problem<double>&);
  /// Null where the method has no complex form.
  Solution<Complex> (*complex)(const Problem<Complex>&);
};

constexpr Entry kMethods[] = {
    {Method::automatic, "auto", "", nullptr, nullptr},
    {Method::unified, "unified", "density", unified<double>, unified<Complex>},
    {Method::adaptive, "adaptive", "density", adaptive<double>, adaptive<Complex>},
    {Method::nlexp, "nlexp", "expansions", nlexp, nullptr},
    {Method::fastica, "fastica", "fixed density", fastica<double>, fastica<Complex>},
    {Method::infomax, "infomax", "fixed density", infomax, nullptr},

    {Method::jade, "jade", "cumulants", jade<double>, jade<Complex>},
    {Method::jade_ae, "jade-ae", "cumulants", jade_ae<double>, jade_ae<Complex>},

    {Method::sobi, "sobi", "autocovariance", sobi<double>, sobi<Complex>},
    {Method::temporal, "temporal", "density", temporal<double>, temporal<Complex>},
};

const Entry& entry_of(Method method) {
  const Entry* entry = std::ranges::find(kMethods, method, &Entry::method);
  require(entry != std::end(kMethods), "method is ", static_cast<int>(method),
          ", which is no unbraid::Method");
  return *entry;
}

std::string method_names(bool complex_only) {
  std::string names;
  for (const Entry& entry : kMethods) {
    if (complex_only && entry.complex == nullptr) continue;
    names += (names.empty() ? "" : ", ") + std::string(entry.name);
  }
  return names;
}

}  // namespace

std::string_view to_string(Method method) { return entry_of(method).name; }

Method parse_method(std::string_view name) {
  const Entry* entry = std::ranges::find(kMethods, name, &Entry::name);
  require(entry != std::end(kMethods), "method is '", name, "'; it must be one of ",
          method_names(false));
  return entry->method;
}

Method chosen_method(const Options& options) {
  if (options.method != Method::automatic) return options.method;
  return options.constraints.empty() ? Method::unified : Method::jade_ae;
}

std::string_view to_string(StopReason reason) {
  constexpr std::array kNames = {"tolerance", "noise_floor", "precision", "max_iter"};
  return kNames.at(static_cast<std::size_t>(reason));
}

template <class Scalar>
Solution<Scalar> run_method(Method method, const Problem<Scalar>& problem) {
  const Entry& entry = entry_of(method);
  require(entry.real != nullptr, "method '", entry.name, "' is not available");
  Solution<Scalar> solution;
  if constexpr (kIsComplex<Scalar>) {
    require(entry.complex != nullptr, "method '", entry.name,
            "' has no complex form; for complex data use one of ", method_names(true));
    solution = entry.complex(problem);
  } else {
    solution = entry.real(problem);
  }
  solution.source_models.resize(solution.unmixing.rows(), std::string(entry.source_model));
  return solution;
}

template Solution<double> run_method(Method, const Problem<double>&);
template Solution<Complex> run_method(Method, const Problem<Complex>&);

}  // namespace unbraid
