// The likelihood pass of sources that have memory and changing loudness.
#pragma once

#include "passes/sums/innovation.hpp"
#include "passes/sums/score.hpp"

namespace unbraid {

/// The distribution of each source as a process.
struct ProcessModels {
  std::vector<Dynamics> dynamics;
  /// Of the innovations, one a row.
  std::vector<Score> scores;
  /// The first samples of each stretch, which do not count.
  Index skipped = 0;

  auto fields(this auto& self) { return std::tie(self.dynamics, self.scores, self.skipped); }
};

struct InnovationMoments {
  /// Only `cross` and `loss` are filled, with the slope of the whole loss in the place of ψ.
  ScoreMoments moments;
  /// For each source, two estimates of the loss's curvature in the prediction error, summed over
  /// its rows: E[ψ′ / v], and E[(∂loss/∂e)²]. They agree where the model is right.
  Eigen::VectorXd slope, information;
  /// With g the share of one block in the gradient, by sources: Σ |g_ij|² and Σ Re(g_ij g_ji).
  Eigen::MatrixXd scatter, paired_scatter;
  /// E[|y_j|² / v_i] / E[1 / v_i]: the power of source j while source i is quiet.
  Eigen::MatrixXd quiet_power;
};

/// The last three are summed only if `block_length`, a multiple of kStrip, is not 0.
InnovationMoments innovation_moments(const Samples& sources, const ProcessModels& models,
                                     Index block_length = 0);

/// The same without blocks, for the sources `unmixing` · z alone. `cross` is then against z.
InnovationMoments innovation_moments(const Samples& z, const Eigen::MatrixXd& unmixing,
                                     const ProcessModels& models);

struct Innovations {
  Samples samples;
  /// For each source, its entropy rate less that of its innovation.
  Eigen::VectorXd log_scale;
};

/// The innovations after the first `skipped` of each stretch, held in memory: for a bounded
/// subsample.
Innovations hold_innovations(const Samples& sources, const std::vector<Dynamics>& dynamics,
                             Index skipped);

}  // namespace unbraid
