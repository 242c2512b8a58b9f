// Models between C++ and Python, and applying them.
#include <unbraid/model.hpp>

#include "binding.hpp"

namespace unbraid::binding {
namespace {

template <class Scalar>
using RowMatrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Value>
Value field(nb::handle model, const char* name) {
  Value value{};
  if (!nb::try_cast(model.attr(name), value)) {
    throw std::invalid_argument(std::string("the model's ") + name +
                                " has the wrong type or shape");
  }
  return value;
}

/// Runs `step(model, x, out)` without the GIL.
template <class Step>
void apply(nb::handle model, nb::handle x, nb::handle out, const Step& step) {
  const auto input = to_stream(x);
  const OutputBlock output = to_output_block(out);
  const auto run = [&](const auto& typed) { without_gil([&] { step(typed, *input, output); }); };
  if (is_complex_model(model)) {
    run(to_model<Complex>(model));
  } else {
    run(to_model<double>(model));
  }
}

}  // namespace

bool is_complex_model(nb::handle model) {
  return nb::cast<std::string>(model.attr("components_").attr("dtype").attr("kind")) == "c";
}

template <class Scalar>
BasicModel<Scalar> to_model(nb::handle model) {
  BasicModel<Scalar> result;
  result.components = field<Matrix<Scalar>>(model, "components_");
  result.mixing = field<Matrix<Scalar>>(model, "mixing_");
  result.mean = field<Vector<Scalar>>(model, "mean_");
  if (result.mixing.rows() != result.n_channels() ||
      result.mixing.cols() != result.n_components() || result.mean.size() != result.n_channels()) {
    throw std::invalid_argument(
        "the shapes of the model's components_, mixing_ and mean_ disagree");
  }
  result.explained_variance_ratio = field<Vector<double>>(model, "explained_variance_ratio_");
  result.method = parse_method(field<std::string>(model, "method_"));
  result.rank = field<Index>(model, "rank_");
  result.n_samples = field<Index>(model, "n_samples_");
  result.summary.compromises = field<std::vector<int>>(model, "compromises_");
  const auto reason = field<std::string>(model, "stop_reason_");
  for (const auto candidate :
       {StopReason::noise_floor, StopReason::precision, StopReason::max_iter}) {
    if (to_string(candidate) == reason) result.summary.stop_reason = candidate;
  }
  const auto history = field<Matrix<double>>(model, "history_");
  if (history.cols() != 2) throw std::invalid_argument("the model's history_ needs two columns");
  for (Index i = 0; i < history.rows(); ++i) {
    result.summary.history.push_back({history(i, 0), history(i, 1)});
  }
  return result;
}

template <class Scalar>
nb::dict model_fields(const BasicModel<Scalar>& model) {
  RowMatrix<double> history(model.summary.n_iter(), 2);
  Index row = 0;
  for (const Iteration& step : model.summary.history)
    history.row(row++) << step.objective, step.change;

  RowMatrix<Index> left_out(model.left_out.size(), 2);
  row = 0;
  for (const auto [first, end] : model.left_out) left_out.row(row++) << first, end;

  nb::dict fields;
  fields["components_"] = RowMatrix<Scalar>(model.components);
  fields["mixing_"] = RowMatrix<Scalar>(model.mixing);
  fields["mean_"] = Vector<Scalar>(model.mean);
  fields["explained_variance_ratio_"] = Vector<double>(model.explained_variance_ratio);
  fields["method_"] = to_string(model.method);
  fields["rank_"] = model.rank;
  fields["n_samples_"] = model.n_samples;
  fields["stop_reason_"] = to_string(model.summary.stop_reason);
  fields["history_"] = std::move(history);
  fields["compromises_"] = model.summary.compromises;
  fields["left_out_"] = std::move(left_out);
  fields["source_models_"] = model.source_models;
  return fields;
}

template Model to_model(nb::handle);
template ComplexModel to_model(nb::handle);
template nb::dict model_fields(const Model&);
template nb::dict model_fields(const ComplexModel&);

void bind_model(nb::module_& m) {
  m.def(
      "transform",
      [](nb::handle model, nb::handle x, nb::handle out, int n_threads) {
        apply(model, x, out, [&](const auto& typed, const auto& input, const auto& output) {
          typed.transform(input, output, n_threads);
        });
      },
      "model"_a, "X"_a, "out"_a, "n_threads"_a);

  m.def(
      "inverse_transform",
      [](nb::handle model, nb::handle sources, nb::handle out, int n_threads) {
        apply(model, sources, out, [&](const auto& typed, const auto& input, const auto& output) {
          typed.inverse_transform(input, output, n_threads);
        });
      },
      "model"_a, "S"_a, "out"_a, "n_threads"_a);

  m.def(
      "remove",
      [](nb::handle model, nb::handle x, nb::handle out, int n_threads,
         const std::vector<Index>& components) {
        apply(model, x, out, [&](const auto& typed, const auto& input, const auto& output) {
          typed.remove(input, components, output, n_threads);
        });
      },
      "model"_a, "X"_a, "out"_a, "n_threads"_a, "components"_a);
}

}  // namespace unbraid::binding
