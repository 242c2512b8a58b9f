// Separating sound that reached the microphones with delays and echoes.
#pragma once

#include <optional>
#include <unbraid/progress.hpp>
#include <unbraid/sample_source.hpp>
#include <vector>

namespace unbraid {

inline constexpr Index kMostMicrophones = 32;

struct ConvolutiveOptions {
  /// In Hz.
  double sample_rate = 16000;
  /// Unset counts the sources. Of more sources than this, the loudest are kept.
  std::optional<Index> n_components = {};
  /// Whether `transform` leaves out the late echoes.
  bool dereverberate = false;
  /// 0 means OpenMP's default. The result does not depend on it.
  int n_threads = 0;
  ProgressCallback progress = {};
};

/// Which samples a model is applied to, and how.
struct ConvolutiveRun {
  /// The output's first sample. The input around it is read as needed.
  Index first = 0;
  int n_threads = 0;
  ProgressCallback progress = {};
};

/// Filters along the frames of each frequency bin. docs/maths-rooms.md gives their formulas.
struct ConvolutiveModel {
  /// One row a bin.
  using Filters =
      Eigen::Matrix<std::complex<float>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  double sample_rate = 0;
  /// Samples from one frame to the next.
  Index hop = 0;
  /// How many sources the filters separate.
  Index n_sources = 0;
  /// Sources × lags × microphones: each source without its late echoes.
  Filters unmixing;
  /// Sources × other sources × lags: what is left of the others in each.
  Filters crosstalk;
  /// Microphones × sources × lags: how each microphone hears each source.
  Filters responses;
  Vector<double> mean;
  /// The sources that are put out, loudest first.
  std::vector<Index> components;
  /// Each component's power over that of the reference.
  Vector<double> explained_variance_ratio;
  /// The microphone that the components are heard at: 0, unless that one is dead.
  Index reference = 0;
  bool dereverberate = false;
  /// How many of the microphones are neither dead nor copies, and the recording's length.
  Index rank = 0;
  Index n_samples = 0;

  [[nodiscard]] Index n_components() const { return std::ssize(components); }
  [[nodiscard]] Index n_channels() const { return mean.size(); }

  /// Throws std::invalid_argument if the fields do not fit together.
  void validate() const;

  /// Writes the components, samples × components, into `out`, which must not overlap `x`.
  void transform(const SampleStream& x, const OutputBlock& out,
                 const ConvolutiveRun& run = {}) const;
  /// Writes each component as each microphone hears it, echoes included. Component k at
  /// microphone m is column m · n_components + k.
  void images(const SampleStream& x, const OutputBlock& out, const ConvolutiveRun& run = {}) const;
  /// Writes `x` less the images of the listed components.
  void remove(const SampleStream& x, const std::vector<Index>& unwanted, const OutputBlock& out,
              const ConvolutiveRun& run = {}) const;

  /// The components of an Eigen matrix, in its precision.
  template <class Derived>
  [[nodiscard]] auto transform(const Eigen::DenseBase<Derived>& x) const {
    Matrix<typename Derived::Scalar> out(x.rows(), n_components());
    transform(as_source(x), OutputBlock::view(out));
    return out;
  }
};

/// Separates samples × microphones. Bad input throws std::invalid_argument.
ConvolutiveModel fit_convolutive(const SampleStream& x, const ConvolutiveOptions& options = {});

template <class Derived>
ConvolutiveModel fit_convolutive(const Eigen::DenseBase<Derived>& x,
                                 const ConvolutiveOptions& options = {}) {
  return fit_convolutive(as_source(x), options);
}

/// Whether sound needs `fit_convolutive`: its channels hear the same sources with different
/// delays. False for an instantaneous mixture, and for whatever `fit_convolutive` would refuse as
/// too short or as having too few or too many channels.
bool is_convolutive(const SampleStream& x, double sample_rate, int n_threads = 0,
                    const ProgressCallback& progress = {});

}  // namespace unbraid
