#include "passes/sums/activity.hpp"

#include <algorithm>

namespace unbraid {
namespace {

constexpr Index kMostCells = Index{1} << 18;
constexpr double kFlopsPerValue = 20;

using Values = Eigen::Map<Eigen::ArrayXd>;

Values take(Scratch& scratch, Index count) { return {scratch.take<double>(count), count}; }

/// The first parameter of both passes is the number of samples.
class Cells {
 public:
  explicit Cells(Index n_samples)
      : length_(cell_length(n_samples)), count_((n_samples + length_ - 1) / length_) {}

  [[nodiscard]] Index count() const { return count_; }

  /// Counts the samples from `first` on whose mark is not 0.
  void add(const Values& marks, Index first, double* counts) const {
    for (Index t = 0; t < marks.size(); ++t) {
      if (marks(t) != 0) ++counts[(first + t) / length_];
    }
  }

 private:
  Index length_;
  Index count_;
};

class ChangePass final : public Pass {
 public:
  static constexpr std::string_view kName = "changes";
  using Spec = Index;

  ChangePass(Spec spec, Index rows) : cells_(spec), rows_(rows) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = cells_.count(),
            .flops = kFlopsPerValue * static_cast<double>(rows_),
            .history = 1,
            .in_double = true};
  }

  using Pass::add;
  void add(const Tile<double>& tile, Scratch& scratch, double* sums) const override {
    Values moved = take(scratch, tile.length);
    moved.setZero();
    if (tile.elapsed == 0) moved(0) = 1;
    for (Index r = 0; r < rows_; ++r) {
      moved += (Values(tile.row(r), tile.length) - Values(tile.row(r) - 1, tile.length)).abs();
    }
    cells_.add(moved, tile.first, sums);
  }

 private:
  Cells cells_;
  Index rows_;
};

// Sums: the fields of LoudSamples, in order.
class LoudnessPass final : public Pass {
 public:
  static constexpr std::string_view kName = "loudness";
  struct Spec {
    Index n;
    Loudness loudness;
    auto fields(this auto& self) {
      return std::tie(self.n, self.loudness.point, self.loudness.limits, self.loudness.window);
    }
  };

  LoudnessPass(const Spec& spec, Index) : cells_(spec.n), loudness_(spec.loudness) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = cells_.count() + 2 * loudness_.limits.size() + 1,
            .flops = kFlopsPerValue * static_cast<double>(loudness_.point.size()),
            .history = loudness_.window - 1,
            .in_double = true};
  }

  using Pass::add;
  void add(const Tile<double>& tile, Scratch& scratch, double* sums) const override {
    const Index n = loudness_.limits.size();
    const Index parts = tile.rows / n;
    const Index earlier = loudness_.window - 1;
    Values loud = take(scratch, tile.length);
    loud.setZero();
    loud.head(std::clamp<Index>(earlier - tile.elapsed, 0, tile.length)).setOnes();
    const auto row = [&](Index r) { return Values(tile.row(r) - earlier, earlier + tile.length); };
    for (Index i = 0; i < n; ++i) {
      // The signal's first row becomes its power.
      Values power = row(parts * i);
      power = (power - loudness_.point(parts * i)).square();
      if (parts == 2) power += (row(2 * i + 1) - loudness_.point(2 * i + 1)).square();
      double before = power.head(earlier).sum();
      for (Index t = 0; t < tile.length; ++t) {
        if (before + power(t + earlier) >= loudness_.limits(i)) loud(t) = 1;
        before += power(t + earlier) - power(t);
      }
    }
    cells_.add(loud, tile.first, sums);
    sums += cells_.count();
    Values total = take(scratch, tile.length);
    total.setZero();
    for (Index i = 0; i < n; ++i) {
      const auto power = loud * Values(tile.row(parts * i), tile.length);
      sums[i] += power.sum();
      sums[n + i] += power.square().sum();
      total += power;
    }
    sums[2 * n] += total.square().sum();
  }

 private:
  Cells cells_;
  Loudness loudness_;
};

}  // namespace

extern const PassKind kChangePass = kind_of<ChangePass>();
extern const PassKind kLoudnessPass = kind_of<LoudnessPass>();

Index cell_length(Index n_samples) { return (n_samples + kMostCells - 1) / kMostCells; }

Eigen::VectorXd count_changes(const Samples& samples) {
  return samples.run<ChangePass>(samples.size());
}

LoudSamples count_loud(const Samples& samples, const Loudness& loudness) {
  const Eigen::VectorXd sums = samples.run<LoudnessPass>({samples.size(), loudness});
  const Index cells = Cells(samples.size()).count();
  const Index n = loudness.limits.size();
  return {sums.head(cells), sums.segment(cells, n), sums.segment(cells + n, n),
          sums(cells + 2 * n)};
}

}  // namespace unbraid
