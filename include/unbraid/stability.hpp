// How well each component repeats when the fit is run again.
#pragma once

#include <optional>
#include <string>
#include <unbraid/model.hpp>

namespace unbraid {

struct StabilityOptions {
  /// Refits of the same data from random starts: they show local optima.
  int n_restarts = 5;
  /// Refits of blocks drawn with replacement: they show what is only sampling noise.
  int n_resamples = 10;
  /// Samples a block; it should outlast the signals' memory. Unset cuts the data into 50.
  std::optional<Index> block_length = {};
};

struct Stability {
  /// Refits × components: each component's absolute correlation with its match in the refit.
  Eigen::MatrixXd restarts;
  Eigen::MatrixXd resamples;
  /// For each component, the lower of its mean over the restarts and its mean over the resamples.
  Eigen::VectorXd repeatability;
  /// The components whose repeatability is under 0.95.
  std::vector<Index> unstable;
};

/// The result in plain words.
std::string to_string(const Stability& stability);

/// Refits `x` with `fit_options`, which should be those that gave `model`. Where they leave the
/// method and the number of components open, the model's are used.
template <class Scalar>
Stability stability(const BasicModel<Scalar>& model, const BasicSampleSource<Scalar>& x,
                    const Options& fit_options = {}, const StabilityOptions& options = {});

template <class Scalar, class Derived>
Stability stability(const BasicModel<Scalar>& model, const Eigen::DenseBase<Derived>& x,
                    const Options& fit_options = {}, const StabilityOptions& options = {}) {
  return stability(model, as_source(x), fit_options, options);
}

}  // namespace unbraid
