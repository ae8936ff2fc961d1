#pragma once

#include <cstddef>
#include <functional>

namespace penrose {

// Those that this process may run on.
size_t CoreCount();

// Calls `work(i)` for each i below `count`, on up to `threads` threads. After a failure no more
// calls start, and the exception of the lowest i is thrown again.
void ParallelFor(size_t count, const std::function<void(size_t)>& work,
                 size_t threads = CoreCount());

}  // namespace penrose
