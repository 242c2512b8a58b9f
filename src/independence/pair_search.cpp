#include "independence/pair_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "independence/power_divergence.hpp"

namespace unbraid {
namespace {

constexpr int kAngles = 16;
constexpr int kMostSweeps = 20;
constexpr int kMostCells = 10;
constexpr float kBlur = 0.15F;
// In real recordings nearly every pair is dependent, so a sweep tries only the worst.
constexpr Index kPairsPerSignal = 2;
// In standard deviations of the statistic: a pair worth trying, and a turn worth taking.
constexpr double kDependent = 2.5;
constexpr double kLeastDrop = 3;
constexpr double kMostRemaining = 0.7;

using Signal = Eigen::Array<float, 1, Eigen::Dynamic>;
using Cells = std::vector<std::uint8_t>;

/// Cuts a signal into nearly equiprobable cells without sorting: it is squashed onto 256 levels,
/// and whole levels are dealt out, which also keeps ties together.
Cells cut(const Signal& y, int n_cells) {
  const Index size = y.size();
  const float spread = y.abs().mean() + 1e-20F;
  Cells cells(size);
  Eigen::Map<Eigen::Array<std::uint8_t, 1, Eigen::Dynamic>>(cells.data(), size) =
      (y / (y.abs() + spread) * 127.9F + 128).cast<int>().cast<std::uint8_t>();
  std::array<int, 256> counts{};
  for (const std::uint8_t level : cells) ++counts[level];
  std::array<std::uint8_t, 256> cell_of{};
  const float per_sample = static_cast<float>(n_cells) / static_cast<float>(2 * size + 1);
  for (int level = 0, below = 0; level < 256; below += counts[level++]) {
    cell_of[level] =
        static_cast<std::uint8_t>(static_cast<float>(2 * below + counts[level]) * per_sample);
  }
  for (std::uint8_t& cell : cells) cell = cell_of[cell];
  return cells;
}

/// Adds a little Gaussian noise, which favours no angle. Without it, the cells of a binary or
/// sparse source show the faintest trace of another, and the statistic is low only at the exact
/// solution.
void blur(SignalRows& y, std::uint64_t seed) {
  // The sum of four uniform 16-bit numbers is Gaussian enough.
  const float scale = kBlur * std::sqrt(3.0F) / 65536;
  std::mt19937_64 random(seed);
  for (float& value : y.reshaped<Eigen::RowMajor>()) {
    const std::uint64_t bits = random();
    const auto sum = (bits & 0xFFFF) + (bits >> 16 & 0xFFFF) + (bits >> 32 & 0xFFFF) + (bits >> 48);
    value += scale * static_cast<float>(static_cast<int>(sum) - 131070);
  }
}

class PairSearch {
 public:
  PairSearch(SignalRows signals, double lambda, Execution& execution)
      : y_(std::move(signals)),
        lambda_(lambda),
        execution_(execution),
        n_cells_(std::clamp(static_cast<int>(std::sqrt(static_cast<double>(y_.cols()) / 20)), 3,
                            kMostCells)),
        rotation_(Eigen::MatrixXd::Identity(y_.rows(), y_.rows())),
        cells_(y_.rows()),
        changed_(y_.rows(), true) {}

  [[nodiscard]] const Eigen::MatrixXd& rotation() const { return rotation_; }

  /// Tries the most dependent pairs among those that have changed. False if none was turned.
  bool sweep() {
    std::vector<Pair> pairs = dependent_pairs();
    const auto budget = std::ranges::count(changed_, true) * kPairsPerSignal;
    pairs.resize(std::min(std::ssize(pairs), y_.rows() <= 8 ? std::ssize(pairs) : budget));
    changed_.assign(changed_.size(), false);
    bool turned = false;
    for (const Pair& pair : pairs) {
      turned = try_turn(pair.i, pair.j) || turned;
      execution_.poll();
    }
    return turned;
  }

 private:
  struct Pair {
    Index i, j;
    double excess;
  };

  /// The statistic's excess over its mean under independence, in standard deviations.
  [[nodiscard]] double excess(const Cells& a, const Cells& b) const {
    std::array<int, 16 * kMostCells> counts{};
    for (std::size_t t = 0; t < a.size(); ++t) ++counts[a[t] * 16 + b[t]];
    std::array<double, kMostCells> rows{}, columns{};
    for (int i = 0; i < n_cells_; ++i) {
      for (int j = 0; j < n_cells_; ++j) {
        rows[i] += counts[i * 16 + j];
        columns[j] += counts[i * 16 + j];
      }
    }
    std::array<double, kMostCells * kMostCells> observed{}, expected{};
    std::size_t used = 0;
    for (int i = 0; i < n_cells_; ++i) {
      for (int j = 0; j < n_cells_; ++j) {
        if (rows[i] * columns[j] == 0) continue;
        // The statistic is infinite at an empty cell from λ = −1 down.
        observed[used] = std::max<double>(counts[i * 16 + j], lambda_ < 0 ? 0.5 : 0);
        expected[used++] = rows[i] * columns[j] / static_cast<double>(a.size());
      }
    }
    const auto filled = [](const auto& margin) {
      return static_cast<double>(std::ranges::count_if(margin, [](double m) { return m > 0; }));
    };
    const double dof = std::max((filled(rows) - 1) * (filled(columns) - 1), 1.0);
    const double statistic =
        power_divergence({observed.data(), used}, {expected.data(), used}, lambda_);
    return (statistic - dof) / std::sqrt(2 * dof);
  }

  std::vector<Pair> dependent_pairs() {
    std::vector<Pair> pairs;
    for (Index i = 0; i < y_.rows(); ++i) {
      if (changed_[i]) cells_[i] = cut(y_.row(i), n_cells_);
      for (Index j = 0; j < i; ++j) {
        if (changed_[i] || changed_[j]) pairs.push_back({i, j, 0});
      }
    }
    constexpr Index kBatch = 16;
    const Index count = std::ssize(pairs);
    execution_.for_each((count + kBatch - 1) / kBatch,
                        60.0 * static_cast<double>(count * y_.cols()), [&](Index batch) {
                          for (Index p = batch * kBatch; p < std::min(count, (batch + 1) * kBatch);
                               ++p) {
                            pairs[p].excess = excess(cells_[pairs[p].i], cells_[pairs[p].j]);
                          }
                        });
    std::erase_if(pairs, [](const Pair& pair) { return !(pair.excess > kDependent); });
    std::ranges::stable_sort(pairs, std::greater<>(), &Pair::excess);
    return pairs;
  }

  bool try_turn(Index i, Index j) {
    const auto turn = [](Index step) {
      const double angle = std::numbers::pi / 2 * static_cast<double>(step) / kAngles;
      return Eigen::Matrix2d{{std::cos(angle), std::sin(angle)},
                             {-std::sin(angle), std::cos(angle)}};
    };
    std::array<double, kAngles> found{};
    execution_.for_each(kAngles, 300.0 * kAngles * static_cast<double>(y_.cols()), [&](Index step) {
      const Eigen::Matrix2f by = turn(step).cast<float>();
      found[step] = excess(cut(by(0, 0) * y_.row(i) + by(0, 1) * y_.row(j), n_cells_),
                           cut(by(1, 0) * y_.row(i) + by(1, 1) * y_.row(j), n_cells_));
    });
    // Dependence that a turn only dents, such as a shared loudness, says nothing of the angle.
    const Index best = std::ranges::min_element(found) - found.begin();
    if (!(found[best] < std::min(found[0] - kLeastDrop, kMostRemaining * found[0]))) return false;

    const Eigen::Matrix2d by = turn(best > kAngles / 2 ? best - kAngles : best);
    const std::array<Index, 2> both = {i, j};
    rotation_(both, Eigen::placeholders::all) =
        (by * rotation_(both, Eigen::placeholders::all)).eval();
    y_(both, Eigen::placeholders::all) =
        (by.cast<float>() * y_(both, Eigen::placeholders::all)).eval();
    changed_[i] = changed_[j] = true;
    return true;
  }

  SignalRows y_;
  double lambda_;
  Execution& execution_;
  int n_cells_;
  Eigen::MatrixXd rotation_;
  std::vector<Cells> cells_;
  std::vector<bool> changed_;
};

}  // namespace

Eigen::MatrixXd search_pairs(const Samples& signals, Index n_samples, std::uint64_t seed,
                             double lambda) {
  SignalRows y = signals.subsample(n_samples, seed).collect();
  blur(y, seed);
  PairSearch search(std::move(y), lambda, signals.execution());
  for (int sweep = 0; sweep < kMostSweeps && search.sweep();) ++sweep;
  return search.rotation();
}

}  // namespace unbraid
