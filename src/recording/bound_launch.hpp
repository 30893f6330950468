// A launch, with the buffers that its arguments lead to.
#pragma once

#include "recording/code.hpp"

namespace wavecast::internal::recording {

struct BoundBuffer {
  BufferPointer buffer;
  trace::MemoryUse use;
  const trace::PlacedVariable* variable = nullptr;  // If it is one of the kernel's.
  bool is_target = false;                           // Of a pointer in memory.
  bool holds_pointers = false;
};

struct BoundLaunch {
  // In the arguments.
  struct Reference {
    size_t buffer = 0;
    uint64_t offset_bytes = 0;
    const execution::BoundTexture* texture = nullptr;
  };
  Kernel* kernel = nullptr;
  Launch launch;
  std::string parameters;
  std::map<uint64_t, Reference> references;  // By their offsets there.
  std::vector<BoundBuffer> buffers;
  const trace::KernelUses* uses = nullptr;  // Null without code.
};

struct Surroundings {
  const Buffers& buffers;
  const std::deque<execution::BoundTexture>& textures;
  std::function<BufferPointer(Unit&, const std::string& name)>
      variable;  // Null if it has no memory.
  BufferReader read;
};

BoundLaunch bind_launch(Kernel& kernel, const Launch& launch, std::string parameters,
                        const Surroundings& around);

inline bool allocates(const trace::Program& program) {
  return std::ranges::count(program.functions, "malloc", &trace::Function::name) > 0;
}

// The kernel as `Execution` runs it. Its variables must have their memory.
const execution::KernelCode& prepared_code(Kernel& kernel, int64_t threads);
// With no memory yet.
execution::LaunchInputs inputs_of(const BoundLaunch& bound);

}  // namespace wavecast::internal::recording
