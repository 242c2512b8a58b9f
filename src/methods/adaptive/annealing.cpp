// A density fitted to a nearly Gaussian output follows its chance features, and so holds the output
// where it is. Each round here takes a few steps on a fresh batch, whose chance features are
// others: weak outputs wander, and stay only where they find a source. Growing batches cool the
// search.
#include "methods/adaptive/annealing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "methods/adaptive/source_models.hpp"
#include "methods/likelihood.hpp"
#include "methods/sample_ladder.hpp"
#include "numeric/dense.hpp"

namespace unbraid {
namespace {

// Samples a source: in the first batch, in the last, and in the pool that they are drawn from.
constexpr double kFirstBatch = 30;
constexpr double kLastBatch = kAnnealedSamples / 2.0;
constexpr Index kPool = 1000;
constexpr int kStepsPerRound = 3;

// Sources that share a loudness make every blend heavy-tailed, so fitted scores lead away from a
// light-tailed source, such as a pulse. The weakest outputs are sent to look for one, as scouts.
constexpr Index kSourcesPerScout = 32;
constexpr int kRoundsPerScout = 8;
constexpr int kScoutingRounds = 7 * kRoundsPerScout;

/// ψ = a y − 2 y exp(−y²/2), with E[ψ y] = 1 for a Gaussian. It stalls less often than tanh.
Score light_tailed_score() { return {.shape = ScoreShape::gauss, .gain = -2, .linear = 1.708}; }

std::vector<Index> choose_scouts(const Eigen::VectorXd& negentropies) {
  std::vector<Index> sources(negentropies.size());
  std::ranges::iota(sources, 0);
  std::ranges::stable_sort(sources, {}, [&](Index i) { return negentropies(i); });
  sources.resize(1 + negentropies.size() / kSourcesPerScout);
  return sources;
}

}  // namespace

template <class Scalar>
Matrix<Scalar> anneal(const Samples& z, const Matrix<Scalar>& w, std::uint64_t seed,
                      FitSummary& summary) {
  constexpr Index kParts = kIsComplex<Scalar> ? 2 : 1;
  const Index n = w.rows();
  std::mt19937_64 random(seed);
  const Samples pool = z.subsample(std::min(kPool * n, most_held_samples(z)), random());
  Samples batch = pool;
  SourceModels models(n, kIsComplex<Scalar>);
  std::vector<Score> scores;
  std::vector<Index> scouts;
  RelativeLbfgs<Scalar> solver(
      [&](const Matrix<Scalar>& point, bool with_curvature) {
        return likelihood(score_moments(batch.projected(point), scores, with_curvature), point);
      },
      w, {.geometry = Geometry::unit_rows, .floor = 0.03});

  for (int round = 0; round < kAnnealingRounds; ++round) {
    const double growth = std::pow(kLastBatch / kFirstBatch, round / (kAnnealingRounds - 1.0));
    const auto size = static_cast<Index>(kFirstBatch * growth * static_cast<double>(n));
    batch = pool.subsample(std::min(size, pool.size() / 2), random());
    const Matrix<Scalar> here = solver.unmixing();
    const double entropy = models.refit(batch.projected(here), true) - log_abs_det(here);
    scores = models.scores();
    if (round < kScoutingRounds) {
      if (round % kRoundsPerScout == 0) scouts = choose_scouts(models.negentropies());
      for (const Index i : scouts) std::fill_n(&scores[kParts * i], kParts, light_tailed_score());
    }
    solver.move_to(here);
    solver.refresh();
    for (int step = 0; step < kStepsPerRound && solver.step();) ++step;
    record(summary, batch, {entropy, solver.expected_gain() / chance_gain(batch)});
  }
  return solver.unmixing();
}

template Matrix<double> anneal(const Samples&, const Matrix<double>&, std::uint64_t, FitSummary&);
template Matrix<Complex> anneal(const Samples&, const Matrix<Complex>&, std::uint64_t, FitSummary&);

}  // namespace unbraid
