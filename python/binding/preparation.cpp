// Preparing a recording, and comparing one with a model.
#include <unbraid/compatibility.hpp>
#include <unbraid/preparation.hpp>

#include "binding.hpp"

namespace unbraid::binding {
namespace {

using Bounds = Eigen::Matrix<Index, Eigen::Dynamic, 2, Eigen::RowMajor>;

template <class Scalar>
nb::dict survey_fields(const SampleSurvey<Scalar>& found) {
  Bounds gaps(std::ssize(found.gaps), 2);
  for (Index k = 0; k < gaps.rows(); ++k) gaps.row(k) << found.gaps[k].first, found.gaps[k].end;
  nb::dict fields;
  fields["gaps"] = std::move(gaps);
  fields["n_missing"] = found.n_missing;
  fields["n_infinite"] = found.n_infinite;
  fields["mean"] = Vector<Scalar>(found.mean);
  fields["is_constant"] = found.is_constant;
  return fields;
}

void filter(const HighPass& high_pass, nb::handle x, const Bounds& bounds, Index first,
            nb::handle out, int n_threads) {
  std::vector<Span> stretches;
  for (const auto row : bounds.rowwise()) stretches.push_back({row(0), row(1)});
  const SampleBlock input = to_block(x);
  const OutputBlock output = to_output_block(out);
  without_gil([&] { high_pass.apply(input, stretches, first, output, n_threads); });
}

Index rank_of_filtered(nb::handle stored, nb::handle filtered, int n_threads) {
  const auto other = to_stream(filtered);
  const ProgressCallback progress = to_progress();
  return with_source(stored, [&]<class Source>(const Source& source) {
    const auto& alike = dynamic_cast<const Source&>(*other);
    return without_gil([&] { return rank_before_filtering(source, alike, n_threads, progress); });
  });
}

void bind_compatibility(nb::module_& m) {
  m.def(
      "change_of_unit",
      [](nb::handle model, nb::handle runs) {
        if (is_complex_model(model)) {
          return change_of_unit(to_model<Complex>(model),
                                nb::cast<std::vector<Matrix<Complex>>>(runs));
        }
        return change_of_unit(to_model<double>(model), nb::cast<std::vector<Matrix<double>>>(runs));
      },
      "model"_a, "runs"_a);
  m.def("covariance_within", &covariance_within, "runs"_a);
  m.def(
      "common_share",
      [](const Eigen::MatrixXd& covariance, const std::vector<Index>& channels) {
        return common_share(covariance, channels);
      },
      "covariance"_a, "channels"_a);
  m.def("became_reference", &became_reference, "before"_a, "after"_a);
  m.def(
      "new_reference",
      [](const Eigen::MatrixXd& before, const Eigen::MatrixXd& after,
         const std::vector<Index>& channels,
         bool pairs) { return new_reference(before, after, channels, pairs); },
      "before"_a, "after"_a, "channels"_a, "pairs"_a);
}

}  // namespace

void bind_preparation(nb::module_& m) {
  m.def(
      "survey",
      [](nb::handle x) {
        const ProgressCallback progress = to_progress();
        return with_source(x, [&](const auto& source) {
          return survey_fields(without_gil([&] { return survey(source, progress); }));
        });
      },
      "X"_a);

  nb::class_<HighPass>(m, "HighPass")
      .def(nb::init<double, double>(), "edge_hz"_a, "sample_rate"_a)
      .def_prop_ro("reach", &HighPass::reach)
      .def("apply", &filter, "X"_a, "stretches"_a, "first"_a, "out"_a, "n_threads"_a);

  m.def("rank_before_filtering", &rank_of_filtered, "stored"_a, "filtered"_a, "n_threads"_a);

  m.def(
      "sensor_gains",
      [](nb::handle x, const std::vector<Index>& types, int n_threads) {
        const ProgressCallback progress = to_progress();
        return with_source(x, [&](const auto& source) {
          return without_gil([&] { return sensor_gains(source, types, n_threads, progress); });
        });
      },
      "X"_a, "types"_a, "n_threads"_a);

  bind_compatibility(m);
}

}  // namespace unbraid::binding
