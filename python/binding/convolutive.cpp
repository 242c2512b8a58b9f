// Separating a room.
#include <unbraid/convolutive.hpp>

#include "arguments.hpp"

namespace unbraid::binding {
namespace {

using Filters = ConvolutiveModel::Filters;

template <class Value>
Value field(nb::handle model, const char* name) {
  return convert<Value>(std::string("the model's ") + name, model.attr(name), "of another type");
}

Filters filters(nb::handle model, const char* name) {
  const nb::object array = model.attr(name);
  const nb::object rows = array.attr("reshape")(nb::len(array), -1);
  return nb::cast<Index>(rows.attr("size")) == 0 ? Filters(nb::len(array), 0)
                                                 : nb::cast<Filters>(rows);
}

/// An `unbraid.ConvolutiveModel`.
ConvolutiveModel to_room_model(nb::handle model) {
  return {.sample_rate = field<double>(model, "sample_rate_"),
          .hop = field<Index>(model, "hop_"),
          .n_sources = field<Index>(model, "n_sources_"),
          .unmixing = filters(model, "unmixing_"),
          .crosstalk = filters(model, "crosstalk_"),
          .responses = filters(model, "responses_"),
          .mean = field<Vector<double>>(model, "mean_"),
          .components = field<std::vector<Index>>(model, "order_"),
          .explained_variance_ratio = {},
          .reference = field<Index>(model, "reference_"),
          .dereverberate = field<bool>(model, "dereverberate_")};
}

nb::dict room_fields(ConvolutiveModel model) {
  const Index n = model.n_sources;
  const auto shaped = [](Filters& rows, Index a, Index b, Index c) {
    const Index n_bins = rows.rows();
    return nb::cast(std::move(rows)).attr("reshape")(n_bins, a, b, c);
  };
  nb::dict fields;
  fields["sample_rate_"] = model.sample_rate;
  fields["hop_"] = model.hop;
  fields["unmixing_"] = shaped(model.unmixing, n, -1, model.n_channels());
  fields["crosstalk_"] = shaped(model.crosstalk, n, n - 1, n > 1 ? -1 : 1);
  fields["responses_"] = shaped(model.responses, model.n_channels(), n, -1);
  fields["mean_"] = std::move(model.mean);
  fields["order_"] = model.components;
  fields["explained_variance_ratio_"] = std::move(model.explained_variance_ratio);
  fields["reference_"] = model.reference;
  fields["dereverberate_"] = model.dereverberate;
  fields["rank_"] = model.rank;
  fields["n_samples_"] = model.n_samples;
  return fields;
}

/// Runs `step(model, x, out, run)` without the GIL.
template <class Step>
void render(nb::handle model, nb::handle x, nb::handle out, Index first, int n_threads,
            const Step& step) {
  const ConvolutiveModel room = to_room_model(model);
  const auto input = to_stream(x);
  const OutputBlock output = to_output_block(out);
  const ConvolutiveRun run{first, n_threads, to_progress()};
  without_gil([&] { std::invoke(step, room, *input, output, run); });
}

}  // namespace

void bind_convolutive(nb::module_& m) {
  m.def(
      "fit_room",
      [](nb::handle x, nb::handle sample_rate, nb::handle n_components, bool dereverberate,
         nb::handle n_threads, nb::handle progress) {
        ConvolutiveOptions options{
            .sample_rate = convert<double>("sample_rate", sample_rate, "a number, in Hz"),
            .dereverberate = dereverberate,
            .n_threads = convert<int>("n_threads", n_threads, "a whole number"),
            .progress = to_progress(progress)};
        if (!n_components.is_none()) {
          options.n_components = convert<Index>("n_components", n_components, "a count or None");
        }
        const auto input = to_stream(x);
        return room_fields(without_gil([&] { return fit_convolutive(*input, options); }));
      },
      "X"_a, "sample_rate"_a.none(), "n_components"_a.none(), "dereverberate"_a, "n_threads"_a,
      "progress"_a.none());

  m.def(
      "is_convolutive",
      [](nb::handle x, double sample_rate, int n_threads) {
        const auto input = to_stream(x);
        const ProgressCallback progress = to_progress();
        return without_gil(
            [&] { return is_convolutive(*input, sample_rate, n_threads, progress); });
      },
      "X"_a, "sample_rate"_a, "n_threads"_a);

  m.def("validate_room", [](nb::handle model) { to_room_model(model).validate(); }, "model"_a);

  m.def(
      "room_transform",
      [](nb::handle model, nb::handle x, nb::handle out, Index first, int n_threads) {
        render(model, x, out, first, n_threads,
               [](const ConvolutiveModel& room, const auto&... rest) { room.transform(rest...); });
      },
      "model"_a, "X"_a, "out"_a, "first"_a, "n_threads"_a);

  m.def(
      "room_images",
      [](nb::handle model, nb::handle x, nb::handle out, Index first, int n_threads) {
        render(model, x, out, first, n_threads, &ConvolutiveModel::images);
      },
      "model"_a, "X"_a, "out"_a, "first"_a, "n_threads"_a);

  m.def(
      "room_remove",
      [](nb::handle model, nb::handle x, nb::handle out, Index first, int n_threads,
         const std::vector<Index>& components) {
        render(model, x, out, first, n_threads,
               [&](const ConvolutiveModel& room, const SampleStream& input, const auto&... rest) {
                 room.remove(input, components, rest...);
               });
      },
      "model"_a, "X"_a, "out"_a, "first"_a, "n_threads"_a, "components"_a);
}

}  // namespace unbraid::binding
