// Fitting.
#include <unbraid/model.hpp>
#include <unbraid/whitening_model.hpp>

#include "binding.hpp"

namespace unbraid::binding {

void bind_fit(nb::module_& m) {
  m.def(
      "fit",
      [](nb::handle x, const nb::dict& keywords) {
        const Options options = to_options(keywords);
        return with_source(x, [&](const auto& source) {
          return model_fields(without_gil([&] { return fit(source, options); }));
        });
      },
      "X"_a, "options"_a);

  m.def(
      "whitening_model",
      [](nb::handle x, const nb::dict& keywords) {
        const Options options = to_options(keywords);
        return with_source(x, [&](const auto& source) {
          return model_fields(without_gil([&] { return whitening_model(source, options); }));
        });
      },
      "X"_a, "options"_a);

  m.def(
      "numerical_rank",
      [](nb::handle x, int n_threads) {
        return with_source(x, [&](const auto& source) {
          const ProgressCallback progress = to_progress();
          return without_gil([&] { return numerical_rank(source, n_threads, progress); });
        });
      },
      "X"_a, "n_threads"_a);
}

}  // namespace unbraid::binding
