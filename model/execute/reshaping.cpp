#include "model/execute/reshaping.hpp"

#include <map>

#include "model/execute/kernel_code.hpp"

namespace wavecast::internal::execution {
namespace {

// What a value owes to the block's shape along one axis. A block's start is its index times its
// size, and that plus a thread's index owes nothing.
enum class Part { nothing, thread, block, size, blocks, start };

class AxisCheck {
 public:
  AxisCheck(const Program& program, size_t axis, bool is_in_whole_warps)
      : program_(program), axis_(axis), is_in_whole_warps_(is_in_whole_warps) {}

  bool passes() {
    for (const Instruction& instruction : program_.code) {
      const std::optional<Part> result = result_of(instruction);
      if (!result) return false;
      for (const Operand operand : instruction.results) {
        if (parts_.emplace(program_.register_id(instruction, operand), *result).first->second !=
            *result)
          return false;
      }
    }
    return true;
  }

 private:
  Part part_of(const Instruction& user, Operand operand) const {
    if (operand.is_register()) {
      const auto found = parts_.find(program_.register_id(user, operand));
      return found == parts_.end() ? Part::nothing : found->second;
    }
    using enum Special;
    for (const auto& [x, part] : {std::pair(tid_x, Part::thread),
                                  {ctaid_x, Part::block},
                                  {ntid_x, Part::size},
                                  {nctaid_x, Part::blocks}}) {
      if (is_special(operand, static_cast<Special>(static_cast<size_t>(x) + axis_))) return part;
    }
    return Part::nothing;
  }

  static std::optional<Part> product(Part a, Part b) {
    if (a > b) std::swap(a, b);
    if (a == Part::block && b == Part::size) return Part::start;
    return b == Part::nothing || (a == Part::size && b == Part::blocks)
               ? std::optional(Part::nothing)
               : std::nullopt;
  }

  static std::optional<Part> sum(Part a, Part b) {
    if (a > b) std::swap(a, b);
    if (a == Part::thread && b == Part::start) return Part::nothing;
    return a == Part::nothing && is_one_of(b, Part::nothing, Part::thread, Part::start)
               ? std::optional(b)
               : std::nullopt;
  }

  std::optional<Part> result_of(const Instruction& instruction) const {
    const auto part = [&](size_t i) { return part_of(instruction, instruction.input(i)); };
    const bool is_free = std::ranges::all_of(instruction.inputs, [&](Operand one) {
      return part_of(instruction, one) == Part::nothing;
    });
    if (is_free) return Part::nothing;
    if (instruction.type().is_float() || instruction.has(Modifier::hi)) return std::nullopt;
    const Operand second = instruction.input(1);
    switch (instruction.op) {
      case Op::mov:
      case Op::cvt: return instruction.inputs.size() == 1 ? std::optional(part(0)) : std::nullopt;
      case Op::add: return sum(part(0), part(1));
      case Op::mul:
      case Op::mul24: return product(part(0), part(1));
      case Op::mad:
      case Op::mad24:
        return product(part(0), part(1)) ? sum(*product(part(0), part(1)), part(2)) : std::nullopt;
      case Op::bit_and:
        // A thread's lane.
        if (is_in_whole_warps_ && part(0) == Part::thread &&
            second.bank == Operand::Bank::constant &&
            program_.constants[second.index][0] < warp_lanes)
          return Part::nothing;
        [[fallthrough]];
      default: return std::nullopt;
    }
  }

  const Program& program_;
  size_t axis_;
  bool is_in_whole_warps_;
  std::map<uint32_t, Part> parts_;  // By register.
};

}  // namespace

Reshaping reshaping_of(const Program& program, const Shape& block) {
  if (program.cluster || program.has_any([](const Instruction& one) {
        return one.space == Space::shared || one.op == Op::bar || one.is_async();
      }))
    return Reshaping::shares_memory;
  const bool is_in_whole_warps = block.count() == block.x && block.x % int64_t{warp_lanes} == 0;
  const bool uses_warps =
      program.reads(Special::laneid) || program.has_any([](const Instruction& one) {
        return (one.is_computation() && !one.is_per_lane()) || one.op == Op::wmma_load;
      });
  if (uses_warps && !is_in_whole_warps) return Reshaping::works_by_warps;
  const bool is_free = !program.reads(Special::warpid) && !program.reads(Special::smid) &&
                       AxisCheck(program, 0, is_in_whole_warps).passes() &&
                       (block.y == 1 || AxisCheck(program, 1, false).passes());
  return is_free ? Reshaping::free : Reshaping::uses_own_place;
}

bool ignores_extra_threads(const KernelCode& code, LaunchInputs inputs, size_t axis) {
  constexpr int most_turns = 4;  // A judgement: threads that are still running are at work.
  std::array<std::byte, frame_alignment> nothing{};
  inputs.global = {0, nothing.size(), nothing.data()};
  Shape& grid = inputs.launch.grid;
  inputs.first_block = axis == 0 ? grid.x : grid.y;
  grid = axis == 0 ? Shape{grid.x + 1} : Shape{1, grid.y + 1};
  Execution run(code, std::move(inputs));
  try {
    int turns = 0;
    run.work([&] { return ++turns > most_turns; });
  } catch (const Error&) {
    return false;
  }
  return run.finished_blocks() == 1;
}

}  // namespace wavecast::internal::execution
