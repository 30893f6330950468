#include "system/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "system/run_files.hpp"

namespace wavecast::internal {
size_t usable_cores() {
  constexpr int most = 16;  // Each may run a compiler, at several hundred megabytes.
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return 1;
  return static_cast<size_t>(std::clamp(CPU_COUNT(&allowed), 1, most));
}

void in_parallel(size_t count, const std::function<void(size_t)>& piece,
                 const std::function<void(size_t)>& progress) {
  std::mutex mutex;
  size_t next = 0;
  size_t done = 0;
  size_t first_failed = count;
  std::exception_ptr failure;
  const auto work = [&, run = RunScope::current()] {
    const RunScope scope(run);
    for (std::unique_lock lock(mutex); next < count && !failure; ++done) {
      const size_t index = next++;
      progress(done);
      lock.unlock();
      try {
        piece(index);
        lock.lock();
      } catch (...) {
        lock.lock();
        if (index < first_failed) failure = std::current_exception();
        first_failed = std::min(first_failed, index);
      }
    }
  };
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < std::min(usable_cores(), count); ++i) helpers.emplace_back(work);
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace wavecast::internal
