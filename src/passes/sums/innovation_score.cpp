#include "passes/sums/innovation_score.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/products.hpp"
#include "kernels/row_products.hpp"
#include "passes/abridged.hpp"
#include "passes/sums/tile_projection.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

using kernels::Rows;

enum SourceSum : Index { kLoss, kSlope, kInformation, kPrecision, kSourceSums };

// Sums: the weight that counts, those of each source, `cross` by columns, then with blocks the
// scatter, the paired scatter and the quiet power.
class InnovationScorePass final : public Pass {
 public:
  static constexpr std::string_view kName = "innovation-score";
  struct Spec {
    ProcessModels models;
    bool is_complex = false;
    Index block_length = 0;
    /// Makes the sources from the tile; empty if they are its rows.
    Eigen::MatrixXd unmixing = {};

    auto fields(this auto& self) {
      return std::tie(self.models, self.is_complex, self.block_length, self.unmixing);
    }
  };

  InnovationScorePass(const Spec& spec, Index rows)
      : inputs_(rows),
        filters_(spec.models.dynamics, spec.models.skipped, spec.is_complex),
        n_(filters_.n_sources()),
        rows_(n_ * filters_.parts()),
        block_length_(spec.block_length),
        unmixing_(spec.unmixing) {
    const Index parts = filters_.parts();
    for (Index i = 0; i < n_; ++i) {
      scores_.emplace_back(std::span(spec.models.scores).subspan(i * parts, parts));
    }
  }

  [[nodiscard]] PassShape shape() const override {
    return {
        .n_sums = 1 + kSourceSums * n_ + rows_ * inputs_ + (block_length_ > 0 ? 3 * n_ * n_ : 0),
        .flops = static_cast<double>(rows_ * (2 * inputs_ + 60) + 2 * unmixing_.rows() * inputs_) +
                 filters_.flops(),
        .history = filters_.history(),
        .tile_length =
            block_length_ > 0 ? block_length_ : 4 * std::max<Index>(filters_.history(), 128)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const Rows<float> precisions =
        scratch.take_rows<float>(block_length_ > 0 ? n_ : 0, tile.padded);
    const Index history = filters_.history();
    const Rows<float> slopes =
        slopes_of(unmixing_.with_history(tile, history, scratch), scratch, precisions, sums);
    const auto add_cross = [&](double* cross) {
      kernels::active<kernels::ProductKernels<float>>().add_outer(
          tile.view(history), {slopes.data - history, slopes.stride, rows_}, history + tile.padded,
          cross, rows_);
    };
    double* cross = sums + 1 + kSourceSums * n_;
    if (block_length_ == 0) return add_cross(cross);

    Eigen::MatrixXd block = Eigen::MatrixXd::Zero(rows_, rows_);
    add_cross(block.data());
    Eigen::Map<Eigen::MatrixXd>(cross, rows_, rows_) += block;
    const Eigen::MatrixXcd g =
        rows_ == n_ ? block.cast<Complex>().eval() : hermitian_moments(block) / 2;
    Eigen::Map<Eigen::MatrixXd> scatters(cross + rows_ * rows_, n_, 2 * n_);
    scatters.leftCols(n_) += g.cwiseAbs2();
    scatters.rightCols(n_) += g.cwiseProduct(g.transpose()).real();
    add_quiet_power(tile, read_only(precisions), scatters.data() + scatters.size());
  }

 private:
  /// Overwrites the tile.
  void add_quiet_power(const Tile<float>& tile, Rows<const float> precisions, double* sums) const {
    const Index parts = filters_.parts();
    for (Index r = 0; r < rows_; ++r) {
      kernels::active<kernels::RowProductKernels>().multiply(tile.row(r), tile.row(r), tile.padded,
                                                             tile.row(r));
    }
    for (Index part = 0; part < parts; ++part) {
      kernels::active<kernels::ProductKernels<float>>().add_outer(
          {tile.row(part), parts * tile.stride, n_}, precisions, tile.padded, sums, n_);
    }
  }

  /// The slope of the tile's loss in each row, from −history on. Writes 1 / v to any `precisions`.
  Rows<float> slopes_of(const Tile<float>& tile, Scratch& scratch, Rows<float> precisions,
                        double* sums) const {
    const Index parts = filters_.parts();
    const Index history = filters_.history();
    const InnovationFilters::Work work = filters_.prepare(tile, scratch);
    const Rows<float> psi = filters_.take_rows(parts, tile, scratch);
    const Rows<float> bend = filters_.take_rows(parts, tile, scratch);
    Rows<float> slopes = scratch.take_rows<float>(rows_, history + tile.padded);
    slopes.data += history;
    const Eigen::Map<const Eigen::ArrayXf> weight(work.weight, tile.padded);
    *sums++ += weight.sum();
    // ψ and ψ′ carry their weights, so ψ² carries one too many.
    Eigen::Map<Eigen::ArrayXf> excess(scratch.take<float>(tile.padded), tile.padded);
    excess = (weight > 0).select(weight.inverse(), 0);

    for (Index i = 0; i < n_; ++i, sums += kSourceSums) {
      sums[kLoss] += filters_.forward(tile, i, work);
      // A skipped sample adds G(0), a constant that the optimiser does not see.
      double row_sums[2 * RowScores::kSums] = {};
      scores_[i].apply(read_only(work.innovation), tile.weight, tile.length, psi, bend, scratch,
                       row_sums);
      sums[kLoss] += row_sums[RowScores::kLoss] + row_sums[RowScores::kSums + RowScores::kLoss];
      filters_.backward(tile, i, work, psi,
                        {slopes.data + i * parts * slopes.stride, slopes.stride, parts});

      const auto& kernel = kernels::active<kernels::RowProductKernels>();
      if (precisions.count > 0) {
        kernel.multiply(work.gain, work.gain, tile.padded, precisions.data + i * precisions.stride);
        sums[kPrecision] += kernel.triple_dot(work.weight, work.gain, work.gain, tile.padded);
      }
      for (Index part = 0; part < parts; ++part) {
        const float* slope = psi.data + part * psi.stride;
        sums[kInformation] += kernel.triple_dot(excess.data(), slope, slope, tile.padded);
        sums[kSlope] +=
            kernel.triple_dot(bend.data + part * bend.stride, work.gain, work.gain, tile.padded);
      }
    }
    return slopes;
  }

  Index inputs_;
  InnovationFilters filters_;
  Index n_;
  Index rows_;
  Index block_length_;
  TileProjection unmixing_;
  std::vector<RowScores> scores_;
};

InnovationMoments moments_of(const Samples& samples, const InnovationScorePass::Spec& spec) {
  const Index n = std::ssize(spec.models.dynamics);
  const Eigen::VectorXd sums = samples.run<InnovationScorePass>(spec);
  const double counted = sums(0);
  const Eigen::VectorXd means = sums.tail(sums.size() - 1) / counted;

  using View = Eigen::Map<const Eigen::MatrixXd>;
  const View by_source(means.data(), kSourceSums, n);
  const View cross(by_source.data() + by_source.size(), std::ssize(spec.models.scores),
                   samples.rows());
  InnovationMoments found;
  found.moments.cross = cross;
  found.moments.loss = by_source.row(kLoss);
  found.slope = by_source.row(kSlope);
  found.information = by_source.row(kInformation);
  if (spec.block_length > 0) {
    const View scatters(cross.data() + cross.size(), n, 3 * n);
    found.scatter = scatters.leftCols(n) / counted;
    found.paired_scatter = scatters.middleCols(n, n) / counted;
    found.quiet_power =
        by_source.row(kPrecision).cwiseInverse().asDiagonal() * scatters.rightCols(n);
  }
  return found;
}

}  // namespace

extern const PassKind kInnovationScorePass = kind_of<InnovationScorePass>();

InnovationMoments innovation_moments(const Samples& sources, const ProcessModels& models,
                                     Index block_length) {
  return moments_of(sources, {models, sources.is_complex(), block_length});
}

InnovationMoments innovation_moments(const Samples& z, const Eigen::MatrixXd& unmixing,
                                     const ProcessModels& models) {
  return moments_of(z, {models, z.is_complex(), 0, unmixing});
}

Innovations hold_innovations(const Samples& sources, const std::vector<Dynamics>& dynamics,
                             Index skipped) {
  const InnovationFilters filters(dynamics, skipped, sources.is_complex());
  const Index parts = filters.parts();
  const Timeline timeline = sources.timeline();
  Kept counted;
  for (Index t = 0; t < sources.size(); t = timeline.stretch_of(t).end) {
    counted.add(t + skipped, std::min(timeline.stretch_of(t).end, sources.size()));
  }
  SignalRows held(sources.rows(), counted.size());
  const auto write = [&](const Tile<float>& tile, Scratch& scratch, double* log_loudness) {
    const InnovationFilters::Work work = filters.prepare(tile, scratch);
    for (Index i = 0; i < filters.n_sources() && work.first < tile.length; ++i) {
      log_loudness[i] += filters.forward(tile, i, work);
      for (Index part = 0; part < parts; ++part) {
        const float* u = work.innovation.data + part * work.innovation.stride;
        std::copy(u + work.first, u + tile.length,
                  &held(i * parts + part, counted.position_of(tile.first + work.first)));
      }
    }
  };
  const PassShape shape{
      .n_sums = filters.n_sources(), .flops = filters.flops(), .history = filters.history()};
  Eigen::VectorXd log_scale =
      TileWalk(sources, shape).run<float>(write) / static_cast<double>(held.cols());
  for (Index i = 0; i < log_scale.size(); ++i) {
    log_scale(i) -= static_cast<double>(parts) * std::log(std::abs(dynamics[i].filter(0)));
  }
  return {
      Samples(held, sources.is_complex(), sources.execution(), timeline.within(counted.spans())),
      log_scale};
}

}  // namespace unbraid
