// What every area of the binding shares: samples, the GIL, progress and models.
#pragma once

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <unbraid/progress.hpp>
#include <unbraid/sample_source.hpp>

namespace nb = nanobind;
using nb::literals::operator""_a;

namespace unbraid {
template <class Scalar>
struct BasicModel;
struct Options;
}  // namespace unbraid

namespace unbraid::binding {

/// Whatever `unbraid.fit` takes as X. Make and destroy it with the GIL held; use it without.
std::unique_ptr<SampleStream> to_stream(nb::handle x);

/// A two-dimensional array of one of the four sample types. The block keeps it alive.
SampleBlock to_block(nb::handle array);

/// The same for an array to write into, which must outlive the block.
OutputBlock to_output_block(nb::handle array);

/// Calls `function` with `x` as a SampleSource or a ComplexSampleSource, with the GIL held.
template <class Function>
auto with_source(nb::handle x, const Function& function) {
  const auto stream = to_stream(x);
  if (stream->is_complex()) return function(dynamic_cast<const ComplexSampleSource&>(*stream));
  return function(dynamic_cast<const SampleSource&>(*stream));
}

template <class Function>
auto without_gil(const Function& function) {
  const nb::gil_scoped_release release;
  return function();
}

/// Calls `callback(stage, iteration, change)` unless it is None, and cancels on Ctrl-C or when
/// the callback raises. `callback` must outlive the result.
ProgressCallback to_progress(nb::handle callback = nb::none());

/// The keyword arguments of `unbraid.fit`. None leaves an option at its default.
Options to_options(const nb::dict& keywords);

/// An `unbraid.Model` as a C++ model, and a C++ model as the fields of an `unbraid.Model`.
bool is_complex_model(nb::handle model);
template <class Scalar>
BasicModel<Scalar> to_model(nb::handle model);
template <class Scalar>
nb::dict model_fields(const BasicModel<Scalar>& model);

/// Calls `function(model, source)` with the same scalar in both, with the GIL held.
template <class Function>
auto with_model_and_source(nb::handle model, nb::handle x, const Function& function) {
  return with_source(x, [&]<class Scalar>(const BasicSampleSource<Scalar>& source) {
    if (is_complex_model(model) != kIsComplex<Scalar>) {
      throw std::invalid_argument(kIsComplex<Scalar> ? "the data is complex but the model is real"
                                                     : "the data is real but the model is complex");
    }
    return function(to_model<Scalar>(model), source);
  });
}

}  // namespace unbraid::binding
