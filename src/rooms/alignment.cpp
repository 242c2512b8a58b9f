#include "rooms/alignment.hpp"

#include "kernels/bin_powers.hpp"
#include "numeric/assignment.hpp"
#include "rooms/band_order.hpp"
#include "rooms/bands.hpp"

namespace unbraid::rooms {
namespace {

using kernels::active;
using kernels::BinPowerKernels;

constexpr int kGlobalRounds = 4;
constexpr int kLocalRounds = 2;
// How far a bin's neighbours reach on either side, in Hz.
constexpr double kFar = 500;
constexpr double kNear = 125;

class Alignment {
 public:
  Alignment(const Unmixing& unmixing, Index n_strips, const Execution& execution)
      : n_(unmixing.powers().n_sources()),
        n_frames_(unmixing.powers().n_frames()),
        dominance_(n_strips, n_ * n_frames_),
        likeness_(n_strips, n_ * n_),
        orders_(kStrip * n_, n_strips),
        sums_(n_ * n_frames_, n_strips) {
    const SourcePowers& powers = unmixing.powers();
    for_each_strip(n_strips, n_ * n_ * n_frames_, execution, [&](Index strip, Scratch& scratch) {
      auto* levels = scratch.take<BinReals>(n_);
      unmixing.levels(strip, levels);
      kernel_.dominance(RowList(powers.row(strip, 0), n_, n_frames_), levels,
                        powers.used->flags.data(), powers.used->count, n_frames_,
                        dominance_[strip]);
      const RowList rows(dominance_[strip], n_, n_frames_);
      for (Index n = 0; n < n_; ++n) {
        kernel_.inner_products(rows, dominance_[strip] + n * n_frames_, n_frames_,
                               likeness_[strip] + n * n_);
      }
      for (Index i = 0; i < orders_.rows(); ++i) orders_(i, strip) = i % n_;
      add_up(strip, scratch);
    });
  }

  /// Each strip follows the range of strips that `neighbours` gives it. Says whether any changed.
  template <class Neighbours>
  bool round(const Neighbours& neighbours, const Execution& execution) {
    Eigen::MatrixXf running(sums_.rows(), sums_.cols() + 1);
    running.col(0).setZero();
    for (Index s = 0; s < sums_.cols(); ++s) running.col(s + 1) = running.col(s) + sums_.col(s);
    const Orders before = orders_;
    for_each_strip(sums_.cols(), n_ * n_ * n_frames_, execution,
                   [&](Index strip, Scratch& scratch) {
                     const auto [first, end] = neighbours(strip);
                     follow(strip, running.col(end) - running.col(first),
                            first <= strip && strip < end, scratch);
                     if (orders_.col(strip) != before.col(strip)) add_up(strip, scratch);
                   });
    return orders_ != before;
  }

  void swap_bands() {
    const Orders moves = order_bands(sums_, n_);
    for (Index strip = 0; strip < sums_.cols(); ++strip) {
      if (std::ranges::is_sorted(moves.col(strip))) continue;
      const Vector<Index> before = orders_.col(strip);
      for (Index i = 0; i < before.size(); ++i) {
        orders_(i, strip) = before[i - i % n_ + moves(i % n_, strip)];
      }
      add_up(strip, fresh_scratch());
    }
  }

  [[nodiscard]] const Index* order(Index strip) const { return orders_.col(strip).data(); }
  [[nodiscard]] bool moves(Index strip) const {
    for (Index i = 0; i < orders_.rows(); ++i) {
      if (orders_(i, strip) != i % n_) return true;
    }
    return false;
  }

 private:
  using Orders = Matrix<Index>;

  /// Each source's dominance in the present order, summed over the strip's bins.
  void add_up(Index strip, Scratch& scratch) {
    const RowList rows(dominance_[strip], n_, n_frames_);
    auto* chosen = scratch.take<BinReals>(n_);
    for (Index n = 0; n < n_; ++n) {
      clear(chosen, n_);
      for (Index bin = 0; bin < kStrip; ++bin) chosen[order(strip)[bin * n_ + n]].lane[bin] = 1;
      kernel_.envelope(rows, chosen, n_frames_, &sums_(n * n_frames_, strip));
    }
  }

  void follow(Index strip, const Eigen::VectorXf& guide, bool is_in_guide, Scratch& scratch) {
    const RowList rows(dominance_[strip], n_, n_frames_);
    auto* agreement = scratch.take<BinReals>(n_ * n_);
    Eigen::VectorXf lengths(n_);
    for (Index n = 0; n < n_; ++n) {
      kernel_.correlate(rows, guide.data() + n * n_frames_, n_frames_, agreement + n * n_);
      lengths[n] = guide.segment(n * n_frames_, n_frames_).norm() + 1e-6F;
    }
    Eigen::MatrixXd score(n_, n_);
    for (Index bin = 0; bin < kStrip; ++bin) {
      Index* order = &orders_(bin * n_, strip);
      bool is_best = true;
      for (Index n = 0; n < n_; ++n) {
        for (Index m = 0; m < n_; ++m) {
          // A bin would always agree with itself.
          const float own = is_in_guide ? likeness_[strip][order[n] * n_ + m].lane[bin] : 0;
          score(n, m) = (agreement[n * n_ + m].lane[bin] - own) / lengths[n];
        }
        is_best = is_best && score(n, order[n]) >= score.row(n).maxCoeff();
      }
      if (!is_best) std::ranges::copy(best_assignment(score), order);
    }
  }

  const BinPowerKernels& kernel_ = active<BinPowerKernels>();
  Index n_;
  Index n_frames_;
  Strips<BinReals> dominance_;
  /// The inner products of the rows of `dominance_`.
  Strips<BinReals> likeness_;
  Orders orders_;
  Eigen::MatrixXf sums_;
};

}  // namespace

void align_bins(Unmixing& unmixing, const Mixture& mixture, const Execution& execution) {
  const Index n_strips = unmixing.powers().n_strips();
  const Index n_leading = mixture.strips_below(kLeadingBand);
  if (unmixing.powers().n_sources() == 1) return;
  Alignment alignment(unmixing, n_strips, execution);
  const auto settle = [&](int most_rounds, const auto& neighbours) {
    for (int round = 0; round < most_rounds; ++round) {
      if (!alignment.round(neighbours, execution)) break;
    }
  };
  const auto within = [&](double frequency) {
    return [n_strips, reach = mixture.strips_below(frequency)](Index strip) {
      return std::pair(std::max<Index>(strip - reach, 0), std::min(strip + reach + 1, n_strips));
    };
  };
  settle(kGlobalRounds, [&](Index) { return std::pair<Index, Index>(0, n_leading); });
  settle(kLocalRounds, within(kFar));
  alignment.swap_bands();
  settle(kLocalRounds, within(kNear));
  const Index products = unmixing.taps().size() * unmixing.powers().n_frames();
  for_each_strip(n_strips, products, execution, [&](Index strip, Scratch& scratch) {
    if (alignment.moves(strip)) unmixing.reorder(strip, alignment.order(strip), scratch);
  });
}

}  // namespace unbraid::rooms
