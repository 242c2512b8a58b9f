// Liao and Carin, "A new algorithm for independent component analysis with or without constraints".
// docs/maths-jade.md gives each departure from the paper with its reason.
#include "methods/jade_ae.hpp"

#include <algorithm>
#include <optional>

#include "methods/jade/constrained_columns.hpp"
#include "methods/jade/free_columns.hpp"
#include "methods/jade/noise_floor.hpp"

namespace unbraid {
namespace {

// The constrained columns come first, so that no free one takes a source that is asked for.
template <class Scalar>
Extraction<Scalar> extract(const Samples& samples, const std::vector<Quadric<Scalar>>& quadrics,
                           const Matrix<Scalar>& starts, const Options& options) {
  Extraction<Scalar> extraction{Matrix<Scalar>::Zero(samples.n_signals(), std::ssize(quadrics))};
  if (std::ranges::any_of(quadrics, &Quadric<Scalar>::constrains)) {
    extraction = extract_constrained(samples, quadrics, starts, options);
  }
  extract_free(extraction, samples, starts, options);
  return extraction;
}

// Each dimension of mere noise adds to a column's error, so the search first leaves them out.
template <class Scalar>
std::optional<Extraction<Scalar>> extract_above_floor(const Problem<Scalar>& problem,
                                                      const Samples& samples,
                                                      std::vector<Quadric<Scalar>> quadrics) {
  const Options& options = problem.options;
  if (options.constraints.empty() || problem.start.size() > 0 ||
      !std::holds_alternative<NumericalRank>(options.n_components)) {
    return {};
  }
  const Matrix<Scalar> basis = above_noise_floor(problem.dewhitening, samples.size());
  if (basis.cols() < std::ssize(quadrics)) return {};
  for (auto& quadric : quadrics) quadric = quadric.within(basis);
  try {
    auto extraction =
        extract<Scalar>(samples.projected(Matrix<Scalar>(basis.adjoint())), quadrics, {}, options);
    extraction.columns = multiply(basis, extraction.columns);
    if (!floor_is_noise(samples, basis, extraction.columns)) return {};
    return extraction;
  } catch (const Infeasible&) {
    return {};  // The wanted source may be as weak as the noise.
  }
}

}  // namespace

template <class Scalar>
Solution<Scalar> jade_ae(const Problem<Scalar>& problem) {
  const Options& options = problem.options;
  const Samples samples = options.constraints.empty() ? problem.samples : problem.samples.cached();
  std::vector<Quadric<Scalar>> quadrics(options.constraints.empty() ? samples.n_signals() : 0);
  samples.execution().begin("constraints");
  for (const Constraint& constraint : options.constraints) {
    quadrics.push_back(make_quadric(constraint, samples, problem.dewhitening));
    if (quadrics.back().constrains()) {
      std::ignore = quadrics.back().feasible_point(cannot_meet(std::ssize(quadrics) - 1));
    }
  }

  auto best = extract_above_floor(problem, samples, quadrics);
  if (!best || !best->summary.compromises.empty()) {
    auto whole = extract<Scalar>(samples, quadrics, problem.start.adjoint(), options);
    if (!best || whole.summary.compromises.size() < best->summary.compromises.size())
      best = std::move(whole);
  }
  return {best->columns.adjoint(), std::move(best->summary)};
}

template Solution<double> jade_ae(const Problem<double>&);
template Solution<Complex> jade_ae(const Problem<Complex>&);

}  // namespace unbraid
