// A warp's calls and returns, and its stack.
#include "model/trace/run/warp.hpp"

#include <algorithm>
#include <cstring>

#include "model/support/math.hpp"
#include "model/trace/run/block.hpp"

namespace wavecast::internal::trace {
namespace {

// Judgements, which bound the interpreter's memory.
constexpr size_t max_call_depth = 256;
constexpr size_t max_live_registers = 600'000;  // 150 MB.

}  // namespace

void Warp::push_frame(uint32_t function, LaneMask mask, uint32_t call) {
  const Function& callee = program_.functions[function];
  block_.live_registers += callee.register_bits.size() + callee.frame_bytes / sizeof(uint64_t);
  if (block_.live_registers > max_live_registers) {
    state_.add_caveat(Caveat::Kind::too_long, program_.blocks[callee.first_block].first);
    throw TraceStopped();
  }
  const uint64_t base =
      frames_.empty() ? 0 : round_up<uint64_t>(frames_.back().top, frame_alignment);
  frames_.push_back({function,
                     std::vector<Lanes>(callee.register_bits.size()),
                     {{callee.first_block, mask}},
                     {},
                     base,
                     base + callee.frame_bytes,
                     call});
  specials_[static_cast<size_t>(Special::frame)].fill(base);
  block_.effort += static_cast<double>(callee.register_bits.size()) * effort_of::new_register;
}

void Warp::copy_slot(const Frame& from, const Slot& source, const Frame& to, const Slot& target,
                     LaneMask mask) {
  const uint64_t bytes = std::min(source.bytes, target.bytes);
  for_each_lane(bytes == 0 ? 0 : mask, [&](size_t lane) {
    std::vector<std::byte>& local = local_[lane];
    const uint64_t end = std::max(from.base + source.offset, to.base + target.offset) + bytes;
    local.resize(std::max<uint64_t>(local.size(), round_up<uint64_t>(end, frame_alignment)));
    const void* origin = source.value
                             ? static_cast<const void*>(&registers_of(from)[*source.value][lane])
                             : &local[from.base + source.offset];
    std::memmove(target.value ? static_cast<void*>(&registers_of(to).own[target.value->index][lane])
                              : &local[to.base + target.offset],
                 origin, bytes);
  });
  block_.effort += effort_of::call_argument + static_cast<double>(bytes) * effort_of::argument_byte;
}

void Warp::pop_frame() {
  const Frame callee = std::move(frames_.back());
  const Function& function = program_.functions[callee.function];
  frames_.pop_back();
  block_.live_registers -= function.register_bits.size() + function.frame_bytes / sizeof(uint64_t);
  if (frames_.empty()) return log_handover(none);
  const Instruction& instruction = program_.code[callee.call];
  const std::vector<Slot>& results = program_.calls[instruction.call].results;
  for (size_t i = 0; i < std::min(results.size(), function.results.size()); ++i)
    copy_slot(callee, function.results[i], frames_.back(), results[i], callee.returned);
  specials_[static_cast<size_t>(Special::frame)].fill(frames_.back().base);
  go(program_.blocks[instruction.block].next, callee.returned);
  update_weight();
}

void Warp::call(uint32_t index, LaneMask mask) {
  const Instruction& instruction = program_.code[index];
  const Call& site = program_.calls[instruction.call];
  const Lanes& addresses = registers_of(frames_.back())[instruction.inputs[0]];
  const uint64_t address = addresses[static_cast<size_t>(std::countr_zero(mask))];
  // Lanes that call elsewhere come through this block again.
  LaneMask others = 0;
  for_each_lane(mask,
                [&](size_t lane) { others |= (addresses[lane] != address ? 1U : 0U) << lane; });
  go(instruction.block, others);
  mask &= ~others;
  if (address - function_window >= program_.functions.size())
    throw state_.fault(index, "calls through a pointer that leads to no function",
                       "A launch file cannot pass a function: choose it in the source.");
  const auto target = static_cast<uint32_t>(address - function_window);
  const Function& callee = program_.functions[target];
  if (callee.name == "__assertfail")
    throw state_.fault(index, "an assertion fails with these arguments",
                       "Check the arguments, their fills and the launch's shape.");
  if (!callee.is_defined) {
    const bool prints = callee.name == "vprintf";
    state_.add_caveat(prints ? Caveat::Kind::not_modelled : Caveat::Kind::steered_blindly, index,
                      prints ? "printf" : std::string_view(callee.name));
    if (!prints) throw TraceStopped();
    return go(program_.blocks[instruction.block].next, mask);
  }
  if (frames_.size() == max_call_depth)
    throw state_.fault(index,
                       text("the recursion is {} calls deep, and has not ended", max_call_depth),
                       "Check its base case, and the arguments that set its depth.");
  push_frame(target, mask, index);
  for (size_t i = 0; i < std::min(site.arguments.size(), callee.parameters.size()); ++i)
    copy_slot(frames_[frames_.size() - 2], site.arguments[i], frames_.back(), callee.parameters[i],
              mask);
}

void Warp::change_stack(uint32_t index, const Step& step) {
  uint64_t& top = frames_.back().top;
  uint64_t operand = 0;
  for_each_lane(step.mask, [&](size_t lane) {
    operand = std::max(operand, low_bits(step.in(0)[lane], step.instruction.type().bits));
  });
  if (step.instruction.op == Op::stackrestore) {
    if (step.mask == present_) top = std::min(top, operand);
    return;
  }
  top = round_up(top, frame_alignment);
  step.write(0, step.gather([&](size_t) { return top; }));
  if (operand > max_local_bytes || (top += operand) > max_local_bytes)
    throw state_.fault(index, "a thread allocates over 512 KiB on its stack",
                       "Check the size that it asks for.");
}

}  // namespace wavecast::internal::trace
