// The module unbraid._core. Each area has a file that defines its bind_ function.
#include <nanobind/nanobind.h>

namespace unbraid::binding {

void bind_array(nanobind::module_& m);
void bind_convolutive(nanobind::module_& m);
void bind_fit(nanobind::module_& m);
void bind_labels(nanobind::module_& m);
void bind_metrics(nanobind::module_& m);
void bind_model(nanobind::module_& m);
void bind_preparation(nanobind::module_& m);
void bind_runtime(nanobind::module_& m);
void bind_samples(nanobind::module_& m);
void bind_table_text(nanobind::module_& m);
void bind_trust(nanobind::module_& m);

}  // namespace unbraid::binding

NB_MODULE(_core, m) {
  using namespace unbraid::binding;
  bind_runtime(m);
  bind_samples(m);
  bind_array(m);
  bind_convolutive(m);
  bind_fit(m);
  bind_labels(m);
  bind_metrics(m);
  bind_model(m);
  bind_preparation(m);
  bind_trust(m);
  bind_table_text(m);
}
