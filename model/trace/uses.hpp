// What a kernel does with its arguments and variables, as far as its code shows. A value steers if
// a branch or an address depends on it.
#pragma once

#include <map>

#include "model/kernel/arguments.hpp"
#include "model/trace/ptx/program.hpp"

namespace wavecast::internal::trace {

struct MemoryUse {
  bool reads = false;
  bool writes = false;
  bool steers = false;
  std::optional<ScalarType> type;

  void add(const MemoryUse& other);
};

struct ParameterLoad {
  ScalarType type = ScalarType::u8;
  bool steers = false;
};

struct KernelUses {
  std::vector<MemoryUse> buffers;
  std::vector<MemoryUse> variables;                   // As in Program::variables.
  MemoryUse elsewhere;                                // Through pointers that it finds in memory.
  std::map<uint64_t, ParameterLoad> parameter_loads;  // By their offsets.
  bool indexes_parameters = false;                    // So any of their bytes may steer.
  bool may_store_pointers = false;
  bool prints = false;
};

// Of the arguments, only the number of buffers and where their pointers and textures lie matter.
KernelUses find_uses(const Program& program, const Arguments& arguments);

}  // namespace wavecast::internal::trace
