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
  size_t offset = 0;                    // For a member, within its struct.
  std::vector<ParameterGuess> members;  // For a struct: those that the kernel loads, in order.
};

// Of the value that an instruction loads or stores.
ScalarType loaded_type(const trace::Program& program, size_t load, size_t result = 0);

std::vector<ParameterGuess> guess_parameters(const trace::Program& program);

// Which of a launch's indexes along one axis a kernel tells its work by.
struct AxisUse {
  bool threads = false;
  bool blocks = false;

  bool any() const { return threads || blocks; }
};
struct AxesGuess {
  AxisUse y, z;
};
AxesGuess guess_axes(const trace::Program& program);

}  // namespace wavecast::internal
