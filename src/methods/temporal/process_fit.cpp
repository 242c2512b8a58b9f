#include "methods/temporal/process_fit.hpp"

#include <algorithm>
#include <cmath>

#include "methods/likelihood.hpp"
#include "methods/temporal/choose_dynamics.hpp"
#include "numeric/autoregression.hpp"
#include "passes/sums/lagged_covariance.hpp"

namespace unbraid {

Index longest_order(const Samples& samples) {
  constexpr Index kSamplesPerTap = 20;
  constexpr Index kStretchPerTap = 4;
  // The length of the stretch that a sample lies in, on average.
  const Timeline timeline = samples.timeline();
  double typical = 0;
  for (Index t = 0; t < samples.size(); t = timeline.stretch_of(t).end) {
    const auto length =
        static_cast<double>(std::min(timeline.stretch_of(t).end, samples.size()) - t);
    typical += length * length / static_cast<double>(samples.size());
  }
  return std::min(samples.size() / kSamplesPerTap, static_cast<Index>(typical) / kStretchPerTap);
}

template <class Scalar>
ProcessFit<Scalar>::ProcessFit(Index n_sources, Index max_order)
    : densities_(n_sources, kIsComplex<Scalar>), max_order_(max_order) {
  models_.dynamics.resize(n_sources);
  models_.skipped = max_order;
}

template <class Scalar>
double ProcessFit<Scalar>::refit(const Samples& sources, bool choose) {
  const Matrix<Scalar> lagged = autocovariances<Scalar>(sources, max_order_);
  std::vector<FilterChoice> choices;
  for (Index i = 0; i < lagged.cols(); ++i) {
    const auto filter = [&](Index order) -> Eigen::VectorXcd {
      return prediction_error_filter<Scalar>(lagged.col(i).head(order + 1), sources.size());
    };
    const FilterChoice& choice = choices.emplace_back(FilterChoice{filter(0), filter(max_order_)});
    Dynamics& dynamics = models_.dynamics[i];
    dynamics.filter = dynamics.filter.size() > 1 ? choice.predictive : choice.white;
  }
  if (choose) models_.dynamics = choose_dynamics(sources, choices, models_.skipped);
  return fit_to_dynamics(sources, lagged);
}

template <class Scalar>
void ProcessFit<Scalar>::fit_mildly(const Samples& sources, double floor) {
  const Matrix<Scalar> lagged = autocovariances<Scalar>(sources, max_order_);
  for (Index i = 0; i < lagged.cols(); ++i) {
    Vector<Scalar> raised = lagged.col(i);
    raised(0) *= 1 + floor;
    models_.dynamics[i] = {prediction_error_filter(raised, sources.size())};
  }
  fit_to_dynamics(sources, lagged);
}

template <class Scalar>
double ProcessFit<Scalar>::fit_to_dynamics(const Samples& sources, const Matrix<Scalar>& lagged) {
  Eigen::MatrixXcd filters = Eigen::MatrixXcd::Zero(lagged.rows(), lagged.cols());
  for (Index i = 0; i < lagged.cols(); ++i) {
    filters.col(i).head(models_.dynamics[i].filter.size()) = models_.dynamics[i].filter;
  }
  filtered_variances_ = filtered_variances(filters, lagged.template cast<Complex>());
  powers_ = lagged.row(0).real();

  const auto [innovations, log_scale] =
      hold_innovations(sources, models_.dynamics, models_.skipped);
  // A sharp density would lock on to what the filter leaves of a deterministic source.
  const double entropy = densities_.refit(innovations, !is_plain());
  models_.scores = densities_.scores();
  return entropy + log_scale.sum() / (kIsComplex<Scalar> ? 2 : 1);
}

template <class Scalar>
bool ProcessFit<Scalar>::is_plain() const {
  return std::ranges::all_of(models_.dynamics, &Dynamics::is_plain);
}

template <class Scalar>
std::vector<std::string> ProcessFit<Scalar>::names() const {
  std::vector<std::string> names;
  for (const Dynamics& source : models_.dynamics) {
    names.emplace_back(source.is_plain() ? "density" : "autoregressive");
  }
  return names;
}

template <class Scalar>
Evaluation<Scalar> ProcessFit<Scalar>::evaluation(const InnovationMoments& found,
                                                  const Matrix<Scalar>& w) const {
  Evaluation<Scalar> evaluation = likelihood(found.moments, w);
  // Dividing by the loudness leaves the loss nearly flat in a source's scale.
  evaluation.gradient.diagonal().setZero();
  // The sources being independent, E[c_i(t) |(a_i ∗ y_j)(t)|²] is the product of two means.
  const Eigen::MatrixXd curvature = found.slope.cwiseMax(found.information).asDiagonal() *
                                    filtered_variances_ / (kIsComplex<Scalar> ? 4 : 1);
  evaluation.curvature = curvature;
  if constexpr (kIsComplex<Scalar>) evaluation.curvature.imag() = curvature;
  return evaluation;
}

template <class Scalar>
Evaluation<Scalar> ProcessFit<Scalar>::evaluate(const Samples& z, const Matrix<Scalar>& w) const {
  return evaluation(innovation_moments(z.projected(w), models_), w);
}

// The sandwich H⁻¹ V H⁻¹ of each pair, with H = [h_ij 1; 1 h_ji] and V the scatter of the gradient
// over contiguous blocks. It holds whether or not the models are right.
template <class Scalar>
PairErrors ProcessFit<Scalar>::errors(const Samples& z, const Matrix<Scalar>& w) const {
  constexpr Index kBlocks = 32;
  const Index block_length =
      kernels::kStrip * std::clamp<Index>(z.size() / (kBlocks * kernels::kStrip), 1, 64);
  const double n_blocks =
      std::ceil(static_cast<double>(z.size()) / static_cast<double>(block_length));
  const InnovationMoments found = innovation_moments(z.projected(w), models_, block_length);
  const Evaluation<Scalar> here = evaluation(found, w);
  // A few quiet moments can carry most of the weight, too few for a product of means.
  const Eigen::ArrayXXd h =
      here.curvature.real().cwiseProduct(found.quiet_power * powers_.cwiseInverse().asDiagonal());
  const Eigen::ArrayXXd other = h.transpose();
  const Eigen::ArrayXXd scale = (h * other - 1).max(1e-6).square();
  const Eigen::ArrayXXd step =
      (other * here.gradient.array() - here.gradient.adjoint().array()).abs2();
  const Eigen::ArrayXXd spread = other.square() * found.scatter.array() -
                                 2 * other * found.paired_scatter.array() +
                                 found.scatter.transpose().array();
  return {(spread - step / n_blocks).max(0.0) / scale, step / scale};
}

template class ProcessFit<double>;
template class ProcessFit<Complex>;

}  // namespace unbraid
