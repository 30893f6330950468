// BlockRun's calls and returns. All the threads that reach a call make it together.
#include "model/execute/block_run.hpp"
#include "model/execute/vectors.hpp"
#include "model/support/math.hpp"

namespace wavecast::internal::execution {
namespace {

constexpr size_t deepest_call = 256;  // A judgement, which bounds memory.

}  // namespace

void BlockRun::fill(Frame& frame, const Place& place, const auto& value_of_thread) {
  const Tile tile = whole_block(frame, present_);
  if (place.warp_stride == 0) {
    const uint64_t value = value_of_thread(0);
    if (place.lane_bytes == sizeof value)
      std::ranges::fill(Row<uint64_t>::at(tile.at(place)).lanes, value);
    else
      std::ranges::fill(Row<uint32_t>::at(tile.at(place)).lanes, static_cast<uint32_t>(value));
    return;
  }
  for (uint32_t warp = 0; warp < warps_; ++warp) {
    for (size_t lane = 0; lane < warp_lanes; ++lane)
      tile.write(place, warp, lane, value_of_thread(tile.thread(warp, lane)));
  }
}

void BlockRun::push_frame(uint32_t function, const Masks& masks, const Operation* call) {
  const uint64_t base =
      depth_ == 0
          ? 0
          : top().base + round_up(program_.functions[top().function].frame_bytes, frame_alignment);
  if (call != nullptr &&
      (depth_ == deepest_call ||
       base + program_.functions[function].frame_bytes > state_.window(Space::local).bytes))
    throw state_.fault(*call->instruction, "runs out of stack");
  if (depth_++ == frames_.size()) frames_.emplace_back();
  top_ = &frames_[depth_ - 1];
  Frame& frame = top();
  const FunctionCode& code = code_.functions[function];
  const bool is_new = std::exchange(frame.function, function) != function;
  if (is_new) {
    frame.lines.resize(
        std::max(frame.lines.size(), divide_up<size_t>(code.frame_bytes, sizeof(CacheLine))));
    for (const FunctionCode::Fixed& constant : code.constants)
      fill(frame, constant.place, [&](size_t) { return constant.value; });
  }
  for (const FunctionCode::Fixed& fixed : code.specials) {
    const auto special = static_cast<Special>(fixed.value);
    if (!is_new && !differs_by_block(special) && special != Special::frame) continue;
    fill(frame, fixed.place, [&](size_t thread) {
      return special == Special::frame
                 ? base
                 : shape_.value_of(special, state_.block, static_cast<int64_t>(thread));
    });
  }
  const Tile one_warp = {frame.bytes(), 0, 1, &all_lanes, state_};
  if (is_new) run_operations(code.once_per_launch, one_warp, true);
  run_operations(code.once_per_block, one_warp, true);
  frame.paths.assign(1, {program_.functions[function].first_block, false, masks});
  frame.live = masks;
  frame.returned = {};
  frame.base = base;
  frame.call = call;
}

std::byte* BlockRun::slot_of(Frame& frame, const Slot& slot, const Place* place, uint32_t warp,
                             size_t lane) {
  const Tile tile = whole_block(frame, present_);
  if (!slot.value)
    return state_.find(Space::local, frame.base + slot.offset, slot.bytes, tile.thread(warp, lane));
  if (place == nullptr) place = &code_.functions[frame.function].registers[slot.value->index];
  return tile.at(*place, warp) + lane * place->lane_bytes;
}

// A call's inputs are its target, and then those of its slots that are registers or constants.
const Place* BlockRun::place_in_call(const Operation& operation, const std::vector<Slot>& slots,
                                     size_t index) const {
  if (!slots[index].value) return nullptr;
  const std::vector<Operand>& inputs = operation.instruction->inputs;
  const auto found = std::ranges::find_if(inputs, [&](Operand input) {
    return input.bank == slots[index].value->bank && input.index == slots[index].value->index;
  });
  return &operation.inputs[static_cast<size_t>(found - inputs.begin())];
}

void BlockRun::pop_frame() {
  Frame& callee = top();
  if (--depth_ == 0) return;
  top_ = &frames_[depth_ - 1];
  const Operation& operation = *callee.call;
  const std::vector<Slot>& wanted = program_.calls[operation.instruction->call].results;
  const std::vector<Slot>& given = program_.functions[callee.function].results;
  for (size_t i = 0; i < std::min(wanted.size(), given.size()); ++i)
    copy_slot(callee, given[i], nullptr, top(), wanted[i], place_in_call(operation, wanted, i),
              callee.returned);
  go(program_.blocks[operation.instruction->block].next, callee.returned);
}

void BlockRun::copy_slot(Frame& from, const Slot& source, const Place* source_place, Frame& to,
                         const Slot& target, const Place* target_place, const Masks& masks) {
  const auto size_of = [&](const Frame& frame, const Slot& slot, const Place* place) -> uint64_t {
    if (!slot.value) return slot.bytes;
    return (place != nullptr ? *place
                             : code_.functions[frame.function].registers[slot.value->index])
        .lane_bytes;
  };
  const uint64_t bytes =
      std::min(size_of(from, source, source_place), size_of(to, target, target_place));
  if (bytes == 0) return;
  for_each_thread(masks, [&](uint32_t warp, size_t lane) {
    std::memcpy(slot_of(to, target, target_place, warp, lane),
                slot_of(from, source, source_place, warp, lane), bytes);
  });
}

void BlockRun::call_built_in(const Operation& operation, const std::string& name,
                             const Masks& masks) {
  const Instruction& instruction = *operation.instruction;
  const Call& site = program_.calls[instruction.call];
  for_each_thread(masks, [&](uint32_t warp, size_t lane) {
    const auto argument = [&](size_t i) {
      uint64_t value = 0;
      if (i < site.arguments.size() && site.arguments[i].bytes > 0 && !site.arguments[i].value)
        std::memcpy(&value, slot_of(top(), site.arguments[i], nullptr, warp, lane),
                    std::min<size_t>(site.arguments[i].bytes, sizeof value));
      return value;
    };
    const size_t thread = warp * warp_lanes + lane;
    uint64_t result = 0;
    if (name == "vprintf")
      state_.inputs.print(formatted(state_, thread, argument(0), argument(1)));
    else if (name == "malloc")
      result = state_.inputs.allocate(argument(0));
    else if (name == "__assertfail")
      throw state_.fault(instruction,
                         text("fails the assertion '{}'", string_at(state_, thread, argument(0))));
    else if (name != "free")
      throw state_.limit(instruction, text("a call to {}, which is in another module", name));
    if (!site.results.empty() && site.results[0].bytes > 0 && !site.results[0].value)
      std::memcpy(slot_of(top(), site.results[0], nullptr, warp, lane), &result,
                  std::min<size_t>(site.results[0].bytes, sizeof result));
  });
  go(program_.blocks[instruction.block].next, masks);
}

void BlockRun::call(const Operation& operation, const Masks& masks) {
  const Instruction& instruction = *operation.instruction;
  const Call& site = program_.calls[instruction.call];
  uint32_t target = site.function;
  Masks callers = masks;
  if (target == none) {
    // Threads that call elsewhere wait at the call.
    std::optional<uint64_t> address;
    Masks others{};
    for_each_thread(masks, [&](uint32_t warp, size_t lane) {
      const uint64_t own = whole_block(top(), masks).read(operation.inputs[0], warp, lane);
      if (!address) address = own;
      if (own == *address) return;
      others[warp] |= 1U << lane;
      callers[warp] &= ~others[warp];
    });
    if (!is_empty(others)) top().waiting_calls.emplace_back(&operation, others);
    const std::vector<uint64_t>& known = code_.linkage.functions;
    target = static_cast<uint32_t>(std::ranges::find(known, address) - known.begin());
    if (target == known.size())
      throw state_.limit(instruction,
                         "a call through a pointer to a function that the kernel never names");
  }
  const Function& callee = program_.functions[target];
  if (!callee.is_defined) return call_built_in(operation, callee.name, callers);
  push_frame(target, callers, &operation);
  for (size_t i = 0; i < std::min(site.arguments.size(), callee.parameters.size()); ++i)
    copy_slot(frames_[depth_ - 2], site.arguments[i], place_in_call(operation, site.arguments, i),
              top(), callee.parameters[i], nullptr, callers);
}

}  // namespace wavecast::internal::execution
