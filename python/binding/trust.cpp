// The independence test, the diagnosis and stability. Each gives the fields of its Python class.
#include <unbraid/diagnosis.hpp>
#include <unbraid/stability.hpp>

#include "arguments.hpp"

namespace unbraid::binding {
namespace {

template <class Value>
nb::object copied(const Value& value) {
  return nb::cast(value, nb::rv_policy::copy);
}

nb::dict fields(const IndependenceTest& test) {
  nb::dict result;
  result["statistic"] = test.statistic;
  result["dof"] = test.dof;
  result["p_value"] = test.p_value;
  result["pairwise_p"] = copied(test.pairwise_p);
  result["pairwise_p_uncorrected"] = copied(test.pairwise_p_uncorrected);
  result["pairwise_strength"] = copied(test.pairwise_strength);
  result["n_cells"] = test.n_cells;
  result["table"] = test.table;
  result["n_samples"] = test.n_samples;
  result["_text"] = to_string(test);
  return result;
}

nb::dict fields(const Diagnosis& diagnosis) {
  nb::list findings;
  for (const auto& [kind, components, message, advice] : diagnosis.findings) {
    findings.append(nb::make_tuple(to_string(kind), components, message, advice));
  }
  nb::dict result;
  result["expected_sir_db"] = copied(diagnosis.expected_sir_db);
  result["unidentifiable"] = diagnosis.unidentifiable;
  result["independence"] = fields(diagnosis.independence);
  result["dependent_groups"] = diagnosis.dependent_groups;
  result["instantaneous"] = diagnosis.instantaneous;
  result["findings"] = findings;
  result["_text"] = to_string(diagnosis);
  return result;
}

nb::dict fields(const Stability& stability) {
  nb::dict result;
  result["repeatability"] = copied(stability.repeatability);
  result["restarts"] = copied(stability.restarts);
  result["resamples"] = copied(stability.resamples);
  result["unstable"] = stability.unstable;
  result["_text"] = to_string(stability);
  return result;
}

nb::dict test_independence(nb::handle y, const std::optional<std::string>& level,
                           std::optional<double> lambda, std::optional<int> n_cells,
                           std::optional<Index> max_samples, const nb::dict& keywords) {
  const Options shared = to_options(keywords);
  IndependenceOptions options{.n_cells = n_cells,
                              .max_samples = max_samples,
                              .n_threads = shared.n_threads,
                              .random_state = shared.random_state,
                              .progress = shared.progress};
  if (level) options.level = parse_level(*level);
  options.lambda = lambda.value_or(options.lambda);
  const auto stream = to_stream(y);
  return fields(without_gil([&] { return independence_test(*stream, options); }));
}

DiagnosisOptions to_diagnosis_options(const nb::dict& keywords) {
  const Options shared = to_options(keywords);
  return {shared.n_threads, shared.progress, shared.sample_weight, shared.breaks};
}

nb::dict diagnose_model(nb::handle model, nb::handle x, const nb::dict& keywords) {
  const DiagnosisOptions options = to_diagnosis_options(keywords);
  return with_model_and_source(model, x, [&](const auto& fitted, const auto& source) {
    return fields(without_gil([&] { return diagnose(fitted, source, options); }));
  });
}

nb::dict diagnose_matrix(const Matrix<Complex>& unmixing, nb::handle x, const nb::dict& keywords) {
  const DiagnosisOptions options = to_diagnosis_options(keywords);
  return with_source(x, [&]<class Scalar>(const BasicSampleSource<Scalar>& source) {
    const auto matrix = to_unmixing<Scalar>(unmixing);
    return fields(without_gil([&] { return diagnose(matrix, source, options); }));
  });
}

nb::dict measure_stability(nb::handle model, nb::handle x, std::optional<int> n_restarts,
                           std::optional<int> n_resamples, std::optional<Index> block_length,
                           const nb::dict& keywords) {
  const Options fit_options = to_options(keywords);
  StabilityOptions options{.block_length = block_length};
  options.n_restarts = n_restarts.value_or(options.n_restarts);
  options.n_resamples = n_resamples.value_or(options.n_resamples);
  return with_model_and_source(model, x, [&](const auto& fitted, const auto& source) {
    return fields(without_gil([&] { return stability(fitted, source, fit_options, options); }));
  });
}

}  // namespace

void bind_trust(nb::module_& m) {
  m.def("independence_test", test_independence, "Y"_a, "level"_a.none(), "lambda_"_a.none(),
        "n_cells"_a.none(), "max_samples"_a.none(), "options"_a);
  m.def("diagnose_model", diagnose_model, "model"_a, "X"_a, "options"_a);
  m.def("diagnose_matrix", diagnose_matrix, "unmixing"_a, "X"_a, "options"_a);
  m.def("stability", measure_stability, "model"_a, "X"_a, "n_restarts"_a.none(),
        "n_resamples"_a.none(), "block_length"_a.none(), "options"_a);
}

}  // namespace unbraid::binding
