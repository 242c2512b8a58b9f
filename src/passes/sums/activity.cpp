#include "passes/sums/activity.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/row_products.hpp"
#include "passes/sums/signal_filter.hpp"

namespace unbraid {
namespace {

constexpr Index kMostCounts = Index{1} << 18;
constexpr double kFlopsPerValue = 20;
// In nats: an event's cost before its size is named, which takes the logarithm of its power. So a
// value of 4 deviations costs as much as under Laplace's density or Student's t(3).
constexpr double kEventCost = 2.3;
constexpr double kLargestPower = 1e30;

struct Cells {
  Index length = 1;
  Index count = 0;

  static Cells of(const Samples& samples, Index most) {
    const Index length = (samples.size() + most - 1) / most;
    return {length, (samples.size() + length - 1) / length};
  }
};

class ChangePass final : public Pass {
 public:
  static constexpr std::string_view kName = "changes";
  using Spec = Cells;

  ChangePass(Spec cells, Index rows) : cells_(cells), rows_(rows) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = cells_.count,
            .flops = kFlopsPerValue * static_cast<double>(rows_),
            .history = 1,
            .in_double = true};
  }

  using Pass::add;
  void add(const Tile<double>& tile, Scratch& scratch, double* sums) const override {
    using Values = Eigen::Map<Eigen::ArrayXd>;
    Values moved(scratch.take<double>(tile.length), tile.length);
    moved.setZero();
    if (tile.elapsed == 0) moved(0) = 1;
    for (Index r = 0; r < rows_; ++r) {
      moved += (Values(tile.row(r), tile.length) - Values(tile.row(r) - 1, tile.length)).abs();
    }
    for (Index t = 0; t < tile.length; ++t) {
      if (moved(t) != 0) ++sums[(tile.first + t) / cells_.length];
    }
  }

 private:
  Cells cells_;
  Index rows_;
};

class FaintPass final : public Pass {
 public:
  static constexpr std::string_view kName = "faint";
  struct Spec {
    Cells cells;
    Eigen::VectorXf point;
    /// On the sum over the rows.
    double limit = 0;

    auto fields(this auto& self) { return std::tie(self.cells, self.point, self.limit); }
  };

  FaintPass(Spec spec, Index /*rows*/) : spec_(std::move(spec)) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = spec_.cells.count,
            .flops = kFlopsPerValue * static_cast<double>(spec_.point.size())};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    using Values = Eigen::Map<Eigen::ArrayXf>;
    Values power(scratch.take<float>(tile.length), tile.length);
    power.setZero();
    for (Index r = 0; r < tile.rows; ++r)
      power += (Values(tile.row(r), tile.length) - spec_.point(r)).square();
    for (Index t = 0; t < tile.length; ++t) {
      if (power(t) < spec_.limit) ++sums[(tile.first + t) / spec_.cells.length];
    }
  }

 private:
  Spec spec_;
};

// Sums: kFields for each cell, then the count of samples that are not finite.
class LoudnessPass final : public Pass {
 public:
  static constexpr std::string_view kName = "loudness";
  struct Spec {
    Cells cells;
    Eigen::VectorXd taps;
    /// Rows a signal.
    Index parts = 1;

    auto fields(this auto& self) { return std::tie(self.cells, self.taps, self.parts); }
  };
  enum Field : Index { kCount, kPower, kExcess, kEvidence, kFar, kFields };

  LoudnessPass(const Spec& spec, Index rows)
      : cells_(spec.cells), filter_(spec.taps), parts_(spec.parts), rows_(rows) {}

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = kFields * cells_.count + 1,
            .flops = static_cast<double>(rows_ * (2 * filter_.n_taps() + 20) + 200),
            .history = filter_.n_taps() - 1};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    kernels::Rows<const float> y = tile.view();
    if (filter_.n_taps() > 1) {
      const auto errors = scratch.take_rows<float>(rows_, tile.padded);
      for (Index r = 0; r < rows_; ++r) {
        filter_.apply({tile.row(r), 0, 1}, 0, tile.padded, {errors.data + r * errors.stride, 0, 1});
      }
      y = read_only(errors);
    }
    auto* energy = scratch.take<float>(tile.padded);
    kernels::active<kernels::RowProductKernels>().dot(y, y, tile.padded, energy);
    const double per_signal = static_cast<double>(parts_) / static_cast<double>(rows_);
    const double usual_evidence = std::exp(-kEventCost);
    const Index first = std::max<Index>(filter_.n_taps() - 1 - tile.elapsed, 0);
    double* own = sums + (tile.first + first) / cells_.length * kFields;
    for (Index t = first, place = (tile.first + first) % cells_.length; t < tile.length; ++t) {
      const bool is_finite = energy[t] < kLargestPower;
      const double power = is_finite ? energy[t] * per_signal : kLargestPower;
      // An event that doubles the power saves next to nothing.
      const bool is_usual = power < 2;
      const double excess = is_usual ? -kEventCost : is_finite ? excess_of(y, t, power) : 1;
      own[kCount] += 1;
      own[kPower] += power;
      own[kExcess] += excess;
      own[kEvidence] += is_usual ? usual_evidence : std::exp(std::min(excess, 100.0));
      own[kFar] += power > kFarPower && excess > 0 ? 1 : 0;
      if (!is_finite) ++sums[kFields * cells_.count];
      if (++place == cells_.length) std::tie(own, place) = std::pair(own + kFields, 0);
    }
  }

 private:
  [[nodiscard]] double excess_of(kernels::Rows<const float> y, Index t, double mean_power) const {
    const auto parts = static_cast<double>(parts_);
    double apart = 0;
    for (Index r = 0; r < rows_; r += parts_) {
      double power = 0;
      for (Index k = r; k < r + parts_; ++k)
        power += y.data[k * y.stride + t] * y.data[k * y.stride + t];
      apart += power < 2 * kEventCost
                   ? parts * power / 2
                   : std::min(parts * power / 2, kEventCost + parts * std::log(power));
    }
    return apart - kEventCost - static_cast<double>(rows_) * (1 + std::log(mean_power)) / 2;
  }

  Cells cells_;
  SignalFilter filter_;
  Index parts_;
  Index rows_;
};

}  // namespace

extern const PassKind kChangePass = kind_of<ChangePass>();
extern const PassKind kFaintPass = kind_of<FaintPass>();
extern const PassKind kLoudnessPass = kind_of<LoudnessPass>();

CellCounts count_changes(const Samples& samples) {
  const Cells cells = Cells::of(samples, kMostCounts);
  return {cells.length, samples.run<ChangePass>(cells)};
}

CellCounts count_faint(const Samples& samples, const Eigen::VectorXd& point, double limit) {
  const Cells cells = Cells::of(samples, kMostCounts);
  return {cells.length, samples.run<FaintPass>({cells, point.cast<float>(),
                                                limit * static_cast<double>(samples.n_signals())})};
}

Loudness loudness_of(const Samples& samples, const Eigen::VectorXd& taps, Index most_cells) {
  using enum LoudnessPass::Field;
  const Cells cells = Cells::of(samples, most_cells);
  const Eigen::VectorXd sums =
      samples.run<LoudnessPass>({cells, taps, samples.is_complex() ? 2 : 1});
  const Eigen::Map<const Eigen::ArrayXXd> table(sums.data(), kFields, cells.count);
  return {cells.length,         table.row(kCount), table.row(kPower),      table.row(kExcess),
          table.row(kEvidence), table.row(kFar),   sums(table.size()) == 0};
}

}  // namespace unbraid
