// Whether a kernel would compute the same with blocks of another shape.
#pragma once

#include "model/execute/execution.hpp"

namespace wavecast::internal::execution {

enum class Reshaping { free, shares_memory, works_by_warps, uses_own_place };

// It is free if its threads know only their place in the whole grid, and do not work together.
Reshaping reshaping_of(const Program& program, const Shape& block);

// Whether threads beyond the grid's end along x (0) or y (1) would leave global memory alone.
bool ignores_extra_threads(const KernelCode& code, LaunchInputs inputs, size_t axis);

}  // namespace wavecast::internal::execution
