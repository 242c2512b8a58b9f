#include "passes/sums/score_products.hpp"

#include <algorithm>

#include "kernels/products.hpp"
#include "passes/sums/signal_filter.hpp"
#include "passes/sums/weighing.hpp"

namespace unbraid {
namespace {

using kernels::Rows;
using Row = Eigen::Map<Eigen::ArrayXf>;
using ConstRow = Eigen::Map<const Eigen::ArrayXf>;

constexpr Index kTile = 512;
// As a share of the mean power: silence is trusted no further than this.
constexpr float kLevelFloor = 1e-4F;

template <class Real>
Rows<Real> some(Rows<Real> rows, Index first, Index count, Index shift = 0) {
  return {rows.data + first * rows.stride + shift, rows.stride, count};
}

// Sums: products and score squares, then curvatures and tilts if asked for (all row-major); scores,
// values, slopes, squares; the count.
class ScoreProductsPass final : public Pass {
 public:
  static constexpr std::string_view kName = "score-products";
  struct Spec {
    std::vector<SignalScore> signals;
    bool with_curvatures = false;

    auto fields(this auto& self) { return std::tie(self.signals, self.with_curvatures); }
  };

  ScoreProductsPass(const Spec& spec, Index rows)
      : rows_(rows),
        parts_(rows / std::ssize(spec.signals)),
        with_curvatures_(spec.with_curvatures),
        reach_(history_of(spec.signals)),
        history_(reach_ > 0 ? kScoreHistory : 0) {
    for (const SignalScore& signal : spec.signals) {
      filters_.emplace_back(signal.taps);
      const bool is_radial = std::ssize(signal.scores) < parts_;
      for (Index part = 0; part < parts_; ++part) {
        const SquashedScore& score = signal.scores[is_radial ? 0 : part];
        settings_.push_back({static_cast<float>(score.width), static_cast<float>(score.linear),
                             is_radial, signal.follows_level, score.values.cast<float>()});
      }
    }
  }

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = n_matrices() * rows_ * rows_ + 4 * rows_ + 1,
            .flops = static_cast<double>(rows_ * (4 * rows_ + 200)),
            .history = history_,
            .tile_length = kTile};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const Index length = tile.padded;
    double* vectors = sums + n_matrices() * rows_ * rows_;
    const float* counts = with_known_past(tile, scratch);
    const ConstRow weights(weighted<float>({counts, 0, 1}, tile, scratch).data, length);
    vectors[4 * rows_] += weights.sum();
    // The adjoint filter spreads each score over the earlier samples.
    const Rows<float> spread = scratch.take_rows<float>(rows_, history_ + length);
    const Rows<float> slopes = scratch.take_rows<float>(rows_, length);
    const Rows<float> bare = scratch.take_rows<float>(rows_, length);
    const Rows<float> margined = scratch.take_rows<float>(parts_, length + 2 * history_);
    for (Index r = 0; r < rows_; r += parts_) {
      const SignalFilter& filter = filters_[r / parts_];
      std::fill_n(margined.data, parts_ * margined.stride, 0.0F);
      const Rows<float> errors = some(margined, 0, parts_, history_);
      filter.apply(some(tile.view(), r, parts_), 0, length, errors);
      to_scores(r, counts, tile, errors, some(slopes, r, parts_));
      for (Index k = 0; history_ == 0 && k < parts_; ++k)
        std::copy_n(some(errors, k, 1).data, length, some(bare, r + k, 1).data);
      for (Index k = 0; tile.weight != nullptr && k < parts_; ++k) {
        Row(some(errors, k, 1).data, length) *= weights;
        Row(some(slopes, r + k, 1).data, length) *= weights;
      }
      filter.apply_adjoint(read_only(margined), 0, history_ + length, some(spread, r, parts_));
    }

    const auto& products = kernels::active<kernels::ProductKernels<float>>();
    products.add_outer(read_only(spread), tile.view(history_), history_ + length, sums, rows_);
    if (history_ == 0)
      products.add_outer(read_only(spread), read_only(bare), length, sums + rows_ * rows_, rows_);
    products.add_row_sums(read_only(spread), history_ + length, vectors);
    for (Index r = 0; r < rows_; ++r) Row(tile.row(r), length) *= ConstRow(counts, length);
    products.add_row_sums(weighted(tile.view(), tile, scratch), length, vectors + rows_);
    if (!with_curvatures_) return;
    products.add_outer(read_only(slopes), tile.view(), length, sums + 3 * rows_ * rows_, rows_);
    for (Index r = 0; r < rows_; ++r) Row(tile.row(r), length) *= Row(tile.row(r), length);
    products.add_outer(read_only(slopes), tile.view(), length, sums + 2 * rows_ * rows_, rows_);
    products.add_row_sums(read_only(slopes), length, vectors + 2 * rows_);
    products.add_row_sums(weighted(tile.view(), tile, scratch), length, vectors + 3 * rows_);
  }

 private:
  struct RowSettings {
    float width, linear;
    bool is_radial, follows_level;
    Eigen::VectorXf table;
  };

  [[nodiscard]] Index n_matrices() const { return with_curvatures_ ? 4 : 2; }

  // 1 for each sample that counts: no filter reaches back across a break.
  const float* with_known_past(const Tile<float>& tile, Scratch& scratch) const {
    Row counts(scratch.take<float>(tile.padded), tile.padded);
    counts.setZero().head(tile.length).setOnes();
    counts.head(std::clamp<Index>(reach_ - tile.elapsed, 0, tile.length)).setZero();
    return counts.data();
  }

  // y ← ψ(y), and its slope.
  void look_up(Index r, Row y, Row slope) const {
    const float width = settings_[r].width;
    const float* table = settings_[r].table.data();
    Eigen::Array<float, Eigen::Dynamic, 1, 0, kTile> line = SquashedScore::place(y, width);
    for (Index t = 0; t < y.size(); ++t) {
      const int k = static_cast<int>(line(t));
      slope(t) = table[k + 1] - table[k];
      line(t) = table[k] + (line(t) - static_cast<float>(k)) * slope(t);
    }
    slope = settings_[r].linear +
            slope * (0.5F * SquashedScore::kIntervals * width) / (y.abs() + width).square();
    y = settings_[r].linear * y + line;
  }

  // e ← g ψ(g e) for the signal at row r, and slopes ← g² ψ′(g e).
  void to_scores(Index r, const float* weights, const Tile<float>& tile, Rows<float> errors,
                 Rows<float> slopes) const {
    using Buffer = Eigen::Array<float, Eigen::Dynamic, 1, 0, kTile>;
    const Index n = tile.padded;
    const auto row = [n](Rows<float> rows, Index k) { return Row(rows.data + k * rows.stride, n); };
    Buffer gain = ConstRow(weights, n);
    for (Index k = 0; k < parts_; ++k) row(errors, k) *= gain;
    if (settings_[r].follows_level) {
      for (Index t = 0; t < tile.length; t += kLevelSpan) {
        const Index span = std::min(kLevelSpan, tile.length - t);
        gain.segment(t, span) *= level_gain(read_only(errors), t, span);
      }
      for (Index k = 0; k < parts_; ++k) row(errors, k) *= gain;
    }
    if (settings_[r].is_radial) {
      const Buffer radius = (row(errors, 0).square() + row(errors, 1).square() + 1e-12F).sqrt();
      Buffer ratio = radius;
      look_up(r, Row(ratio.data(), n), row(slopes, 0));
      ratio /= radius;
      row(slopes, 1) = row(slopes, 0) = (row(slopes, 0) + ratio) / 2;
      for (Index k = 0; k < parts_; ++k) row(errors, k) *= ratio;
    } else {
      for (Index k = 0; k < parts_; ++k) look_up(r + k, row(errors, k), row(slopes, k));
    }
    for (Index k = 0; k < parts_; ++k) {
      row(errors, k) *= gain;
      row(slopes, k) *= gain.square();
    }
  }

  Index rows_;
  Index parts_;
  std::vector<RowSettings> settings_;
  bool with_curvatures_;
  Index reach_;
  Index history_;
  std::vector<SignalFilter> filters_;
};

}  // namespace

extern const PassKind kScoreProductsPass = kind_of<ScoreProductsPass>();

Index history_of(const std::vector<SignalScore>& scores) {
  Index longest = 1;
  for (const SignalScore& score : scores) longest = std::max(longest, score.taps.size());
  return longest - 1;
}

float level_gain(Rows<const float> errors, Index first, Index length) {
  float energy = 0;
  for (Index r = 0; r < errors.count; ++r) {
    energy += ConstRow(errors.data + r * errors.stride + first, length).square().sum();
  }
  return 1 / std::sqrt(kLevelFloor + energy / static_cast<float>(length));
}

ScoreProducts score_products(const Samples& samples, const std::vector<SignalScore>& scores,
                             bool with_curvatures) {
  const Index rows = samples.rows();
  const Eigen::VectorXd sums = samples.run<ScoreProductsPass>({scores, with_curvatures});
  const auto matrix = [&](Index k) -> Eigen::MatrixXd {
    return sums.segment(k * rows * rows, rows * rows).reshaped(rows, rows).transpose();
  };
  const auto vectors = sums.tail(4 * rows + 1).head(4 * rows).reshaped(rows, 4);
  ScoreProducts result;
  result.count = sums(sums.size() - 1);
  result.products = matrix(0);
  result.score_squares = matrix(1);
  result.scores = vectors.col(0);
  result.values = vectors.col(1);
  if (with_curvatures) {
    result.curvatures = matrix(2);
    result.tilts = matrix(3);
    result.slopes = vectors.col(2);
    result.squares = vectors.col(3);
  }
  return result;
}

}  // namespace unbraid
