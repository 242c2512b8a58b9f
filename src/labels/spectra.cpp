#include "labels/spectra.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

#include "numeric/fourier.hpp"
#include "runtime/scratch.hpp"

namespace unbraid::labels {
namespace {

constexpr Index kWidth = FourierBatch::kWidth;
/// kWidth signals side by side.
using Points = Eigen::Map<Eigen::Array<float, kWidth, Eigen::Dynamic>>;
using Lanes = Eigen::Array<float, kWidth, 1>;

struct Frames {
  Index length = 0;
  std::vector<Index> starts;
};

/// Frames of `seconds`, or of the longest piece where that is shorter.
Frames frames_of(const Excerpt& excerpt, double seconds) {
  Frames frames;
  for (const auto& [first, stop] : excerpt.pieces) {
    frames.length = std::max(frames.length, stop - first);
  }
  frames.length = std::clamp<Index>(excerpt.samples_in(seconds), 1, frames.length);
  for (const auto& [first, stop] : excerpt.pieces) {
    for (Index at = first; at + frames.length <= stop; at += (frames.length + 1) / 2) {
      frames.starts.push_back(at);
    }
  }
  return frames;
}

/// The transforms of up to kWidth components, a frame at a time.
class Batch {
 public:
  Batch(const Excerpt& excerpt, const FourierBatch& fourier, Index number)
      : first(number * kWidth),
        count(std::min(kWidth, excerpt.n_components - first)),
        excerpt_(excerpt),
        fourier_(fourier),
        memory_(sizeof(float) * kWidth * fourier.length()) {}

  [[nodiscard]] Points points() const { return {memory_.as<float>(), kWidth, fourier_.length()}; }

  void transform_frame(Index start, const Eigen::ArrayXf& window) const {
    points().setZero();
    points().topLeftCorner(count, window.size()) =
        (excerpt_.signals.block(start, first, window.size(), count).array().colwise() * window)
            .transpose();
    fourier_.transform(points().data());
  }

  [[nodiscard]] Lanes power(Index k) const {
    const auto [low, high] = fourier_.real_bins(points().data(), k);
    return (Lanes() << low.re.square() + low.im.square(), high.re.square() + high.im.square())
        .finished();
  }

  const Index first;
  const Index count;

 private:
  const Excerpt& excerpt_;
  const FourierBatch& fourier_;
  AlignedBytes memory_;
};

void for_each_batch(const Excerpt& excerpt, const FourierBatch& fourier, const Execution& execution,
                    const std::function<void(const Batch&)>& task) {
  execution.for_each((excerpt.n_components + kWidth - 1) / kWidth,
                     400.0 * static_cast<double>(excerpt.signals.size()),
                     [&](Index number) { task(Batch(excerpt, fourier, number)); });
}

Index power_of_two_from(double size) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(std::max(size, 2.0))));
}

}  // namespace

Spectra measure_spectra(const Excerpt& excerpt, const Execution& execution) {
  const Frames frames = frames_of(excerpt, 1);
  const Index n_frames = std::ssize(frames.starts);
  const Eigen::ArrayXf window =
      0.54F - 0.46F * Eigen::ArrayXf::LinSpaced(frames.length, 0, 2 * std::numbers::pi).cos();
  // Padded so that each whole hertz has a bin within an eighth of it.
  const FourierBatch fourier(power_of_two_from(4 * excerpt.rate));
  const double bins_a_hertz = static_cast<double>(fourier.length()) / excerpt.rate;
  const Index n_hertz = static_cast<Index>(excerpt.rate / 2) + 1;

  Spectra spectra{Eigen::ArrayXXd(n_hertz, excerpt.n_components),
                  Eigen::ArrayXXd(n_hertz, excerpt.n_components)};
  for_each_batch(excerpt, fourier, execution, [&](const Batch& batch) {
    Eigen::ArrayXXf powers(kWidth * n_hertz, n_frames);
    for (Index frame = 0; frame < n_frames; ++frame) {
      batch.transform_frame(frames.starts[frame], window);
      for (Index hz = 0; hz < n_hertz; ++hz) {
        powers.col(frame).segment<kWidth>(hz * kWidth) =
            batch.power(std::lround(static_cast<double>(hz) * bins_a_hertz));
      }
    }
    for (Index hz = 0; hz < n_hertz; ++hz) {
      for (Index k = 0; k < batch.count; ++k) {
        const Series over_time = powers.row(hz * kWidth + k).cast<double>();
        spectra.mean(hz, batch.first + k) = over_time.mean();
        spectra.median(hz, batch.first + k) = median(over_time);
      }
    }
  });
  return spectra;
}

Eigen::ArrayXXd measure_autocorrelations(const Excerpt& excerpt, double highest_hz,
                                         const Execution& execution) {
  const Frames frames = frames_of(excerpt, 3);
  const Index n_lags = static_cast<Index>(excerpt.rate) + 1;
  const FourierBatch fourier(power_of_two_from(static_cast<double>(frames.length + n_lags)));
  const Index size = fourier.length();
  const Index highest = std::min(size / 2, std::lround(highest_hz / excerpt.rate * double(size)));
  const Eigen::ArrayXf window = Eigen::ArrayXf::Ones(frames.length);

  Eigen::ArrayXXd lags = Eigen::ArrayXXd::Zero(n_lags, excerpt.n_components);
  for_each_batch(excerpt, fourier, execution, [&](const Batch& batch) {
    Eigen::ArrayXXf power = Eigen::ArrayXXf::Zero(kWidth, size);
    for (const Index start : frames.starts) {
      batch.transform_frame(start, window);
      for (Index k = 0; k <= highest; ++k) power.col(k) += batch.power(k);
    }
    for (Index k = 1; k < size / 2; ++k) power.col(size - k) = power.col(k);
    // The power is real and even, so the forward transform inverts it.
    batch.points() = power;
    fourier.transform(batch.points().data());
    for (Index lag = 0; lag < std::min(n_lags, frames.length); ++lag) {
      const auto [low, high] = fourier.real_bins(batch.points().data(), lag);
      const Lanes sums = (Lanes() << low.re, high.re).finished();
      // A long lag has fewer products. Where it has hardly any, their mean is noise.
      const auto products = std::max<Index>(frames.length - lag, frames.length * 2 / 3);
      lags.row(lag).segment(batch.first, batch.count) =
          sums.head(batch.count).cast<double>() / static_cast<double>(std::max<Index>(products, 1));
    }
  });
  for (auto column : lags.colwise()) column *= ratio(1, column[0]);
  return lags;
}

}  // namespace unbraid::labels
