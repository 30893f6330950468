// A program's instructions as operations, with a place for each operand.
#pragma once

#include "model/execute/operation.hpp"

namespace wavecast::internal::execution {

struct BlockCode {
  std::vector<Operation> operations;
  std::optional<Operation> last;   // A branch or the like. It has no handler.
  bool ends_polling_loop = false;  // One that other threads may have to end.
  bool needs_whole_warp = false;
};

struct FunctionCode {
  struct Fixed {
    Place place;
    uint64_t value;  // Or a Special.
  };
  uint32_t frame_bytes = 0;
  Place scratch;
  std::vector<Fixed> constants;
  std::vector<Fixed> specials;
  std::vector<Place> registers;
  // These depend on no thread and no memory, so one warp works them out beforehand.
  std::vector<Operation> once_per_launch;
  std::vector<Operation> once_per_block;
};

struct KernelCode {
  const Program& program;
  Linkage linkage;
  uint32_t warps = 0;
  std::vector<BlockCode> blocks;
  std::vector<FunctionCode> functions;
  uint64_t stack_bytes = 0;  // Of a thread.
  bool polls = false;
};

}  // namespace wavecast::internal::execution
