// Threads, progress and cancelling for one call into the library.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string_view>
#include <unbraid/progress.hpp>

namespace unbraid {

class Execution {
 public:
  /// 0 threads means OpenMP's default.
  explicit Execution(int n_threads = 0, ProgressCallback callback = {});

  [[nodiscard]] int n_threads() const { return n_threads_; }

  /// Runs task(0), ..., task(count − 1) in any order; on one thread unless `flops`, a rough total,
  /// repays waking the others. A task's exception is thrown here. Tasks must not `poll`.
  void for_each(std::ptrdiff_t count, double flops,
                const std::function<void(std::ptrdiff_t)>& task) const;

  /// Each of these may call the callback, and throw Cancelled. `stage` must be a literal.
  void begin(std::string_view stage);
  void finish_iteration(double change);
  /// For long loops: calls the callback only when some time has passed.
  void poll();

 private:
  void report();

  int n_threads_;
  ProgressCallback callback_;
  Progress progress_;
  std::chrono::steady_clock::time_point last_report_;
};

}  // namespace unbraid
