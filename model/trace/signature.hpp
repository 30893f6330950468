// What a kernel's PTX says about its parameters.
#pragma once

#include "model/kernel/arguments.hpp"
#include "model/trace/ptx/program.hpp"

namespace wavecast::internal {

struct ParameterGuess {
  size_t bytes = 0;
  bool is_pointer = false;
  bool is_read = true;             // For a pointer: the kernel loads through it.
  std::optional<ScalarType> type;  // Its own, or of what it points to. Absent for a struct.
  bool is_pointer_array = false;   // The two above are then of what its pointers point to.
  bool has_pointer_per_thread = false;
};

// Of the value that an instruction loads or stores.
ScalarType loaded_type(const trace::Program& program, size_t load);

std::vector<ParameterGuess> guess_parameters(const trace::Program& program);

}  // namespace wavecast::internal
