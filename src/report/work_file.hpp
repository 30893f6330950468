// A traced kernel as a launch file that needs no compiler.
#pragma once

#include "input/trace_table.hpp"

namespace wavecast {

std::string write_work_file(const std::string& kernel, const Launch& launch,
                            const StoredTrace& stored);

}  // namespace wavecast
