// Are these signals independent? The power-divergence test on equiprobable cells.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unbraid/progress.hpp>
#include <unbraid/sample_source.hpp>
#include <vector>

namespace unbraid {

struct IndependenceOptions {
  /// `robust` holds its level when samples depend on earlier ones. `plain` is the textbook χ²
  /// level, which is right only for i.i.d. samples.
  enum class Level { robust, plain };
  Level level = Level::robust;
  /// λ of the statistic: 1 is Pearson's, 0 the likelihood ratio.
  double lambda = 2.0 / 3.0;
  /// Cells a signal; for complex signals, on each axis. More cells see finer dependence but need
  /// more samples. Unset chooses from the length.
  std::optional<int> n_cells = {};
  /// Longer data is tested on this many samples, in long runs. Unset bounds time and memory.
  std::optional<Index> max_samples = {};
  int n_threads = 0;
  std::uint64_t random_state = 0;
  ProgressCallback progress = {};
};

struct IndependenceTest {
  /// Of the joint table of all signals where there is one; otherwise summed over the pairs.
  double statistic = 0;
  Index dof = 0;
  /// The chance that independent signals, all taken together, look this dependent.
  double p_value = 1;
  /// Signals × signals, corrected for the number of pairs by Holm's rule. The diagonal is 1.
  Eigen::MatrixXd pairwise_p;
  Eigen::MatrixXd pairwise_p_uncorrected;
  /// The correlation at which two Gaussian signals share as much information as the pair's cells
  /// do beyond chance: 0 to 1. The diagonal is 0.
  Eigen::MatrixXd pairwise_strength;
  /// Cells of each signal. Ties can leave fewer than were asked for.
  std::vector<int> n_cells;
  /// The joint counts, the last signal's cell varying fastest. Empty where only pairs were tested.
  std::vector<double> table;
  /// How many samples were tested.
  Index n_samples = 0;
};

/// "robust" or "plain".
IndependenceOptions::Level parse_level(std::string_view name);
/// The result in plain words.
std::string to_string(const IndependenceTest& test);

/// Tests the columns of samples × signals. Bad input throws std::invalid_argument.
IndependenceTest independence_test(const SampleStream& y, const IndependenceOptions& options = {});

template <class Derived>
IndependenceTest independence_test(const Eigen::DenseBase<Derived>& y,
                                   const IndependenceOptions& options = {}) {
  return independence_test(as_source(y), options);
}

}  // namespace unbraid
