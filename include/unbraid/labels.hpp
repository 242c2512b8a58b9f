// What each component of EEG or MEG is: brain, or an artefact of which kind.
#pragma once

#include <functional>
#include <string_view>
#include <unbraid/model.hpp>
#include <unbraid/sensors.hpp>

namespace unbraid {

/// In the order of ICLabel's classes.
enum class Origin { brain, muscle, eyes, heart, mains, channel_noise, other };
inline constexpr int kOriginCount = 7;

/// The enumerator's name, with a space for the underscore.
std::string_view to_string(Origin origin);

struct Label {
  Origin origin = Origin::other;
  /// From 0 to 1. It ranks the evidence, and is no calibrated probability.
  double confidence = 0;
  std::string reason;
  bool is_beyond_doubt = false;
  /// An artefact beyond doubt that may be removed unseen, as it takes little else along.
  bool is_removable = false;
};

/// What ICLabel's network takes, with a row a component.
struct IclabelFeatures {
  /// 32 × 32 pixels, row by row from the back of the head, each row from left to right.
  Matrix<float> maps;
  /// 1 to 100 Hz.
  Matrix<float> spectra;
  /// 10 to 1,000 ms.
  Matrix<float> autocorrelations;
};

/// An EOG or ECG channel.
struct ReferenceChannel {
  std::string name;
  /// `eyes` or `heart`.
  Origin shows = Origin::eyes;
};

struct LabelOptions {
  /// In hertz.
  double sample_rate = 0;
  /// One for each of the model's channels.
  std::vector<Sensor> sensors = {};
  /// The samples to judge by. Empty means all.
  Stretches stretches = {};
  /// A column for each of `references`, and as long as the data.
  const SampleSource* reference_signals = nullptr;
  std::vector<ReferenceChannel> references = {};
  /// False for signals such as sound, where only mains and the references mean anything.
  bool from_head = true;
  /// Runs ICLabel's network, and gives components × origins. It is called, on the calling thread,
  /// only where enough EEG electrodes have positions. Labels can do without it.
  std::function<Matrix<double>(const IclabelFeatures&)> iclabel = {};
  int n_threads = 0;
};

/// A label for each component. `x` need not be filtered; a bounded part of it is read.
std::vector<Label> label(const Model& model, const SampleSource& x, const LabelOptions& options);

}  // namespace unbraid
