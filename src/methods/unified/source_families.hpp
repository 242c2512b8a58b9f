// Three models of a source, and for each source the one that describes it in the fewest nats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "methods/adaptive/density_fit.hpp"
#include "numeric/relative_lbfgs.hpp"
#include "passes/sums/frames.hpp"
#include "passes/sums/innovation_score.hpp"

namespace unbraid {

enum class Family { density, autoregressive, time_frequency };

/// White, real signals z, as samples and as frames.
struct Domains {
  Samples samples;
  Frames frames;

  /// For a bounded set of samples.
  static Domains held(const Samples& z);
};

/// The models of the sources y = W z. They are fitted on held domains.
class SourceFamilies {
 public:
  SourceFamilies(const Domains& held, Index n_sources);

  /// Fits every family to every source, and keeps the best.
  void choose(const Eigen::MatrixXd& w);
  /// Fits each source's own family again.
  void refit(const Eigen::MatrixXd& w);

  /// Of each source, in nats a sample, with the cost of its model's parameters.
  [[nodiscard]] Eigen::VectorXd lengths() const;
  /// The same under its shortest family, which need not be the one chosen.
  [[nodiscard]] Eigen::VectorXd shortest_lengths() const;
  [[nodiscard]] bool uses_time() const;
  /// Whether the prediction errors rise and fall together, so that no model is quite true.
  [[nodiscard]] bool are_dependent() const { return are_dependent_; }
  [[nodiscard]] std::vector<std::string> names() const;

  /// The negative log-likelihood of `z` at `w`.
  [[nodiscard]] Evaluation<double> evaluate(const Domains& z, const Eigen::MatrixXd& w,
                                            bool with_curvature) const;

 private:
  /// A fitted density of the prediction errors; with one tap, of the samples themselves.
  struct Process {
    Dynamics dynamics;
    BinGrid grid = {0, 1.5};
    Score score;
  };
  struct Source {
    Family family = Family::density;
    std::array<double, 3> lengths = {};
    Process plain, predicted;
    FrameModel frames;
    /// The variance of each source after this one's filter.
    Eigen::RowVectorXd filtered_variances;
  };

  [[nodiscard]] std::vector<Index> members(Family family) const;
  [[nodiscard]] bool filters_are_too_short() const;
  void fit_densities_of(const std::vector<Index>& rows, const Eigen::MatrixXd& w);
  /// Returns the prediction errors of those that have any memory.
  std::optional<Samples> fit_filters_of(const std::vector<Index>& rows, const Eigen::MatrixXd& w);
  void fit_frames_of(const std::vector<Index>& rows, const Eigen::MatrixXd& w, int rounds);

  const Domains& held_;
  Index max_order_;
  bool are_dependent_ = false;
  std::vector<Source> sources_;
};

}  // namespace unbraid
