// Metrics.
#include <nanobind/stl/tuple.h>

#include <unbraid/metrics.hpp>

#include "arguments.hpp"

namespace unbraid::binding {

void bind_metrics(nb::module_& m) {
  m.def("sir", &sir, "gain"_a, "source_power"_a);
  m.def("msir", &msir, "gain"_a, "source_power"_a);
  m.def("amari", &amari, "gain"_a);

  m.def(
      "mutual_information_reduction",
      [](nb::handle x, const Matrix<Complex>& unmixing, int n_threads) {
        return with_source(x, [&]<class Scalar>(const BasicSampleSource<Scalar>& source) {
          const ProgressCallback progress = to_progress();
          const auto matrix = to_unmixing<Scalar>(unmixing);
          return without_gil(
              [&] { return mutual_information_reduction(source, matrix, n_threads, progress); });
        });
      },
      "X"_a, "unmixing"_a, "n_threads"_a);

  m.def(
      "match_sources",
      [](nb::handle estimated, nb::handle truth, int n_threads) {
        const auto first = to_stream(estimated);
        const auto second = to_stream(truth);
        const auto match = without_gil([&] { return match_sources(*first, *second, n_threads); });
        return std::tuple(match.estimated, match.correlation, match.sir_db);
      },
      "estimated"_a, "truth"_a, "n_threads"_a);
}

}  // namespace unbraid::binding
