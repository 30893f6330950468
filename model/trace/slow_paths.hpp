// An exact division or root is a short sequence for ordinary operands, and a call for zeros,
// subnormals, infinities and NaNs. The PTX shows no branch there, so only the values tell.
#pragma once

#include "model/trace/run/launch_state.hpp"

namespace wavecast::internal::trace {

// Sets `state.slow_path_shares`, from the start of one block that is run with all its values.
void find_slow_paths(LaunchState& state, const Arguments& arguments, int64_t block);

}  // namespace wavecast::internal::trace
