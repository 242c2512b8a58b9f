// Fitting each source as a process, and the likelihood that follows.
#pragma once

#include "methods/adaptive/source_models.hpp"
#include "numeric/relative_lbfgs.hpp"
#include "passes/sums/innovation_score.hpp"

namespace unbraid {

/// Entry (i, j) is about the share of source j in source i.
struct PairErrors {
  /// The variance of that share at the likelihood's optimum.
  Eigen::ArrayXXd variance;
  /// The squared distance to that optimum, by one Newton step.
  Eigen::ArrayXXd squared_step;
};

/// The longest filter that leaves most samples of most stretches a known past.
Index longest_order(const Samples& samples);

/// The `sources` that it is fitted to are held in memory.
template <class Scalar>
class ProcessFit {
 public:
  ProcessFit(Index n_sources, Index max_order);

  /// Fits the filters and densities, and returns the sum of the entropy rates a real dimension.
  /// Only with `choose` may a source gain or lose its filter, or change its window.
  double refit(const Samples& sources, bool choose);

  /// Fits a steady loudness, and filters that ignore what lies under `floor` times a source's mean
  /// spectrum.
  void fit_mildly(const Samples& sources, double floor);

  [[nodiscard]] bool is_plain() const;
  /// Of each source's model.
  [[nodiscard]] std::vector<std::string> names() const;

  /// The negative log-likelihood at `w`, with the scale of each source held fixed.
  [[nodiscard]] Evaluation<Scalar> evaluate(const Samples& z, const Matrix<Scalar>& w) const;

  [[nodiscard]] PairErrors errors(const Samples& z, const Matrix<Scalar>& w) const;

 private:
  double fit_to_dynamics(const Samples& sources, const Matrix<Scalar>& autocovariances);
  [[nodiscard]] Evaluation<Scalar> evaluation(const InnovationMoments& found,
                                              const Matrix<Scalar>& w) const;

  ProcessModels models_;
  SourceModels densities_;
  Index max_order_;
  /// Entry (i, j) is the variance of source j after the filter of source i.
  Eigen::MatrixXd filtered_variances_;
  Eigen::VectorXd powers_;
};

}  // namespace unbraid
