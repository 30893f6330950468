// Options that stand for the keys of a launch file, read by the same rules.
#pragma once

#include "app/commands.hpp"
#include "input/document.hpp"

namespace wavecast {

// A table with a key for each option that was given. Each value's place is its option.
Node flags_table(const LaunchFlags& flags);

}  // namespace wavecast
