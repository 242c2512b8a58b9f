// A high-pass by overlap-save, on many channels at once.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <numbers>
#include <unbraid/preparation.hpp>

#include "numeric/fourier.hpp"
#include "numeric/require.hpp"
#include "passes/blocks.hpp"
#include "runtime/execution.hpp"
#include "runtime/scratch.hpp"

namespace unbraid {
namespace {

// A Hamming-windowed filter of n taps has a transition this many n-ths of the sample rate wide.
constexpr double kHammingWidth = 3.3;
constexpr double kMostTaps = 1 << 22;
constexpr Index kWidth = FourierBatch::kWidth;

using Lanes = Eigen::Array<double, kWidth, 1>;
using Point = Eigen::Map<Eigen::Array<float, kWidth, 1>>;

/// Up to kWidth real rows of one stretch, extended without end by odd reflection.
class Strip {
 public:
  Strip(const SampleBlock& x, Span stretch, Index first_row)
      : x_(x), stretch_(stretch), width_(std::min(kWidth, rows_of(x) - first_row)) {
    const Index parts = parts_of(x.type);
    for (Index lane = 0; lane < kWidth; ++lane) {
      const Index row = first_row + std::min(lane, width_ - 1);
      offsets_[lane] = row / parts * parts * x.channel_stride + row % parts;
    }
  }

  [[nodiscard]] Index width() const { return width_; }

  [[nodiscard]] Lanes at(Index t) const {
    const Index last = stretch_.end - 1;
    if (t < stretch_.first) return 2 * stored(stretch_.first) - at(2 * stretch_.first - t);
    if (t > last) return 2 * stored(last) - at(2 * last - t);
    return stored(t);
  }

 private:
  [[nodiscard]] Lanes stored(Index t) const {
    const auto read = [&](const auto* data) -> Lanes {
      const auto* sample = data + parts_of(x_.type) * t * x_.sample_stride;
      return Lanes::NullaryExpr([&](Index lane) -> double { return sample[offsets_[lane]]; });
    };
    return holds_doubles(x_.type) ? read(static_cast<const double*>(x_.data))
                                  : read(static_cast<const float*>(x_.data));
  }

  const SampleBlock& x_;
  Span stretch_;
  Index width_;
  std::array<Index, kWidth> offsets_{};
};

/// The filter's response at `length` frequencies, over `length`. It is real, so the two signals
/// that share a complex transform stay apart.
class Convolution {
 public:
  Convolution(const Eigen::VectorXd& taps, Index length)
      : fourier_(length), reach_(taps.size() - 1), response_(length) {
    const AlignedBytes memory(sizeof(float) * kWidth * length);
    auto* points = memory.as<float>();
    std::fill_n(points, kWidth * length, 0.0F);
    for (Index lag = -reach_; lag <= reach_; ++lag) {
      points[(lag & (length - 1)) * kWidth] = static_cast<float>(taps(std::abs(lag)));
    }
    fourier_.transform(points);
    for (Index k = 0; k < length; ++k) {
      response_(k) = fourier_.bin(points, k).re(0) / static_cast<float>(length);
    }
  }

  /// Calls `write(t, values)` for each sample of `part`.
  void run(const Strip& strip, Span part, const auto& write) const {
    const Index length = fourier_.length();
    const AlignedBytes memory(2 * sizeof(float) * kWidth * length);
    auto* signal = memory.as<float>();
    float* spectrum = signal + kWidth * length;
    const auto size = load(strip, {part.first - reach_, part.end + reach_}, signal);
    fourier_.transform(signal);
    for (Index k = 0; k < length; ++k) {
      const auto [re, im] = fourier_.bin(signal, k);
      Point(spectrum + k * kWidth) << response_(k) * re, response_(k) * im;
    }
    // A second forward transform gives the signal backwards.
    fourier_.transform(spectrum);
    for (Index t = part.first; t < part.end; ++t) {
      const auto [re, im] = fourier_.bin(spectrum, part.first - reach_ - t);
      write(t, size * (Point::PlainObject() << re, im).finished());
    }
  }

 private:
  // Offsets, trends and units would use up float32's digits. The filter ignores a straight line,
  // so one is taken out in double, and each lane is divided by the size that is returned.
  Point::PlainObject load(const Strip& strip, Span window, float* points) const {
    const Index count = window.end - window.first;
    const Lanes start = strip.at(window.first);
    const Lanes slope = (strip.at(window.end - 1) - start) / static_cast<double>(count - 1);
    Point::PlainObject size = Point::PlainObject::Zero();
    for (Index i = 0; i < count; ++i) {
      Point point(points + i * kWidth);
      point = (strip.at(window.first + i) - start - static_cast<double>(i) * slope).cast<float>();
      size = size.max(point.abs());
    }
    const Point::PlainObject inverse = size.max(std::numeric_limits<float>::min()).inverse();
    for (Index i = 0; i < count; ++i) Point(points + i * kWidth) *= inverse;
    std::fill(points + count * kWidth, points + fourier_.length() * kWidth, 0.0F);
    return size;
  }

  FourierBatch fourier_;
  Index reach_;
  Eigen::VectorXf response_;
};

void subtract_mean(const Strip& strip, Span whole, Span part, const auto& write) {
  const Lanes start = strip.at(whole.first);
  Lanes mean = Lanes::Zero();
  for (Index t = whole.first; t < whole.end; ++t) mean += strip.at(t) - start;
  mean /= static_cast<double>(whole.end - whole.first);
  for (Index t = part.first; t < part.end; ++t) {
    write(t, (strip.at(t) - start - mean).cast<float>());
  }
}

/// A part of a stretch that one transform gives. A short stretch needs no convolution.
struct Job {
  Span whole;
  Span part;
  const Convolution* convolution;
};

Index power_of_two_from(Index count) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(count)));
}

}  // namespace

HighPass::HighPass(double edge_hz, double sample_rate) : short_length_(sample_rate / edge_hz / 2) {
  require(edge_hz > 0 && edge_hz < sample_rate / 2,
          "the high-pass edge must lie between 0 and half the sample rate (", sample_rate / 2,
          " Hz), not at ", edge_hz, " Hz; 0 turns it off");
  const double transition = std::min(std::max(edge_hz / 4, 2.0), edge_hz);
  const double n_taps = std::nearbyint(kHammingWidth * sample_rate / transition);
  require(n_taps <= kMostTaps, "a high-pass at ", edge_hz, " Hz is too low for ", sample_rate,
          " Hz data");
  // An impulse less a windowed sinc.
  const auto half = static_cast<Index>(n_taps) / 2;
  const Eigen::ArrayXd angle =
      std::numbers::pi * Eigen::ArrayXd::LinSpaced(half + 1, 0, static_cast<double>(half));
  const Eigen::ArrayXd phase = angle * (2 * edge_hz - transition) / sample_rate;
  const Eigen::ArrayXd low_pass = (phase > 0).select(phase.sin() / phase, 1) *
                                  (0.54 + 0.46 * (angle / static_cast<double>(half)).cos());
  taps_ = -low_pass / (2 * low_pass.sum() - low_pass(0));
  taps_(0) += 1;
}

void HighPass::apply(const SampleBlock& x, std::span<const Span> stretches, Index first,
                     const OutputBlock& out, int n_threads) const {
  const Index rows = rows_of(x);
  require(!holds_doubles(out.type) && out.n_channels == x.n_channels &&
              parts_of(out.type) == parts_of(x.type) &&
              (out.n_channels < 2 || out.channel_stride == 1 || out.n_samples == 0),
          "the filter's output must be in single precision, with the channels side by side");
  const auto sample = [&](Index t) {
    return static_cast<float*>(out.data) + (t - first) * out.sample_stride * parts_of(out.type);
  };
  for (Index t = first; t < first + out.n_samples; ++t) std::fill_n(sample(t), rows, 0.0F);

  // Longer transforms would waste less on the overlap, but leave the cache.
  const Index longest = power_of_two_from(std::max<Index>(6 * reach(), 256));
  std::map<Index, Convolution> convolutions;
  std::vector<Job> jobs;
  for (const Span whole : stretches) {
    require(0 <= whole.first && whole.first <= whole.end && whole.end <= x.n_samples,
            "a stretch lies outside the data");
    const bool is_short = static_cast<double>(whole.end - whole.first) <= short_length_;
    const Index end = std::min(whole.end, first + out.n_samples);
    for (Index t = std::max(whole.first, first); t < end; t = jobs.back().part.end) {
      const Index length = std::min(longest, power_of_two_from(end - t + 2 * reach()));
      jobs.push_back(
          {whole,
           {t, std::min(end, t + length - 2 * reach())},
           is_short ? nullptr : &convolutions.try_emplace(length, taps_, length).first->second});
    }
  }

  const Index n_strips = (rows + kWidth - 1) / kWidth;
  const auto flops = 100.0 * static_cast<double>(out.n_samples * n_strips * kWidth);
  Execution(n_threads).for_each(std::ssize(jobs) * n_strips, flops, [&](Index task) {
    const auto& [whole, part, convolution] = jobs[task / n_strips];
    const Index first_row = task % n_strips * kWidth;
    const Strip strip(x, whole, first_row);
    const auto write = [&](Index t, const Point::PlainObject& values) {
      std::copy_n(values.data(), strip.width(), sample(t) + first_row);
    };
    if (convolution == nullptr) {
      subtract_mean(strip, whole, part, write);
    } else {
      convolution->run(strip, part, write);
    }
  });
}

}  // namespace unbraid
