#include "labels/iclabel.hpp"
#include "labels/verdict.hpp"
#include "numeric/require.hpp"

namespace unbraid {
namespace {

void validate(const Model& model, const SampleSource& x, const LabelOptions& options) {
  require(options.sample_rate > 0 && std::isfinite(options.sample_rate), "sample_rate is ",
          options.sample_rate, "; it must be positive");
  require(x.n_channels() == model.n_channels(), "the data has ", x.n_channels(),
          " channels, but the model has ", model.n_channels());
  require(std::ssize(options.sensors) == model.n_channels(), "there are ", options.sensors.size(),
          " sensors, but the model has ", model.n_channels(), " channels");
  if (options.references.empty()) return;
  const SampleSource* signals = options.reference_signals;
  require(signals != nullptr && signals->n_channels() == std::ssize(options.references),
          "reference_signals needs a column for each reference");
  require(signals->n_samples() == x.n_samples(), "a reference has ", signals->n_samples(),
          " samples, but the data has ", x.n_samples());
  for (const auto& [name, shows] : options.references) {
    require(shows == Origin::eyes || shows == Origin::heart, "reference ", name,
            " must show the eyes or the heart");
  }
}

/// Shorter pieces blur a spectrum, and fewer leave it to chance.
bool is_too_short(const labels::Excerpt& excerpt) {
  constexpr double kPieceSeconds = 0.25;
  constexpr double kSeconds = 3;
  Index usable = 0;
  for (const auto& [first, end] : excerpt.pieces) {
    if (end - first >= excerpt.samples_in(kPieceSeconds)) usable += end - first;
  }
  return usable < std::max<Index>(excerpt.samples_in(kSeconds), 2);
}

}  // namespace

std::string_view to_string(Origin origin) {
  constexpr std::array<std::string_view, kOriginCount> kNames = {
      "brain", "muscle", "eyes", "heart", "mains", "channel noise", "other"};
  return kNames[static_cast<int>(origin)];
}

std::vector<Label> label(const Model& model, const SampleSource& x, const LabelOptions& options) {
  using namespace labels;
  validate(model, x, options);
  const Execution execution(options.n_threads);
  const Excerpt excerpt = take_excerpt(model, x, options, execution);
  if (is_too_short(excerpt)) {
    const Label unknown{.reason = "too little of the recording is unbroken to judge by"};
    return std::vector(model.n_components(), unknown);
  }
  const Spectra spectra = measure_spectra(excerpt, execution);
  const auto evidence = gather_evidence(model, excerpt, spectra, options, execution);
  const auto iclabel = ask_iclabel(model, excerpt, spectra, options, execution);

  std::vector<Label> result;
  for (Index k = 0; k < model.n_components(); ++k) {
    Opinion opinion{};
    if (iclabel) Eigen::RowVectorXd::Map(opinion.data(), kOriginCount) = iclabel->row(k);
    result.push_back(decide(evidence[k], opinion, options.from_head));
  }
  return result;
}

}  // namespace unbraid
