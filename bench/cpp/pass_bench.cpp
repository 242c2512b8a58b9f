// The share of the processor's FMA peak that the passes reach on 64 x 240,000 float32.
// Prints one line a job: its name, a tab, seconds, a tab, GFLOP/s.
#include <chrono>
#include <cstdio>
#include <numbers>
#include <string>

#include "kernels/peak.hpp"
#include "numeric/dense.hpp"
#include "passes/sums/expansion.hpp"
#include "passes/sums/score.hpp"

namespace {

using namespace unbraid;

template <class Job>
void report(const char* name, double flops, const Job& job) {
  using Clock = std::chrono::steady_clock;
  double best = 1e9;
  for (double spent = 0; spent < 1;) {
    const auto start = Clock::now();
    job();
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    best = std::min(best, seconds);
    spent += seconds;
  }
  std::printf("%s\t%.6f\t%.1f\n", name, best, flops / best / 1e9);
}

}  // namespace

int main(int argc, char** argv) {
  constexpr Index kSignals = 64;
  constexpr Index kSamples = 240000;
  Execution execution(argc > 1 ? std::stoi(argv[1]) : 0);

  const auto fma_loop = kernels::active<kernels::PeakKernels>().fma_loop;
  constexpr Index kTasks = 64;
  constexpr Index kRounds = 100000;
  report("FMA peak", kTasks * fma_loop(kRounds),
         [&] { execution.for_each(kTasks, 1e12, [&](Index) { fma_loop(kRounds); }); });

  const Eigen::MatrixXf x = Eigen::MatrixXf::Random(kSamples, kSignals);
  const auto source = as_source(x);
  const Samples y =
      Samples(source, execution).cached().projected(random_rotation<double>(kSignals, 0));
  const double product = 2.0 * kSignals * kSignals * kSamples;
  report("basic pass", 2 * product, [&] { score_moments(y, std::vector<Score>(kSignals)); });

  const Score table{
      .shape = ScoreShape::table, .knots = {600, 760, 776, 900}, .values = {-2, -1, 1, 2}};
  report("adaptive pass", 2 * product, [&] { score_moments(y, std::vector(kSignals, table)); });

  // Two projections, half of the 4N x 4N covariance, its product with the features, the gradient.
  using enum Expansion::Function;
  const std::vector<Expansion> paper = {{identity}, {sigmoid}, {cos, std::numbers::pi}, {sin, 2}};
  report("NLExp passes", (2 + 8 + 16 + 1) * product, [&] {
    const ExpansionMoments moments = expansion_moments(y, paper);
    expansion_gradient(y, paper, moments.mean, moments.covariance);
  });
}
