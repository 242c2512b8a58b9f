#include "quality/diagnosis/separation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "quality/diagnosis/newton_step.hpp"

namespace unbraid {
namespace {

// tan² 22.5°: the median leakage of a pair that is turned at random.
constexpr double kRandomLeak = 0.17;
// A lower variance, and a larger difference of spectra, than a search can find in noise.
constexpr double kResolvedByValues = 0.0005;
constexpr double kDistinctSpectra = 100;
// 15 dB.
constexpr double kResolvedLeak = 0.03;
// 140 dB, the end of float32.
constexpr double kLeastLeak = 1e-14;

// A fit finds the least Gaussian directions of a Gaussian subspace, so the bar rises with its size.
std::vector<Index> gaussian_looking(const Eigen::VectorXd& evidence, Index parts) {
  std::vector<Index> members(evidence.size());
  std::ranges::iota(members, 0);
  for (std::size_t before = 0; before != members.size();) {
    before = members.size();
    const double bar = 16 + static_cast<double>(parts) * (8 + 3 * static_cast<double>(before));
    std::erase_if(members, [&](Index i) { return evidence(i) > bar; });
  }
  return members;
}

double worse(const Eigen::MatrixXd& leaks, Index i, Index j) {
  return std::max(leaks(i, j), leaks(j, i));
}

// Each filter whitens the other signal too only if their spectra are alike.
bool spectra_differ(const OutputModels& models, Index i, Index j, Index n_samples) {
  if (!models.temporal) return false;
  const Eigen::MatrixXd& variances = models.temporal->filtered_variances;
  const double mismatch = variances(i, j) * variances(j, i) / (variances(i, i) * variances(j, j));
  return static_cast<double>(n_samples) * (mismatch - 1) > kDistinctSpectra;
}

// The squared step, less three standard errors.
Eigen::MatrixXd certain_leaks(const NewtonStep& step) {
  return (step.squared_step.cwiseSqrt() - 3 * step.variance.cwiseSqrt()).cwiseMax(0).cwiseAbs2();
}

// The median of Σ_j (step² + variance · χ²₁) over the sources j of component i.
double typical_leak(const NewtonStep& step, Index i, const Outputs& outputs,
                    const Eigen::MatrixXd& floors) {
  const Index k = outputs.n_components;
  const Index searched = outputs.is_reduced ? k : step.variance.cols();
  const Eigen::ArrayXd variance = step.variance.row(i).head(searched).cwiseMin(1);
  Eigen::ArrayXd leaks = (variance + step.squared_step.row(i).head(searched).transpose().array());
  leaks.head(k) = leaks.head(k).max(floors.row(i).transpose().array());
  double leak = leaks.min(1.0).sum();
  if (variance.sum() > 0) {
    const double dof =
        (outputs.all.is_complex() ? 2 : 1) / (variance / variance.sum()).square().sum();
    leak -= variance.sum() * (1 - std::pow(1 - 2 / (9 * dof), 3));
  }
  leak = std::max(leak, floors.row(i).sum());
  // Towards the space that was never searched, only a step well beyond its own noise is leakage.
  const Index rest = step.variance.cols() - searched;
  const Eigen::ArrayXd noise = step.variance.row(i).tail(rest).cwiseMin(1);
  const double beyond = step.squared_step.row(i).tail(rest).cwiseMin(1).sum() - noise.sum();
  return leak + (beyond > 8 * noise.matrix().norm() ? beyond : 0);
}

}  // namespace

// Even in a random blend of n sources, the strongest holds about 2 log(n) / n of the power.
double to_sir_db(double leak, Index n_sources) {
  const auto n = static_cast<double>(std::max<Index>(n_sources, 2));
  return -10 * std::log10(std::clamp(leak, kLeastLeak, std::max(1.0, n / (2 * std::log(n)) - 1)));
}

template <class Scalar>
Separation estimate_separation(const Outputs& outputs, const Origin& origin,
                               const Eigen::MatrixXd& echoes) {
  const Index k = outputs.n_components;
  const OutputModels models = fit_source_models<Scalar>(outputs);
  std::vector<NewtonStep> steps = {newton_step(outputs, models.marginal)};
  if (models.temporal) steps.push_back(newton_step(outputs, *models.temporal));
  const Eigen::VectorXd displaced = displaced_leaks(outputs, models);
  Separation separation{
      Eigen::VectorXd(k),
      Eigen::VectorXd(k),
      certain_leaks(steps[0]).cwiseMin(certain_leaks(steps.back())).topLeftCorner(k, k),
      {},
      find_misfit(outputs, models, displaced)};

  std::vector<Eigen::MatrixXd> floors(steps.size(), echoes);
  const auto gaussian =
      gaussian_looking(models.non_gaussianity.head(k), kIsComplex<Scalar> ? 2 : 1);
  separation.certain_leaks(gaussian, gaussian).setZero();
  for (const Index i : gaussian) {
    bool is_blend = false;
    for (const Index j : gaussian) {
      if (i == j || worse(steps[0].variance, i, j) < kResolvedByValues) continue;
      // Between Gaussian signals the marginal step and its scatter are both noise.
      floors[0](i, j) = std::max(floors[0](i, j), kRandomLeak);
      if (origin.may_use_time() && spectra_differ(models, i, j, outputs.held.cols()) &&
          worse(steps.back().squared_step, i, j) < kResolvedLeak) {
        continue;
      }
      floors.back()(i, j) = floors[0](i, j);
      is_blend = true;
    }
    if (is_blend) separation.unidentifiable.push_back(i);
  }

  // Against a fit that is at least as efficient as the step, the step's noise is its own.
  if (origin.is_efficient() && (steps.size() == 1 || origin.may_use_time())) {
    steps.back().squared_step = (steps.back().squared_step - steps.back().variance).cwiseMax(0);
  }

  // Each description overstates the leakage where it is less efficient than the fit was, or untrue.
  const Index n = outputs.all.n_signals();
  for (Index i = 0; i < k; ++i) {
    double leak = std::numeric_limits<double>::infinity();
    double noise = leak;
    for (std::size_t s = 0; s < steps.size(); ++s) {
      leak = std::min(leak, typical_leak(steps[s], i, outputs, floors[s]));
      noise = std::min(noise, steps[s].variance.row(i).head(k).cwiseMin(1).sum());
    }
    separation.sir_db(i) = to_sir_db(std::max(leak, displaced(i)), n);
    separation.attainable_db(i) = to_sir_db(noise, n);
  }
  return separation;
}

template Separation estimate_separation<double>(const Outputs&, const Origin&,
                                                const Eigen::MatrixXd&);
template Separation estimate_separation<Complex>(const Outputs&, const Origin&,
                                                 const Eigen::MatrixXd&);

}  // namespace unbraid
