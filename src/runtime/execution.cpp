#include "runtime/execution.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <string>
#include <utility>

#include "kernels/dispatch.hpp"

namespace unbraid {
namespace {

// Below this, about 50 µs of work, waking a thread costs more than it gains.
constexpr double kFlopsPerThread = 1.5e6;
constexpr auto kPollInterval = std::chrono::milliseconds(50);

// A forked child inherits the pool's bookkeeping without its threads, and would wait forever.
void end_pool_before_forks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_hard); }, nullptr, nullptr);
}

}  // namespace

Execution::Execution(int n_threads, ProgressCallback callback)
    : n_threads_(n_threads > 0 ? std::min(n_threads, 4 * omp_get_num_procs())
                               : omp_get_max_threads()),
      callback_(std::move(callback)),
      last_report_(std::chrono::steady_clock::now()) {
  if (n_threads < 0)
    throw std::invalid_argument("n_threads is " + std::to_string(n_threads) +
                                ", but must not be negative");
  // Here a wrong UNBRAID_ISA is reported once, and not from inside a thread.
  kernels::active_isa();
}

void Execution::for_each(std::ptrdiff_t count, double flops,
                         const std::function<void(std::ptrdiff_t)>& task) const {
  const int threads = static_cast<int>(std::min(
      {static_cast<double>(n_threads_), static_cast<double>(count), flops / kFlopsPerThread}));
  if (threads <= 1) {
    for (std::ptrdiff_t index = 0; index < count; ++index) task(index);
    return;
  }
  end_pool_before_forks();
  std::exception_ptr failure;
  std::mutex failure_mutex;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
  for (std::ptrdiff_t index = 0; index < count; ++index) {
    try {
      task(index);
    } catch (...) {
      const std::lock_guard lock(failure_mutex);
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Execution::begin(std::string_view stage) {
  progress_.stage = stage;
  report();
}

void Execution::finish_iteration(double change) {
  ++progress_.iteration;
  progress_.change = change;
  report();
}

void Execution::poll() {
  if (callback_ && std::chrono::steady_clock::now() - last_report_ >= kPollInterval) report();
}

void Execution::report() {
  if (!callback_) return;
  if (!callback_(progress_)) throw Cancelled();
  last_report_ = std::chrono::steady_clock::now();
}

}  // namespace unbraid
