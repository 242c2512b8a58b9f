// Python arrays and row readers as sample sources.
#include <nanobind/ndarray.h>

#include "binding.hpp"

namespace unbraid::binding {
namespace {

using ReadableArray = nb::ndarray<nb::ro, nb::ndim<2>, nb::device::cpu>;
using WritableArray = nb::ndarray<nb::ndim<2>, nb::device::cpu>;

SampleType sample_type(nb::dlpack::dtype dtype) {
  if (dtype == nb::dtype<float>()) return SampleType::float32;
  if (dtype == nb::dtype<double>()) return SampleType::float64;
  if (dtype == nb::dtype<std::complex<float>>()) return SampleType::complex64;
  if (dtype == nb::dtype<Complex>()) return SampleType::complex128;
  throw std::invalid_argument("samples must be float32, float64, complex64 or complex128");
}

template <class Block, class Array>
Block view(const Array& array) {
  return {array.data(),
          sample_type(array.dtype()),
          static_cast<Index>(array.shape(0)),
          static_cast<Index>(array.shape(1)),
          array.stride(0),
          array.stride(1)};
}

/// A NumPy view of a block, valid while the block is.
nb::object to_numpy(const SampleBlock& block) {
  const nb::dlpack::dtype dtype = block.type == SampleType::float32   ? nb::dtype<float>()
                                  : block.type == SampleType::float64 ? nb::dtype<double>()
                                  : block.type == SampleType::complex64
                                      ? nb::dtype<std::complex<float>>()
                                      : nb::dtype<Complex>();
  const nb::ndarray<nb::numpy, nb::ro> array(
      block.data, {static_cast<size_t>(block.n_samples), static_cast<size_t>(block.n_channels)},
      nb::handle(), {block.sample_stride, block.channel_stride}, dtype);
  return nb::cast(array, nb::rv_policy::reference);
}

/// An `unbraid._readers.Reader`.
template <class Scalar>
class ReaderSource final : public BasicSampleSource<Scalar> {
 public:
  explicit ReaderSource(nb::object reader)
      : reader_(std::move(reader)),
        n_samples_(nb::cast<Index>(reader_.attr("shape")[0])),
        n_channels_(nb::cast<Index>(reader_.attr("shape")[1])),
        is_remote_(nb::hasattr(reader_, "reduce")) {}

  [[nodiscard]] Index n_samples() const override { return n_samples_; }
  [[nodiscard]] Index n_channels() const override { return n_channels_; }

  [[nodiscard]] SampleBlock read(Index first, Index count) const override {
    const nb::gil_scoped_acquire acquire;
    return to_block(reader_.attr("read")(first, first + count));
  }

  [[nodiscard]] bool is_remote() const override { return is_remote_; }

  [[nodiscard]] SampleBlock gather(std::span<const Index> positions) const override {
    if (!is_remote_) return SampleStream::gather(positions);
    const nb::gil_scoped_acquire acquire;
    const auto count = static_cast<Index>(positions.size());
    return to_block(
        reader_.attr("gather")(Vector<Index>(Vector<Index>::Map(positions.data(), count))));
  }

  [[nodiscard]] std::vector<double> reduce(const RemotePass& pass) const override {
    const nb::gil_scoped_acquire acquire;
    const nb::object companion =
        pass.companion.data == nullptr ? nb::none() : to_numpy(pass.companion);
    const auto sums = nb::cast<Vector<double>>(
        reader_.attr("reduce")(nb::bytes(pass.recipe.data(), pass.recipe.size()), pass.first,
                               pass.count, pass.history, companion));
    return {sums.begin(), sums.end()};
  }

 private:
  nb::object reader_;
  Index n_samples_;
  Index n_channels_;
  bool is_remote_;
};

template <template <class> class Source, class Argument>
std::unique_ptr<SampleStream> make_source(bool is_complex, Argument argument) {
  if (is_complex) return std::make_unique<Source<Complex>>(std::move(argument));
  return std::make_unique<Source<double>>(std::move(argument));
}

}  // namespace

SampleBlock to_block(nb::handle array) {
  // An ndarray takes the GIL itself when it lets go of the Python object.
  auto kept = std::make_shared<ReadableArray>(nb::cast<ReadableArray>(array, false));
  auto block = view<SampleBlock>(*kept);
  block.owner = std::move(kept);
  return block;
}

OutputBlock to_output_block(nb::handle array) {
  return view<OutputBlock>(nb::cast<WritableArray>(array, false));
}

std::unique_ptr<SampleStream> to_stream(nb::handle x) {
  const auto module = nb::module_::import_("unbraid._samples");
  const nb::object samples = module.attr("as_samples")(x);
  const bool is_complex = nb::cast<std::string>(samples.attr("dtype").attr("kind")) == "c";
  if (nb::isinstance(samples, module.attr("Reader"))) {
    return make_source<ReaderSource>(is_complex, samples);
  }
  return make_source<MemorySource>(is_complex, to_block(samples));
}

void bind_samples(nb::module_& m) {
  m.def(
      "run_remote_pass",
      [](const nb::bytes& recipe, nb::handle chunk, Index first, Index n_earlier,
         nb::handle companion) {
        const std::string text(recipe.c_str(), recipe.size());
        const SampleBlock samples = to_block(chunk);
        const SampleBlock signal = companion.is_none() ? SampleBlock{} : to_block(companion);
        const auto sums =
            without_gil([&] { return run_remote_pass(text, samples, first, n_earlier, signal); });
        return Vector<double>(Vector<double>::Map(sums.data(), static_cast<Index>(sums.size())));
      },
      "recipe"_a, "chunk"_a, "first"_a, "n_earlier"_a, "companion"_a.none());
}

}  // namespace unbraid::binding
