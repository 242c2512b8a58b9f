// Watching a computation, and how a fit ended.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace unbraid {

/// Where a computation stands.
struct Progress {
  /// "whitening", "start", "refining", ...
  std::string_view stage;
  /// Iterations finished so far.
  int iteration = 0;
  /// The figure that the method compares with `tol`; 0 before the first iteration.
  double change = 0;
};

/// Called on the calling thread after each iteration, and several times a second in long steps.
/// Return false to cancel.
using ProgressCallback = std::function<bool(const Progress&)>;

/// Thrown when the progress callback returns false.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled by the progress callback") {}
};

enum class StopReason {
  tolerance,    ///< The change fell below `tol`.
  noise_floor,  ///< A further step would be small against the estimate's sampling noise.
  precision,    ///< No step improves the objective within floating-point precision.
  max_iter,     ///< Out of iterations: the only reason that is not convergence.
};

/// The name of the enumerator.
std::string_view to_string(StopReason reason);

struct Iteration {
  double objective = 0;
  /// The figure that the method compares with `tol`.
  double change = 0;
};

/// How a fit went.
struct FitSummary {
  StopReason stop_reason = StopReason::tolerance;
  /// One entry an iteration.
  std::vector<Iteration> history = {};
  /// Components that rest on their constraint's boundary, and so may be blends.
  std::vector<int> compromises = {};

  [[nodiscard]] int n_iter() const { return static_cast<int>(history.size()); }
  [[nodiscard]] bool converged() const { return stop_reason != StopReason::max_iter; }
};

}  // namespace unbraid
