// Operations that go a warp at a time: those across lanes, and the arithmetic that has no quick
// form.
#include "model/execute/vectors.hpp"

namespace wavecast::internal::execution {
namespace {

template <Modifier Mode>
void shuffle_words(const Operation& operation, const Tile& tile) {
  using Words = Row<uint32_t>;
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    const Words& values = Words::at(tile.at(operation.first_inputs[0], warp));
    const Words& distances = Words::at(tile.at(operation.first_inputs[1], warp));
    const Words& limits = Words::at(tile.at(operation.first_inputs[2], warp));
    Words sources;
    Words in_range;
    for (int lane = 0; lane < int{warp_lanes}; ++lane) {
      const auto at = static_cast<size_t>(lane);
      const ShuffleSource source = shuffle_source(Mode, lane, distances[at], limits[at]);
      sources[at] = static_cast<uint32_t>(source.lane);
      in_range[at] = source.is_in_range ? 1 : 0;
    }
    Words taken;
    for (size_t lane = 0; lane < warp_lanes; ++lane) taken[lane] = values[sources[lane]];
    for (size_t i = 0; i < operation.results.size(); ++i) {
      Words& to = Words::at(tile.at(operation.results[i], warp));
      const Words& from = i == 0 ? taken : in_range;
      if (tile.masks[warp] == all_lanes)
        to = from;
      else
        for_each_lane(tile.masks[warp], [&](size_t lane) { to[lane] = from[lane]; });
    }
  }
}

void read_clock(const Operation& operation, const Tile& tile) {
  // Fast enough for a kernel that spins for a given time to end soon.
  constexpr uint64_t ticks_per_reading = 1000;
  tile.state.clock += ticks_per_reading;
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    for_each_lane(tile.masks[warp],
                  [&](size_t lane) { tile.write(operation.result, warp, lane, tile.state.clock); });
  }
}

// A block's own shared addresses have no rank, so another block's has its rank plus 1.
void convert_rank(const Operation& operation, const Tile& tile) {
  const bool maps = operation.instruction->op == Op::mapa;
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    for_each_lane(tile.masks[warp], [&](size_t lane) {
      const uint64_t address = tile.read(operation.inputs[0], warp, lane) + operation.immediate;
      tile.write(operation.result, warp, lane,
                 maps ? with_rank(address, tile.read(operation.inputs[1], warp, lane) + 1)
                 : rank_at(address) == 0 ? tile.state.rank
                                         : rank_at(address) - 1);
    });
  }
}

void order_memory(const Operation&, const Tile&) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace

Form exchange_form(const Instruction& instruction) {
  if (is_special(instruction.input(0), Special::clock)) return {read_clock};
  if (is_one_of(instruction.op, Op::mapa, Op::getctarank))
    return {.run = convert_rank, .immediate = static_cast<uint64_t>(instruction.offsets[0])};
  if (instruction.op == Op::fence) return {order_memory};
  if (instruction.op != Op::shfl) return {};
  using enum Modifier;
  return {instruction.has(up)     ? Versions<shuffle_words<up>>::best()
          : instruction.has(down) ? Versions<shuffle_words<down>>::best()
          : instruction.has(bfly) ? Versions<shuffle_words<bfly>>::best()
                                  : Versions<shuffle_words<idx>>::best(),
          4,
          {4, 4, 4}};
}

void compute_by_warps(const Operation& operation, const Tile& tile) {
  constexpr size_t most_operands = 48;  // Of a matrix product.
  const size_t inputs = operation.inputs.size();
  if (!operation.instruction->is_computation() || inputs + operation.results.size() > most_operands)
    throw tile.state.limit(*operation.instruction, operation.instruction->name);
  const Lanes zeros{};
  std::array<Lanes, most_operands> registers;
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    const LaneMask mask = tile.masks[warp];
    if (mask == 0) continue;
    for (size_t i = 0; i < inputs; ++i) {
      std::byte* from = tile.at(operation.inputs[i], warp);
      if (operation.inputs[i].lane_bytes == sizeof(uint64_t))
        std::ranges::copy(Row<uint64_t>::at(from).lanes, registers[i].begin());
      else
        std::ranges::copy(Row<uint32_t>::at(from).lanes, registers[i].begin());
    }
    if (!compute({*operation.renumbered, {&zeros, nullptr, registers.data()}, mask}))
      throw tile.state.limit(*operation.instruction, operation.instruction->name);
    for (size_t i = 0; i < operation.results.size(); ++i) {
      const Place place = operation.results[i];
      for_each_lane(
          mask, [&](size_t lane) { tile.write(place, warp, lane, registers[inputs + i][lane]); });
    }
  }
}

}  // namespace wavecast::internal::execution
