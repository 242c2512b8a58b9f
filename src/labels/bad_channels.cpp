// A sensor on the head shares its field with its neighbours. One that does not is noise.
#include <algorithm>
#include <unbraid/sensors.hpp>

#include "labels/series.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"

namespace unbraid {
namespace {

using labels::median;
using labels::ratio;
using labels::Series;

constexpr Index kWindows = 32;
constexpr Index kShortestWindow = 128;
constexpr Index kLongestWindow = 1024;
/// A channel is alone if it correlates less with the one most like it (as in PREP).
constexpr double kAlone = 0.4;
/// It is noise if it also lies this many deviations under its type's usual correlation,
/// or if what it does not share is this many times the usual size.
constexpr double kUnusual = 3;
constexpr double kLoud = 3;
/// Under this share of the usual size, a lone channel holds just the amplifier's noise.
constexpr double kQuiet = 0.05;
/// What a filter's rounding leaves of a constant.
constexpr double kRounding = 1e-5;
/// Among fewer, no correlation is the usual one.
constexpr Index kFewestChannels = 4;

using Windows = std::vector<Eigen::MatrixXd>;

/// Windows × channels.
struct Likeness {
  Eigen::ArrayXXd size;
  /// With the channel that is most alike over all the windows, so that chance finds no partner.
  Eigen::ArrayXXd correlation;
};

Likeness compare(Windows windows) {
  const Index n = windows[0].cols();
  Likeness likeness{Eigen::ArrayXXd(windows.size(), n), Eigen::ArrayXXd(windows.size(), n)};
  Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(n, n);
  for (Index w = 0; w < std::ssize(windows); ++w) {
    for (Index c = 0; c < n; ++c) {
      auto channel = windows[w].col(c);
      likeness.size(w, c) = channel.norm() / std::sqrt(static_cast<double>(channel.size()));
      channel *= ratio(1, channel.norm());
    }
    sum += multiply<double>(windows[w].transpose(), windows[w]);
  }
  sum.diagonal().setZero();
  for (Index c = 0; c < n; ++c) {
    Index partner = 0;
    sum.col(c).cwiseAbs().maxCoeff(&partner);
    for (Index w = 0; w < std::ssize(windows); ++w) {
      likeness.correlation(w, c) = std::abs(windows[w].col(c).dot(windows[w].col(partner)));
    }
  }
  return likeness;
}

using Flags = Eigen::Array<bool, Eigen::Dynamic, Eigen::Dynamic>;

Flags is_loud_and_alone(const Likeness& likeness) {
  Eigen::ArrayXXd own = likeness.size * (1 - likeness.correlation.square()).max(0).sqrt();
  for (auto window : own.rowwise()) window *= ratio(1, median(window));
  return likeness.correlation < kAlone && own > kLoud;
}

Flags is_unusually_alone(const Likeness& likeness) {
  const Index n = likeness.correlation.cols();
  std::vector<double> partnered;
  for (Index c = 0; c < n; ++c) {
    const double usual = median(likeness.correlation.col(c));
    if (usual >= kAlone) partnered.push_back(usual);
  }
  // Where sensors are few or many are alone, none stands out by it.
  if (n < 2 * kFewestChannels || 3 * std::ssize(partnered) < 2 * n) {
    return Flags::Constant(likeness.size.rows(), n, false);
  }
  const Eigen::Map<const Series> usual(partnered.data(), std::ssize(partnered));
  const double centre = median(usual);
  const double deviation = 1.48 * median((usual - centre).abs());
  return likeness.correlation < std::min(kAlone, centre - kUnusual * deviation);
}

/// An average reference spreads one electrode's noise over all, and so gives it partners.
Windows less_their_median(Windows windows) {
  for (Eigen::MatrixXd& window : windows) {
    for (auto sample : window.rowwise()) sample.array() -= median(sample);
  }
  return windows;
}

/// Which windows of which channels are flat, and which are noise.
std::pair<Flags, Flags> judge(const Windows& windows, SensorType type) {
  const Likeness likeness = compare(windows);
  const Eigen::ArrayXXd& size = likeness.size;
  Flags flat = size <= (kRounding * size.colwise().maxCoeff()).replicate(size.rows(), 1);
  Flags noise = Flags::Constant(size.rows(), size.cols(), false);
  if (type != SensorType::other && size.cols() >= kFewestChannels) {
    for (Index w = 0; w < size.rows(); ++w) {
      const double usual = median(size.row(w));
      flat.row(w) = flat.row(w) || size.row(w) < kRounding * usual ||
                    (size.row(w) < kQuiet * usual && likeness.correlation.row(w) < kAlone);
    }
    noise = is_loud_and_alone(likeness) || is_unusually_alone(likeness);
    if (type == SensorType::eeg) {
      Flags again = is_loud_and_alone(compare(less_their_median(windows)));
      for (Index w = 0; w < size.rows(); ++w) {
        again.row(w) = again.row(w) && size.row(w) > kLoud * median(size.row(w));
      }
      noise = noise || again;
    }
  }
  return {flat, noise && !flat};
}

}  // namespace

std::vector<BadChannel> find_bad_channels(const SampleSource& x,
                                          const std::vector<SensorType>& types,
                                          const Stretches& stretches) {
  require(std::ssize(types) == x.n_channels(), "there are ", types.size(), " channel types for ",
          x.n_channels(), " channels");
  const Index length = std::clamp(x.n_samples() / kWindows, kShortestWindow, kLongestWindow);
  Windows all;
  for (const auto& [first, stop] : labels::spread_pieces(x, stretches, length, kWindows * length)) {
    Eigen::MatrixXd window = labels::read_matrix(x, first, stop - first);
    if (window.rows() < 2 || !window.allFinite()) continue;
    window.rowwise() -= window.row(0).eval();  // so that a constant comes out exactly zero
    window.rowwise() -= window.colwise().mean().eval();
    // A pause of the whole recording is no channel's fault.
    if (!window.isZero(0)) all.push_back(std::move(window));
  }
  if (all.empty()) return {};

  std::vector<BadChannel> bad;
  for (const SensorType type : labels::kSensorTypes) {
    std::vector<Index> channels;
    for (Index c = 0; c < x.n_channels(); ++c) {
      if (types[c] == type) channels.push_back(c);
    }
    if (channels.empty()) continue;
    Windows windows;
    for (const auto& window : all) windows.emplace_back(window(Eigen::placeholders::all, channels));
    const auto [flat, noise] = judge(windows, type);
    for (Index i = 0; i < std::ssize(channels); ++i) {
      const Index n_flat = flat.col(i).count();
      const Index n_noise = noise.col(i).count();
      const double share = static_cast<double>(n_flat + n_noise) / static_cast<double>(all.size());
      if (share > 0.5) bad.push_back({channels[i], n_flat >= n_noise, share});
    }
  }
  std::ranges::sort(bad, {}, &BadChannel::index);
  return bad;
}

}  // namespace unbraid
