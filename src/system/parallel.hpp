// Independent pieces of work, spread over the machine's cores.
#pragma once

#include <cstddef>
#include <functional>

namespace wavecast::internal {

size_t usable_cores();

// `progress` gets the number done, one call at a time. If any piece throws, the earliest one's
// exception is thrown once the running ones have ended.
void in_parallel(size_t count, const std::function<void(size_t index)>& piece,
                 const std::function<void(size_t done)>& progress);

}  // namespace wavecast::internal
