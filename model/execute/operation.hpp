// One instruction, ready to run on several warps at a time.
#pragma once

#include <cstring>

#include "model/execute/execution.hpp"
#include "model/trace/compute/step.hpp"

namespace wavecast::internal::execution {

inline constexpr size_t widest_access_bytes = 32;
inline constexpr uint32_t most_warps = 32;
// Warps go through a basic block so many at a time, which keeps its temporaries in the CPU's L1.
inline constexpr uint32_t tile_warps = 8;
using Masks = std::array<LaneMask, most_warps>;

// Where an operand's lanes lie among a frame's bytes.
struct Place {
  uint32_t offset = 0;
  uint16_t lane_bytes = 4;   // 4 or 8. Narrower values are in the low bits.
  uint16_t warp_stride = 0;  // 0 if all warps have the same values.
  uint16_t tile_stride = 0;  // For each warp before the tile's first. 0 for a temporary too.
};

// What a block's instructions can reach, beside its registers.
struct BlockState {
  const Program& program;
  const LaunchInputs& inputs;
  int64_t block = 0;
  std::array<Window, 7> windows{};         // By Space.
  std::vector<std::byte*> cluster_shared;  // By rank. Empty without clusters.
  uint32_t rank = 0;
  uint64_t clock = 0;

  const Window& window(Space space) const { return windows[static_cast<size_t>(space)]; }
  // Null if these bytes are not all in one memory.
  std::byte* find(Space space, uint64_t address, uint64_t bytes, size_t thread) const;
  Error fault(const Instruction& instruction, std::string_view problem) const;
  // For what a GPU could run, and wavecast cannot.
  Error limit(const Instruction& instruction, std::string_view what) const;
};

// Consecutive warps, each with some lanes active.
struct Tile {
  std::byte* frame;
  uint32_t first_warp;
  uint32_t warps;
  const LaneMask* masks;  // From the first warp on.
  BlockState& state;

  std::byte* at(const Place& place, uint32_t warp = 0) const {
    return frame + place.offset + size_t{first_warp} * place.tile_stride +
           size_t{warp} * place.warp_stride;
  }
  size_t thread(uint32_t warp, size_t lane) const {
    return (first_warp + warp) * warp_lanes + lane;
  }

  // For any width, one lane at a time.
  uint64_t read(const Place& place, uint32_t warp, size_t lane) const {
    uint64_t wide = 0;
    uint32_t narrow = 0;
    const std::byte* from = at(place, warp) + lane * place.lane_bytes;
    place.lane_bytes == sizeof wide ? std::memcpy(&wide, from, sizeof wide)
                                    : std::memcpy(&narrow, from, sizeof narrow);
    return wide | narrow;
  }
  void write(const Place& place, uint32_t warp, size_t lane, uint64_t value) const {
    std::byte* to = at(place, warp) + lane * place.lane_bytes;
    place.lane_bytes == sizeof value ? std::memcpy(to, &value, sizeof value)
                                     : std::memcpy(to, &value, sizeof(uint32_t));
  }
};

struct Operation;
using Handler = void (*)(const Operation&, const Tile&);

struct Operation {
  Handler run = nullptr;
  // A lanewise operation writes every lane of `result`, active or not. The others heed the masks.
  bool is_lanewise = false;
  bool keeps_idle_lanes = false;  // Its result's other lanes hold values that are still needed.
  bool is_guard_negated = false;
  std::optional<Place> guard;
  Place result;
  std::array<Place, 3> first_inputs{};  // Copies, which save the quick operations an indirection.
  uint64_t immediate = 0;
  std::vector<Place> inputs;
  std::vector<Place> results;
  const Instruction* instruction = nullptr;
  std::shared_ptr<const Instruction> renumbered;  // For the tracer's arithmetic.
};

// How an instruction is run, and the widths in bytes that its operands must have for that.
struct Form {
  Handler run = nullptr;
  uint8_t result_bytes = 0;  // 0 for any, as for an input.
  std::array<uint8_t, 3> input_bytes{};
  bool is_lanewise = false;
  uint64_t immediate = 0;
};

// No handler if there is no quick form.
Form lanewise_form(const Instruction& instruction);
Form access_form(const Instruction& instruction, bool for_any_widths);
Form exchange_form(const Instruction& instruction);
void access_texture(const Operation& operation, const Tile& tile);
// Any computation, by the tracer's arithmetic, a warp at a time.
void compute_by_warps(const Operation& operation, const Tile& tile);
// Copies the active lanes of its first input to its result.
Handler merging_handler(uint16_t lane_bytes);
// The lanes of each warp in which a predicate holds.
using LaneTest = void (*)(const Place& predicate, const Tile& tile, LaneMask* where);
LaneTest lane_test();

std::string string_at(const BlockState& state, size_t thread, uint64_t address);
// A device printf. `arguments` is the generic address of their values.
std::string formatted(const BlockState& state, size_t thread, uint64_t format, uint64_t arguments);

}  // namespace wavecast::internal::execution
