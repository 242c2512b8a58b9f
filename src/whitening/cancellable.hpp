// Keeping a long dense step from deafening a computation to Ctrl-C.
#pragma once

#include <chrono>
#include <future>
#include <thread>

#include "numeric/dense.hpp"
#include "runtime/execution.hpp"

namespace unbraid {

/// Runs `job`, whose time is cubic in `size`. Eigen's decompositions cannot be interrupted, so a
/// large one gets a thread, which is left to end alone on cancelling: `job` must own what it uses.
template <class Job>
auto cancellable(Index size, Execution& execution, Job job) {
  constexpr Index kLargestQuickSize = 400;
  if (size <= kLargestQuickSize) return job();
  std::packaged_task<decltype(job())()> task(std::move(job));
  auto result = task.get_future();
  try {
    std::thread(std::move(task)).detach();
  } catch (const std::system_error&) {
    throw std::bad_alloc();  // No room for the thread's stack.
  }
  while (result.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
    execution.poll();
  }
  return result.get();
}

template <class Scalar>
Eigensystem<Scalar> cancellable_eigh(Matrix<Scalar> matrix, Execution& execution) {
  const Index size = matrix.rows();
  return cancellable(size, execution, [owned = std::move(matrix)] { return eigh(owned); });
}

}  // namespace unbraid
