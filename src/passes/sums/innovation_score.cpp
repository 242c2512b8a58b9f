#include "passes/sums/innovation_score.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/products.hpp"
#include "kernels/row_products.hpp"
#include "passes/tile_walk.hpp"

namespace unbraid {
namespace {

using kernels::Rows;

enum SourceSum : Index { kLoss, kSlope, kInformation, kPrecision, kSourceSums };

// Parameters: the scores, the dynamics, the block length.
// Sums: those of each source, `cross` by columns, then with blocks the scatter, the paired scatter
// and the quiet power.
class InnovationScorePass final : public Pass {
 public:
  InnovationScorePass(const PassSpec& spec, Index rows)
      : rows_(rows),
        filters_(spec.params[rows]),
        n_(filters_.n_sources()),
        block_length_(static_cast<Index>(spec.params.back()(0))) {
    const Index parts = filters_.parts();
    for (Index i = 0; i < n_; ++i) {
      scores_.emplace_back(std::span(spec.params).subspan(i * parts, parts));
    }
  }

  [[nodiscard]] PassShape shape() const override {
    return {.n_sums = kSourceSums * n_ + rows_ * rows_ + (block_length_ > 0 ? 3 * n_ * n_ : 0),
            .flops = static_cast<double>(rows_ * (2 * rows_ + 60)) + filters_.flops(),
            .history = filters_.history(),
            .tile_length =
                block_length_ > 0 ? block_length_ : 4 * std::max<Index>(filters_.history(), 128)};
  }

  void add(const Tile<float>& tile, Scratch& scratch, double* sums) const override {
    const Rows<float> precisions =
        scratch.take_rows<float>(block_length_ > 0 ? n_ : 0, tile.padded);
    const Rows<float> slopes = slopes_of(tile, scratch, precisions, sums);
    const Index history = filters_.history();
    const auto add_cross = [&](double* cross) {
      kernels::active<kernels::ProductKernels<float>>().add_outer(
          tile.view(history), {slopes.data - history, slopes.stride, rows_}, history + tile.padded,
          cross, rows_);
    };
    double* cross = sums + kSourceSums * n_;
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

    for (Index i = 0; i < n_; ++i, sums += kSourceSums) {
      sums[kLoss] += filters_.forward(tile, i, work);
      // A skipped sample adds G(0), a constant that the optimiser does not see.
      double row_sums[2 * RowScores::kSums] = {};
      scores_[i].apply(read_only(work.innovation), tile.length, psi, bend, scratch, row_sums);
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
        sums[kInformation] += kernel.triple_dot(work.weight, slope, slope, tile.padded);
        sums[kSlope] +=
            kernel.triple_dot(bend.data + part * bend.stride, work.gain, work.gain, tile.padded);
      }
    }
    return slopes;
  }

  Index rows_;
  InnovationFilters filters_;
  Index n_;
  Index block_length_;
  std::vector<RowScores> scores_;
};

}  // namespace

std::unique_ptr<Pass> make_innovation_score_pass(const PassSpec& spec, Index rows) {
  return std::make_unique<InnovationScorePass>(spec, rows);
}

InnovationMoments innovation_moments(const Samples& sources, const ProcessModels& models,
                                     Index block_length) {
  const Index rows = sources.rows();
  const Index n = sources.n_signals();
  const auto counted = static_cast<double>(sources.size() - models.skipped);
  PassSpec spec{"innovation-score", pack_scores(models.scores)};
  spec.params.push_back(as_parameter(models.dynamics, models.skipped, sources.is_complex()));
  spec.params.emplace_back(Eigen::MatrixXd::Constant(1, 1, static_cast<double>(block_length)));
  const Eigen::VectorXd means = sources.run(spec) / counted;

  using View = Eigen::Map<const Eigen::MatrixXd>;
  const View by_source(means.data(), kSourceSums, n);
  const View cross(by_source.data() + by_source.size(), rows, rows);
  InnovationMoments found;
  found.moments.cross = cross;
  found.moments.loss = by_source.row(kLoss);
  found.slope = by_source.row(kSlope);
  found.information = by_source.row(kInformation);
  if (block_length > 0) {
    const View scatters(cross.data() + cross.size(), n, 3 * n);
    found.scatter = scatters.leftCols(n) / counted;
    found.paired_scatter = scatters.middleCols(n, n) / counted;
    found.quiet_power =
        by_source.row(kPrecision).cwiseInverse().asDiagonal() * scatters.rightCols(n);
  }
  return found;
}

Innovations hold_innovations(const Samples& sources, const std::vector<Dynamics>& dynamics,
                             Index skipped) {
  const InnovationFilters filters(as_parameter(dynamics, skipped, sources.is_complex()));
  const Index parts = filters.parts();
  SignalRows held(sources.rows(), sources.size() - skipped);
  const auto write = [&](const Tile<float>& tile, Scratch& scratch, double* log_loudness) {
    const InnovationFilters::Work work = filters.prepare(tile, scratch);
    for (Index i = 0; i < filters.n_sources() && work.first < tile.length; ++i) {
      log_loudness[i] += filters.forward(tile, i, work);
      for (Index part = 0; part < parts; ++part) {
        const float* u = work.innovation.data + part * work.innovation.stride;
        std::copy(u + work.first, u + tile.length,
                  &held(i * parts + part, tile.first + work.first - skipped));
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
  return {Samples(held, sources.is_complex(), sources.execution()), log_scale};
}

}  // namespace unbraid
