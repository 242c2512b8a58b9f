// Labels, bad channels and maps of the head.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include <unbraid/labels.hpp>

#include "binding.hpp"

namespace unbraid::binding {
namespace {

/// From MNE's name for it.
SensorType to_type(std::string_view name) {
  if (name == "eeg") return SensorType::eeg;
  if (name == "mag") return SensorType::magnetometer;
  return name == "grad" ? SensorType::gradiometer : SensorType::other;
}

const SampleSource& as_real(const SampleStream& stream) {
  if (stream.is_complex()) throw std::invalid_argument("the data is complex; it must be real");
  return dynamic_cast<const SampleSource&>(stream);
}

using Pairs = std::vector<std::pair<Index, Index>>;

Stretches to_stretches(const Pairs& pairs) {
  Stretches stretches;
  for (const auto& [first, end] : pairs) stretches.push_back({first, end});
  return stretches;
}

using SensorFields = std::tuple<std::string, std::string, std::optional<Eigen::Vector3d>>;
using ReferenceFields = std::pair<std::string, std::string>;

auto label_components(nb::handle model, nb::handle x, double sample_rate,
                      const std::vector<SensorFields>& sensors, const Pairs& stretches,
                      const std::vector<ReferenceFields>& references, nb::handle reference_signals,
                      bool from_head, nb::handle iclabel, int n_threads) {
  if (is_complex_model(model)) throw std::invalid_argument("a complex model has no labels");
  const Model fitted = to_model<double>(model);
  const auto data = to_stream(x);
  const auto signals = references.empty() ? nullptr : to_stream(reference_signals);
  LabelOptions options{.sample_rate = sample_rate,
                       .stretches = to_stretches(stretches),
                       .reference_signals = signals ? &as_real(*signals) : nullptr,
                       .from_head = from_head,
                       .n_threads = n_threads};
  for (const auto& [name, type, position] : sensors) {
    options.sensors.push_back({name, to_type(type), position});
  }
  for (const auto& [name, kind] : references) {
    options.references.push_back({name, kind == "eog" ? Origin::eyes : Origin::heart});
  }
  options.iclabel = [iclabel](const IclabelFeatures& features) {
    const nb::gil_scoped_acquire acquire;
    return nb::cast<Matrix<double>>(
        iclabel(features.maps, features.spectra, features.autocorrelations));
  };
  std::vector<std::tuple<std::string_view, double, std::string, bool, bool>> result;
  for (const Label& found : without_gil([&] { return label(fitted, as_real(*data), options); })) {
    result.emplace_back(to_string(found.origin), found.confidence, found.reason,
                        found.is_beyond_doubt, found.is_removable);
  }
  return result;
}

auto bad_channels(nb::handle x, const std::vector<std::string>& type_names,
                  const Pairs& stretches) {
  const auto data = to_stream(x);
  std::vector<SensorType> types;
  for (const std::string& name : type_names) types.push_back(to_type(name));
  std::vector<std::tuple<Index, bool, double>> result;
  for (const BadChannel& bad : without_gil(
           [&] { return find_bad_channels(as_real(*data), types, to_stretches(stretches)); })) {
    result.emplace_back(bad.index, bad.is_flat, bad.share);
  }
  return result;
}

}  // namespace

void bind_labels(nb::module_& m) {
  m.def("label", &label_components, "model"_a, "X"_a, "sample_rate"_a, "sensors"_a, "stretches"_a,
        "references"_a, "reference_signals"_a.none(), "from_head"_a, "iclabel"_a, "n_threads"_a);
  m.def("find_bad_channels", &bad_channels, "X"_a, "types"_a, "stretches"_a);
  m.def("flatten_positions", &flatten_positions, "positions"_a);
  m.def("interpolate_maps", &interpolate_maps, "places"_a, "values"_a, "points"_a);
}

}  // namespace unbraid::binding
