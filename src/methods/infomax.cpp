// With f the chosen function, the score is f for plain Infomax. Extended Infomax takes y ± f, or
// ± f among orthogonal matrices, with the sign of E[f′] E[y²] − E[f y] for each source.
#include "methods/infomax.hpp"

#include "methods/fastica.hpp"
#include "methods/likelihood.hpp"
#include "methods/sample_ladder.hpp"
#include "methods/start.hpp"
#include "numeric/dense.hpp"
#include "numeric/require.hpp"

namespace unbraid {
namespace {

// From here on a start from peaks saves most of the search. Below, it led to poorer optima.
constexpr Index kManySignals = 96;
constexpr int kDefaultMaxIter = 1000;
constexpr double kDefaultTol = 1e-5;
// A Gaussian source has no right sign, and could change it forever.
constexpr int kMostSignChanges = 6;

void validate(const InfomaxOptions& options) {
  require(options.alpha >= 0.01 && options.alpha <= 100, "infomax.alpha is ", options.alpha,
          "; it must be from 0.01 to 100");
  require(options.m >= 0, "infomax.m is ", options.m, "; it must not be negative");
  require(options.ls_tries >= 1, "infomax.ls_tries is ", options.ls_tries,
          "; it must be at least 1");
  require(options.lambda_min > 0, "infomax.lambda_min is ", options.lambda_min,
          "; it must be above 0");
  require(options.ortho || options.fun == InfomaxOptions::Density::tanh ||
              options.extended == (options.fun == InfomaxOptions::Density::exp),
          "this infomax.fun gives no density unless ortho is set: exp needs extended, and cube "
          "needs it off");
}

/// The likelihood, and the choice of signs that it rests on.
class SignedLikelihood {
 public:
  SignedLikelihood(const InfomaxOptions& options, Index n)
      : options_(options), sign_changes_(n, 0) {
    constexpr ScoreShape kShapes[] = {ScoreShape::tanh, ScoreShape::gauss, ScoreShape::cube};
    scores_.assign(n, {.shape = kShapes[static_cast<int>(options.fun)],
                       .alpha = options.alpha,
                       .linear = options.extended && !options.ortho ? 1.0 : 0.0});
  }

  Evaluation<double> evaluate(const Samples& samples, const Eigen::MatrixXd& w,
                              bool with_curvature) {
    last_ = score_moments(samples.projected(w), scores_, with_curvature);
    Evaluation<double> found = likelihood(last_, w);
    if (options_.ortho) {
      // A turn's second-order term, E²/2, meets the diagonal of E[ψ yᵀ] and not that of log det.
      const Eigen::VectorXd own = last_.cross.diagonal();
      found.coupling = (own.replicate(1, own.size()).rowwise() + own.transpose()) / 2;
    }
    return found;
  }

  /// Turns the signs that the last evaluation speaks against, and says whether there were any.
  bool update_signs() {
    bool changed = false;
    for (Index i = 0; options_.extended && i < last_.slope.size(); ++i) {
      if (last_.slope(i) * last_.power(i) < last_.cross(i, i) &&
          sign_changes_[i]++ < kMostSignChanges) {
        scores_[i].gain = -scores_[i].gain;
        changed = true;
      }
    }
    return changed;
  }

  void allow_sign_changes() { std::ranges::fill(sign_changes_, 0); }

 private:
  InfomaxOptions options_;
  std::vector<Score> scores_;
  std::vector<int> sign_changes_;
  ScoreMoments last_;
};

}  // namespace

Solution<double> infomax(const Problem<double>& problem) {
  const Options& options = problem.options;
  validate(options.infomax);
  const int max_iter = options.max_iter.value_or(kDefaultMaxIter);
  const double tol = options.tol.value_or(kDefaultTol);
  const Index n = problem.samples.n_signals();

  SampleLadder ladder(problem.samples, fewest_samples(n), options.random_state);
  Eigen::MatrixXd start = problem.start;
  if (start.size() == 0) {
    start = fastica_start<double>(ladder.rung(), options.random_state, n >= kManySignals);
  } else if (options.infomax.ortho) {
    start = orthonormalise_rows(start);
  }

  SignedLikelihood objective(options.infomax, n);
  RelativeLbfgs<double> solver(
      [&](const Eigen::MatrixXd& w, bool with_curvature) {
        return objective.evaluate(ladder.for_pass(), w, with_curvature);
      },
      std::move(start),
      {.geometry = options.infomax.ortho ? Geometry::orthogonal : Geometry::free,
       .memory = options.infomax.m,
       .line_search_tries = options.infomax.ls_tries,
       .floor = options.infomax.lambda_min});

  FitSummary summary;
  const auto largest_gradient = [&] { return solver.gradient().cwiseAbs().maxCoeff(); };
  const auto descend = [&](int last_iteration, const auto& close_enough) {
    objective.allow_sign_changes();
    solver.refresh();
    while (true) {
      if (objective.update_signs()) solver.refresh();
      if (close_enough()) return StopReason::tolerance;
      if (summary.n_iter() >= last_iteration) return StopReason::max_iter;
      if (!solver.step()) return StopReason::precision;
      record(summary, ladder.rung(), {solver.loss(), largest_gradient()});
    }
  };
  for (; !ladder.at_top(); ladder.climb()) {
    // Sampling noise alone is worth about n² / 2 in the summed log-likelihood.
    const double noise = static_cast<double>(n * n) / 2 / static_cast<double>(ladder.rung().size());
    descend(std::min(summary.n_iter() + 100, max_iter / 2),
            [&] { return solver.expected_gain() < 1e-3 * noise; });
  }
  summary.stop_reason = descend(max_iter, [&] { return largest_gradient() < tol; });
  return {solver.unmixing(), std::move(summary)};
}

}  // namespace unbraid
