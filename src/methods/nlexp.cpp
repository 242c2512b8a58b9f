// Departures from the paper: outputs keep unit variance, since W = 0 minimises J; the search goes
// pair by pair from a fourth-order start, which extends it beyond two sources; and L-BFGS with a
// Gauss-Newton preconditioner replaces steepest descent.
#include "methods/nlexp.hpp"

#include <cmath>
#include <numbers>

#include "independence/pair_search.hpp"
#include "methods/sample_ladder.hpp"
#include "methods/start.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"
#include "passes/sums/expansion.hpp"

namespace unbraid {
namespace {

constexpr int kDefaultMaxIter = 200;
constexpr double kDefaultTol = 1e-3;
constexpr Index kSearchSamples = 8000;
constexpr Index kMostFeatures = 4096;

std::vector<Expansion> chosen_expansions(const NlexpOptions& options, Index n) {
  using enum Expansion::Function;
  std::vector<Expansion> expansions = options.expansions;
  if (expansions.empty()) expansions = {{identity}, {sigmoid}, {cos, std::numbers::pi}, {sin, 2}};
  bool nonlinear = false;
  for (const Expansion& expansion : expansions) {
    require(std::abs(expansion.rate) >= 1e-3 && std::abs(expansion.rate) <= 100,
            "an expansion's rate is ", expansion.rate, "; its size must be from 0.001 to 100");
    nonlinear = nonlinear || expansion.function != identity;
  }
  require(nonlinear, "nlexp.expansions are all linear; at least one must not be");
  require(std::abs(options.lambda) <= 10, "nlexp.lambda is ", options.lambda,
          "; it must be from -10 to 10");
  require(n * std::ssize(expansions) <= kMostFeatures, "nlexp takes at most ", kMostFeatures,
          " expansions in all, and ", n, " components have ", n * std::ssize(expansions),
          "; lower n_components or use method 'adaptive'");
  return expansions;
}

}  // namespace

Evaluation<double> nlexp_objective(const Samples& z, const std::vector<Expansion>& expansions,
                                   const Eigen::MatrixXd& w) {
  const Index n = w.rows();
  const Index count = std::ssize(expansions);
  const Samples y = z.projected(w);
  ExpansionMoments moments = expansion_moments(y, expansions);
  Eigen::MatrixXd& masked = moments.covariance;
  for (Index i = 0; i < n; ++i) masked.block(i * count, i * count, count, count).setZero();

  Evaluation<double> found;
  found.loss = masked.squaredNorm() / 2;
  found.noise = 1e-6 * found.loss + 1e-7 * std::sqrt(found.loss);
  found.gradient = 2 * expansion_gradient(y, expansions, moments.mean, masked);

  // Near independence, Cov(f(y_i), g(y_j)) ≈ E_ij d_f c_g + E_ji c_f d_g, with d = E[f′] and
  // c = E[f y].
  const auto d = moments.slope.reshaped(count, n);
  const auto c = moments.own_product.reshaped(count, n);
  const Eigen::VectorXd both = d.cwiseProduct(c).colwise().sum();
  found.curvature = 2 * d.colwise().squaredNorm().transpose() * c.colwise().squaredNorm();
  found.coupling = 2 * both * both.transpose();
  return found;
}

Solution<double> nlexp(const Problem<double>& problem) {
  const Options& options = problem.options;
  const Index n = problem.samples.n_signals();
  const std::vector<Expansion> expansions = chosen_expansions(options.nlexp, n);
  const int max_iter = options.max_iter.value_or(kDefaultMaxIter);

  // The fixed expansions see weak sources only faintly, so the smallest subsample is a large one.
  SampleLadder ladder(problem.samples, std::max(fewest_samples(n), kSearchSamples),
                      options.random_state);
  Eigen::MatrixXd start = problem.start;
  if (start.size() == 0) {
    start = higher_order_start<double>(ladder.rung(), options.random_state);
    if (options.nlexp.search) {
      const Samples y = ladder.rung().projected(start);
      start = multiply(
          search_pairs(y, 2 * kSearchSamples, options.random_state, options.nlexp.lambda), start);
    }
  }
  RelativeLbfgs<double> solver(
      [&](const Eigen::MatrixXd& w, bool) {
        return nlexp_objective(ladder.for_pass(), expansions, w);
      },
      std::move(start), {.geometry = Geometry::unit_rows, .floor = 0.003});

  // The change is the step's mean square in units of 1 / T, the order of an entry's variance.
  const auto change = [&] {
    return solver.direction().squaredNorm() / static_cast<double>(n * n) *
           static_cast<double>(ladder.rung().size());
  };
  FitSummary summary;
  const auto descend = [&](int last_iteration, double tol) {
    for (solver.refresh(); change() >= tol;) {
      if (summary.n_iter() >= last_iteration) return StopReason::max_iter;
      if (!solver.step()) return StopReason::precision;
      record(summary, ladder.rung(), {solver.loss(), change()});
    }
    return StopReason::tolerance;
  };
  for (; !ladder.at_top(); ladder.climb())
    descend(std::min(summary.n_iter() + 25, max_iter / 2), 0.3);
  summary.stop_reason = descend(max_iter, options.tol.value_or(kDefaultTol));
  return {solver.unmixing(), std::move(summary)};
}

}  // namespace unbraid
