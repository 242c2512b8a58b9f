#include "whitening/pauses.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "numeric/dense.hpp"
#include "passes/sums/activity.hpp"

namespace unbraid {
namespace {

constexpr Index kSpan = Excerpt::kSpan;
// Of an output's mean power: 12 dB down over a span, and 24 dB down for a sample on its own.
constexpr double kFaintSpan = 0.06;
constexpr double kFaintSample = 0.004;
// Scattered pauses are sought among this many samples, of which they must be 1 in `kRarest`.
constexpr Index kSearched = 1024;
constexpr Index kRarest = 64;
// Where less is left, the loud part is an event and no recording.
constexpr double kMostPauses = 0.9;
// How much more seldom than independence predicts an output must be faint while others sound.
constexpr double kMostAlone = 0.25;
// Or, for single samples, how much more often than it predicts all must be faint together.
constexpr double kMostByChance = 3;

// Outputs do not rest at their mean if they are skewed. The stillest span is in a pause, if any is.
Eigen::VectorXd stillest_point(const Eigen::MatrixXd& y, const Eigen::VectorXd& power) {
  Eigen::VectorXd unrest = Eigen::VectorXd::Zero(y.rows() / kSpan);
  for (Index r = 0; r < y.cols(); ++r) {
    for (Index s = 0; s < unrest.size(); ++s) {
      const auto span = y.col(r).segment<kSpan>(s * kSpan).array();
      unrest(s) += (span - span.mean()).square().sum() / power(r * power.size() / y.cols());
    }
  }
  const Index stillest = std::ranges::min_element(unrest) - unrest.begin();
  return y.middleRows(stillest * kSpan, kSpan).colwise().mean();
}

// Samples that crowd about a point also crowd on a line, which is quicker to search.
Eigen::VectorXd most_crowded_point(const Eigen::MatrixXd& y, const Eigen::VectorXd& power,
                                   Index crowd) {
  Eigen::VectorXd line = Eigen::VectorXd::Zero(y.rows());
  for (Index r = 0; r < y.cols(); ++r) {
    line += y.col(r) / std::sqrt(power(r * power.size() / y.cols()));
  }
  std::vector<Index> order(y.rows());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index t) { return line(t); });
  const auto width = [&](Index k) { return line(order[k + crowd - 1]) - line(order[k]); };
  Index tightest = 0;
  for (Index k = 1; k + crowd <= y.rows(); ++k) {
    if (width(k) < width(tightest)) tightest = k;
  }
  const std::vector<Index> members(order.begin() + tightest, order.begin() + tightest + crowd);
  Eigen::MatrixXd values = y(members, Eigen::placeholders::all);
  for (auto column : values.colwise()) std::ranges::sort(column);
  return values.row(crowd / 2);
}

// Independent sources also pause together at times, but then each does so on its own as well.
bool share_pauses(const Eigen::MatrixXd& y, const Loudness& loudness, Index fewest) {
  const Eigen::ArrayXXd energies =
      span_energies(y, loudness.point, loudness.limits.size(), loudness.window);
  const Eigen::ArrayXXd faint =
      (energies < loudness.limits.transpose().array().replicate(energies.rows(), 1)).cast<double>();
  const Eigen::ArrayXd n_sounding = (1 - faint).rowwise().sum();
  const Index n_pauses = (n_sounding == 0).count();
  const auto pauses = static_cast<double>(n_pauses);
  if (n_pauses < fewest || pauses > kMostPauses * static_cast<double>(faint.rows())) return false;
  const double by_chance = faint.colwise().mean().prod() * static_cast<double>(faint.rows());
  if (loudness.window == 1 && pauses > kMostByChance * by_chance) return true;
  for (Index i = 0; i < faint.cols(); ++i) {
    const double alone = faint.col(i).sum() - pauses;
    const auto others_sound = static_cast<double>((n_sounding > 1 - faint.col(i)).count());
    if (alone < kMostAlone * faint.col(i).mean() * others_sound) return true;
  }
  return false;
}

}  // namespace

std::optional<Unpaused> without_pauses(const Excerpt& x, const Eigen::MatrixXd& unmixing) {
  const Index n = x.source().is_complex() ? unmixing.rows() / 2 : unmixing.rows();
  if (n < 2 || !x.is_long_enough_to_cut()) return std::nullopt;
  const Eigen::MatrixXd y = multiply<double>(x.probes(), unmixing.transpose());
  const Eigen::VectorXd power =
      span_energies(y, y.colwise().mean(), n, kSpan).colwise().mean() / kSpan;
  if (!(power.array() > 0 && power.array().isFinite()).all()) return std::nullopt;
  const auto loud_counts = [&](const Loudness& loudness) {
    return count_loud(x.samples().projected(unmixing), loudness).counts;
  };

  const Loudness spans{stillest_point(y, power), kFaintSpan * kSpan * power, kSpan};
  if (share_pauses(y, spans, 2)) {
    // A cut takes its first window, and on each side a span in which the pause begins or ends.
    const auto loud =
        x.without(loud_counts(spans).array() == 0, {.before = 2 * kSpan, .after = kSpan});
    if (!loud) return std::nullopt;
    return Unpaused{*loud, 2 * loud->size() < x.size()};
  }

  const Index step = (y.rows() + kSearched - 1) / kSearched;
  const Eigen::MatrixXd few = y(Eigen::seq(0, y.rows() - 1, step), Eigen::placeholders::all);
  const Index crowd = kSearched / kRarest;
  const Loudness samples{most_crowded_point(few, power, crowd), kFaintSample * power};
  if (!share_pauses(few, samples, crowd)) return std::nullopt;
  const auto cell = static_cast<double>(cell_length(x.size()));
  const Eigen::VectorXd counts = loud_counts(samples);
  const auto loud = x.without(counts.array() < cell, {});
  if (!loud) return std::nullopt;
  // A scattered disturbance is rarer, and whole cells hold only some of the loud samples.
  return Unpaused{*loud, 4 * counts.sum() < static_cast<double>(x.size())};
}

}  // namespace unbraid
