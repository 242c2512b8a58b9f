// Fitting a ConvolutiveModel.
#include <algorithm>
#include <format>
#include <numeric>
#include <unbraid/convolutive.hpp>

#include "numeric/require.hpp"
#include "rooms/counting.hpp"
#include "rooms/rendering.hpp"
#include "rooms/separation.hpp"

namespace unbraid {
namespace {

using namespace rooms;

// Of 4 s each: all of an hour is looked at.
constexpr Index kCandidateStretches = 1024;
// A microphone with less of the loudest one's power hears nothing of the room.
constexpr float kDeadShare = 1e-4F;

void check_input(const SampleStream& x, const ConvolutiveOptions& options) {
  check_sample_rate(options.sample_rate);
  const Index n = x.n_channels();
  require(!x.is_complex(), "a room's model takes real samples only");
  require(n >= 2, "separating a room needs at least 2 microphones, but the sound has ", n);
  require(n <= kMostMicrophones, "the sound has ", n,
          " channels, but a room's model takes at most ", kMostMicrophones, " microphones",
          n > x.n_samples() ? "; it must be samples x channels" : "");
  const Index n_sources = options.n_components.value_or(1);
  require(n_sources >= 1, "n_components is ", n_sources, ", but must be at least 1");
  require(n_sources <= n, n_sources, " sources are asked for, but ", n,
          " microphones can separate at most ", n);
  require(x.n_samples() > 0, "the sound is too short for a room's model: it has no samples");
}

Plan plan_or_refuse(const Excerpt& excerpt, Index n_sources) {
  if (auto plan = make_plan(excerpt, n_sources)) return std::move(*plan);
  const double length = static_cast<double>(excerpt.sound.rows()) / excerpt.sample_rate;
  const double needed = shortest_seconds(excerpt.sound.cols(), n_sources);
  const double sounding = excerpt.sounding_seconds();
  require(sounding > 0 || length < needed, "the sound is silent: every channel is constant");
  refuse(std::format(
      "the sound is too short for a room's model: it lasts {:.3g} s{}, and {:.3g} s of unbroken "
      "sound are needed",
      sounding, length < needed ? "" : " without its digital silence", needed));
}

Index first_live_microphone(const Sound& sound) {
  const Eigen::ArrayXf powers = sound.colwise().squaredNorm();
  const float least = kDeadShare * powers.maxCoeff();
  return std::ranges::find_if(powers, [&](float power) { return power >= least; }) - powers.begin();
}

ConvolutiveModel fit_filters(const SampleStream& x, const ConvolutiveOptions& options,
                             Execution& execution) {
  const Index n_asked = options.n_components.value_or(1);
  execution.begin("reading");
  const Excerpt excerpt = take_excerpt(x, options.sample_rate, kCandidateStretches, execution);
  Mixture mixture(excerpt, plan_or_refuse(excerpt, n_asked), execution);
  // A source that is left out would come and go from bin to bin, so all are separated.
  const Index n_sources =
      n_asked < mixture.rank ? std::max(n_asked, count_sources(mixture, execution)) : n_asked;
  ConvolutiveModel model;
  find_filters(mixture, n_sources, execution).store_in(model);
  model.sample_rate = options.sample_rate;
  model.hop = mixture.transform.hop();
  model.mean = excerpt.mean;
  model.reference = first_live_microphone(excerpt.sound);
  model.dereverberate = options.dereverberate;
  model.rank = mixture.rank;
  model.n_samples = x.n_samples();
  return model;
}

/// Each source's energy in the whole recording, over the reference microphone's.
Eigen::ArrayXd loudness(const ConvolutiveModel& model, const SampleStream& x,
                        Execution& execution) {
  // Wide enough to square any double.
  using Energy = long double;
  Eigen::Array<Energy, Eigen::Dynamic, 1> sources(model.n_sources);
  sources.setZero();
  Energy total = 0;
  Renderer(model).render(x, 0, x.n_samples(), execution, [&](const Renderer::Block& block) {
    const Energy unit = static_cast<Energy>(block.scale) * block.scale;
    const Sound heard = block.heard_at(model.reference, model.dereverberate);
    for (Index n = 0; n < model.n_sources; ++n) {
      sources[n] += unit * heard.col(n).cast<double>().squaredNorm();
    }
    with_elements(block.input, [&](const auto& at) {
      double sum = 0;
      for (Index t = 0; t < heard.rows(); ++t) {
        const double value = (at(t, model.reference) - model.mean[model.reference]) / block.scale;
        sum += value * value;
      }
      total += unit * sum;
    });
  });
  return (sources / total).cast<double>();
}

}  // namespace

ConvolutiveModel fit_convolutive(const SampleStream& x, const ConvolutiveOptions& options) {
  check_input(x, options);
  Execution execution(options.n_threads, options.progress);
  ConvolutiveModel model = fit_filters(x, options, execution);
  execution.begin("ordering");
  const Eigen::ArrayXd shares = loudness(model, x, execution);
  model.components.resize(model.n_sources);
  std::ranges::iota(model.components, 0);
  std::ranges::stable_sort(model.components, std::greater(), [&](Index n) { return shares[n]; });
  model.components.resize(options.n_components.value_or(model.n_sources));
  model.explained_variance_ratio = shares(model.components);
  return model;
}

}  // namespace unbraid
