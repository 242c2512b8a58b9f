// Progress, cancelling, and the instruction set.
#include <chrono>
#include <unbraid/instruction_set.hpp>

#include "binding.hpp"

namespace unbraid::binding {

// A Python exception never unwinds through the library: it stays pending on the thread while the
// computation is cancelled.
ProgressCallback to_progress(nb::handle callback) {
  using Clock = std::chrono::steady_clock;
  // Taking the GIL can mean waiting for another thread, so do it rarely when nobody listens.
  static constexpr std::chrono::milliseconds kSignalInterval{50};
  const bool listening = !callback.is_none();
  return [callback, listening, checked = Clock::now()](const Progress& progress) mutable {
    if (!listening && Clock::now() - checked < kSignalInterval) return true;
    const nb::gil_scoped_acquire acquire;
    if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) return false;
    checked = Clock::now();
    try {
      if (listening) callback(progress.stage, progress.iteration, progress.change);
    } catch (nb::python_error& error) {
      error.restore();
      return false;
    }
    return true;
  };
}

void bind_runtime(nb::module_& m) {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Cancelled&) {
      if (PyErr_Occurred() == nullptr) PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  });
  m.attr("__version__") = UNBRAID_VERSION;
  m.def("instruction_sets", &instruction_sets);
  m.def("instruction_set", &instruction_set);
  m.def("use_instruction_set", &use_instruction_set, "name"_a);
}

}  // namespace unbraid::binding
