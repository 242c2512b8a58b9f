// The public test: checks the input, holds a bounded part of it, and cuts that into cells.
#include <algorithm>
#include <cmath>
#include <unbraid/independence.hpp>

#include "independence/cell_tests.hpp"
#include "numeric/require.hpp"
#include "passes/sums/covariance.hpp"
#include "whitening/blocks.hpp"
#include "whitening/data_checks.hpp"
#include "whitening/pilot.hpp"

namespace unbraid {
namespace {

constexpr Index kFewestSamples = 10;
constexpr Index kMostSamples = Index{1} << 26;
constexpr Index kRuns = 8;

void validate(const SampleStream& y, const IndependenceOptions& options) {
  validate_shape(y);
  require(y.n_channels() >= 2, "the test needs at least 2 signals (columns), but the data has 1");
  require(y.n_samples() >= std::max(kFewestSamples, y.n_channels()),
          "too few samples: the data has ", y.n_samples(), " samples (rows) of ", y.n_channels(),
          " signals (columns), and the test needs at least ", kFewestSamples,
          " and more than there are signals; if it is signals x samples, transpose it");
  require(std::isfinite(options.lambda), "lambda is ", options.lambda, ", but must be finite");
  const int most_cells = y.is_complex() ? 5 : 32;
  const int n_cells = options.n_cells.value_or(2);
  require(n_cells >= 2 && n_cells <= most_cells, "n_cells is ", n_cells, ", but must be from 2 to ",
          most_cells, y.is_complex() ? " for each axis of complex data" : "");
  const Index max_samples = options.max_samples.value_or(kMostSamples);
  require(max_samples >= kFewestSamples && max_samples <= kMostSamples, "max_samples is ",
          max_samples, ", but must be from ", kFewestSamples, " to ", kMostSamples);
}

// Centred and scaled in double, so that float32 keeps the order of the values whatever their
// offset and units.
Samples standardised(const SampleStream& y, Execution& execution) {
  const Pilot pilot(y);
  Eigen::VectorXd scale(pilot.centre.size());
  for (Index row = 0; row < scale.size(); ++row) {
    scale(row) = std::isnormal(pilot.reach(row)) ? 1 / pilot.reach(row) : 1;
  }
  return Samples(y, execution).standardised(pilot.centre, scale);
}

bool has_finite_sum(const Samples& samples) {
  const Eigen::MatrixXd ones = Eigen::MatrixXd::Ones(1, samples.rows());
  return moments(samples.projected(ones), Precision::float32).mean.allFinite();
}

}  // namespace

IndependenceTest independence_test(const SampleStream& y, const IndependenceOptions& options) {
  validate(y, options);
  Execution execution(options.n_threads, options.progress);
  execution.begin("testing");
  const Index count = options.max_samples.value_or(
      std::clamp((Index{1} << 22) / y.n_channels(), Index{1} << 13, Index{1} << 18));
  const Samples all = standardised(y, execution);
  const SignalRows rows = all.subsample(count, options.random_state, count / kRuns).collect();
  if (!rows.allFinite() || (rows.cols() < all.size() && !has_finite_sum(all))) {
    require_finite(y, "column");
  }

  const int n_cells = options.n_cells.value_or(default_cell_count(rows.cols(), y.is_complex()));
  const auto signals = cut_into_cells(rows, y.is_complex(), n_cells, rows.cols(), execution);
  IndependenceTest test = test_pairs(signals, y.is_complex(), options, execution);
  add_joint_test(test, signals, options, execution);
  return test;
}

}  // namespace unbraid
