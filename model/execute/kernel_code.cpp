#include "model/execute/kernel_code.hpp"

#include <set>

#include "model/support/math.hpp"

namespace wavecast::internal::execution {
namespace {

constexpr uint64_t open_stack_bytes = 8192;  // For recursion. Eight times CUDA's default.

bool does_nothing(const Instruction& instruction) {
  return is_one_of(instruction.op, Op::nop, Op::nanosleep, Op::async_commit, Op::async_wait,
                   Op::proxy_fence, Op::cluster_arrive);
}

// A cluster's barrier is taken as a whole at its wait, which also ends its basic block.
bool is_last(const Instruction& instruction) {
  return instruction.ends_block() || instruction.op == Op::cluster_wait;
}

// Whether something that another thread writes, or the time, decides when the loop ends.
bool polls(const Program& program, const Loop& loop) {
  const std::span code = std::span(program.code).first(loop.end).subspan(loop.first);
  if (std::ranges::none_of(code, &Instruction::is_synchronizing)) return false;
  std::set<uint32_t> deciding;
  for (const Instruction& instruction : code) {
    const BasicBlock& block = program.blocks[instruction.block];
    const bool leaves =
        !loop.holds(block.next) ||
        std::ranges::any_of(block.targets, [&](uint32_t to) { return !loop.holds(to); });
    if (instruction.ends_block() && instruction.guard && leaves)
      deciding.insert(instruction.guard->index);
  }
  for (size_t known = 0; known < deciding.size();) {
    known = deciding.size();
    for (const Instruction& instruction : code) {
      if (std::ranges::none_of(instruction.results,
                               [&](Operand one) { return deciding.contains(one.index); }))
        continue;
      if (instruction.is_synchronizing()) return true;
      for (const Operand input : instruction.inputs) {
        if (input.is_register()) deciding.insert(input.index);
      }
    }
  }
  return false;
}

class FunctionBuilder {
 public:
  FunctionBuilder(KernelCode& kernel, uint32_t index)
      : kernel_(kernel),
        program_(kernel.program),
        index_(index),
        function_(program_.functions[index]),
        code_(kernel.functions[index]),
        lives_(function_.register_bits.size()) {
    code_.registers.resize(lives_.size());
    code_.scratch = reserve(sizeof(uint64_t), Kind::temporary);
  }

  void build() {
    for_each_instruction([&](uint32_t i) { note_life(i); });
    for (const std::vector<Slot>* slots : {&function_.parameters, &function_.results}) {
      for (const Slot& slot : *slots) {
        if (slot.value) lives_[slot.value->index] = {.writes = 2, .crosses_blocks = true};
      }
    }
    for_each_instruction([&](uint32_t i) { add(i); });
    for (uint32_t i = 0; i < lives_.size(); ++i) {
      if (lives_[i].crosses_blocks) register_place(i);
    }
  }

 private:
  enum class Kind { per_launch, per_block, temporary, lasting };
  struct Life {
    uint32_t block = none;
    uint32_t last_use = 0;
    int writes = 0;
    bool crosses_blocks = false;
    std::optional<Kind> kind;  // Once it has a place.
  };

  template <class Visit>
  void for_each_instruction(const Visit& visit) const {
    for (uint32_t i = 0; i < program_.code.size(); ++i) {
      const Instruction& instruction = program_.code[i];
      if (program_.blocks[instruction.block].function == index_ && !does_nothing(instruction))
        visit(i);
    }
  }

  void note_life(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    const auto note = [&](Operand operand, bool replaces) {
      if (!operand.is_register()) return;
      Life& life = lives_[operand.index];
      life.crosses_blocks |= life.block == none ? !replaces : life.block != instruction.block;
      // Only a branch's condition is read while its tile's temporaries are there.
      life.crosses_blocks |=
          is_last(instruction) && !is_one_of(instruction.op, Op::bra, Op::ret, Op::exit);
      life.block = instruction.block;
      life.last_use = index;
    };
    if (instruction.guard) note(*instruction.guard, false);
    for (const Operand input : instruction.inputs) note(input, false);
    for (const Operand result : instruction.results) {
      note(result, !instruction.guard);
      ++lives_[result.index].writes;
    }
  }

  Place reserve(uint16_t lane_bytes, Kind kind) {
    const auto row = static_cast<uint16_t>(lane_bytes * warp_lanes);
    const Place place = {code_.frame_bytes, lane_bytes, kind >= Kind::temporary ? row : uint16_t{0},
                         kind == Kind::lasting ? row : uint16_t{0}};
    code_.frame_bytes += row * (kind == Kind::lasting     ? kernel_.warps
                                : kind == Kind::temporary ? std::min(tile_warps, kernel_.warps)
                                                          : 1);
    return place;
  }

  uint16_t width_of(uint32_t index) const { return function_.register_bits[index] > 32 ? 8 : 4; }

  Place register_place(uint32_t index, std::optional<Kind> uniform = std::nullopt) {
    Life& life = lives_[index];
    if (life.kind) return code_.registers[index];
    life.kind = uniform.value_or(life.crosses_blocks ? Kind::lasting : Kind::temporary);
    std::vector<Place>& spare = spare_[width_of(index)];
    if (life.kind != Kind::temporary || spare.empty())
      return code_.registers[index] = reserve(width_of(index), *life.kind);
    code_.registers[index] = spare.back();
    spare.pop_back();
    return code_.registers[index];
  }

  uint64_t constant_value(uint32_t index) const {
    const uint64_t value = program_.constants[index][0];
    const uint32_t variable = program_.constant_variables[index];
    if (variable != none && program_.variables[variable].variable.space == Space::global)
      return kernel_.linkage.global_variables.at(buffer_at(value));
    return value - function_window < kernel_.linkage.functions.size()
               ? kernel_.linkage.functions[value - function_window]
               : value;
  }

  // `lane_bytes` is for a constant or a special register, which is made in any width that is
  // wanted.
  Place place_of(Operand operand, uint16_t lane_bytes) {
    if (operand.is_register()) return register_place(operand.index);
    const auto [known, is_new] = fixed_.try_emplace({operand.bank, operand.index, lane_bytes});
    if (!is_new) return known->second;
    const bool is_constant = operand.bank == Operand::Bank::constant;
    const bool is_own = !is_constant && differs_by_thread(static_cast<Special>(operand.index));
    known->second = reserve(lane_bytes, is_own ? Kind::lasting : Kind::per_launch);
    (is_constant ? code_.constants : code_.specials)
        .push_back({known->second, is_constant ? constant_value(operand.index) : operand.index});
    return known->second;
  }

  // How seldom the instruction need be run, if not for each thread.
  std::optional<Kind> uniformity(const Instruction& instruction) const {
    const bool reads_argument = instruction.op == Op::ld && instruction.space == Space::param &&
                                !instruction.input(0).is_register();
    if (index_ != 0 || instruction.guard || !(instruction.is_per_lane() || reads_argument) ||
        instruction.op == Op::getctarank ||
        std::ranges::any_of(instruction.results, [&](Operand one) {
          return lives_[one.index].writes > 1 || lives_[one.index].kind;
        }))
      return std::nullopt;
    Kind kind = Kind::per_launch;
    for (const Operand input : instruction.inputs) {
      const auto special = static_cast<Special>(input.index);
      if (input.is_register())
        kind = std::max(kind, lives_[input.index].kind.value_or(Kind::lasting));
      if (input.bank != Operand::Bank::special) continue;
      if (differs_by_block(special)) kind = std::max(kind, Kind::per_block);
      if (differs_by_thread(special) || special == Special::clock) kind = Kind::lasting;
    }
    return kind < Kind::temporary ? std::optional(kind) : std::nullopt;
  }

  // Inputs after the third are as wide as it.
  static uint16_t wanted_width(const Form& form, size_t input) {
    return form.input_bytes[std::min<size_t>(input, 2)];
  }

  bool fits(const Form& form, const Instruction& instruction) const {
    const auto has_width = [&](Operand operand, uint16_t bytes) {
      return bytes == 0 || !operand.is_register() || width_of(operand.index) == bytes;
    };
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      if (!has_width(instruction.inputs[i], wanted_width(form, i))) return false;
    }
    return form.run != nullptr && std::ranges::all_of(instruction.results, [&](Operand one) {
             return has_width(one, form.result_bytes);
           });
  }

  Form form_of(const Instruction& instruction) const {
    for (const Form& form : {exchange_form(instruction), lanewise_form(instruction),
                             access_form(instruction, false), access_form(instruction, true)}) {
      if (fits(form, instruction)) return form;
    }
    return {compute_by_warps};
  }

  static std::shared_ptr<const Instruction> renumbered(Instruction instruction) {
    uint32_t next = 0;
    for (std::vector<Operand>* operands : {&instruction.inputs, &instruction.results}) {
      for (Operand& operand : *operands) operand = {Operand::Bank::reg, operand.negated, next++};
    }
    return std::make_shared<const Instruction>(std::move(instruction));
  }

  void free_temporaries(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    for (const std::vector<Operand>& operands :
         {instruction.inputs, instruction.results,
          std::vector{instruction.guard.value_or(Operand{})}}) {
      for (const Operand operand : operands) {
        if (!operand.is_register()) continue;
        Life& life = lives_[operand.index];
        if (life.kind != Kind::temporary || life.last_use != index) continue;
        spare_[width_of(operand.index)].push_back(code_.registers[operand.index]);
        life.last_use = none;
      }
    }
  }

  // A register that only ever holds a thread's index shares the index's place.
  bool shares_place(const Instruction& instruction) {
    if (instruction.op != Op::mov || instruction.guard || instruction.inputs.size() != 1 ||
        instruction.results.size() != 1 || instruction.input(0).bank != Operand::Bank::special ||
        !differs_by_thread(static_cast<Special>(instruction.input(0).index)))
      return false;
    const uint32_t result = instruction.results[0].index;
    if (lives_[result].writes > 1 || lives_[result].kind) return false;
    lives_[result].kind = Kind::lasting;
    code_.registers[result] = place_of(instruction.input(0), width_of(result));
    return true;
  }

  void add(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    if (shares_place(instruction)) return;
    const Form form = form_of(instruction);
    const std::optional<Kind> uniform = uniformity(instruction);
    Operation operation = {.run = form.run,
                           .is_lanewise = form.is_lanewise,
                           .immediate = form.immediate,
                           .instruction = &instruction};
    if (form.run == compute_by_warps) operation.renumbered = renumbered(instruction);
    if (instruction.guard) {
      operation.guard = place_of(*instruction.guard, sizeof(uint32_t));
      operation.is_guard_negated = instruction.guard->negated;
    }
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const uint16_t wanted = wanted_width(form, i);
      operation.inputs.push_back(place_of(instruction.inputs[i], wanted == 0 ? 8 : wanted));
      if (i < operation.first_inputs.size()) operation.first_inputs[i] = operation.inputs.back();
    }
    for (const Operand result : instruction.results) {
      operation.results.push_back(register_place(result.index, uniform));
      operation.keeps_idle_lanes |= lives_[result.index].kind == Kind::lasting || instruction.guard;
    }
    if (!operation.results.empty()) operation.result = operation.results.front();
    free_temporaries(index);
    BlockCode& block = kernel_.blocks[instruction.block];
    if (is_last(instruction))
      block.last = std::move(operation);
    else
      (!uniform                      ? block.operations
       : uniform == Kind::per_launch ? code_.once_per_launch
                                     : code_.once_per_block)
          .push_back(std::move(operation));
  }

  KernelCode& kernel_;
  const Program& program_;
  uint32_t index_;
  const Function& function_;
  FunctionCode& code_;
  std::vector<Life> lives_;
  std::map<uint16_t, std::vector<Place>> spare_;  // Temporaries, by their lanes' width.
  std::map<std::tuple<Operand::Bank, uint32_t, uint16_t>, Place> fixed_;
};

}  // namespace

bool can_execute(const Program& program) {
  return !program.has_any([](const Instruction& instruction) {
    return (instruction.is_async() && !does_nothing(instruction) && !is_last(instruction)) ||
           instruction.op_class() == OpClass::stack ||
           is_one_of(instruction.op, Op::ldmatrix, Op::stmatrix, Op::wmma_load, Op::wmma_store);
  });
}

std::shared_ptr<const KernelCode> prepare(const Program& program, Linkage linkage,
                                          int64_t threads) {
  KernelCode kernel = {program, std::move(linkage),
                       divide_up<uint32_t>(static_cast<uint32_t>(threads), warp_lanes),
                       std::vector<BlockCode>(program.blocks.size()),
                       std::vector<FunctionCode>(program.functions.size())};
  for (uint32_t index = 0; index < program.functions.size(); ++index) {
    if (program.functions[index].is_defined) FunctionBuilder(kernel, index).build();
    kernel.stack_bytes += round_up(program.functions[index].frame_bytes, frame_alignment);
  }
  for (const Instruction& instruction : program.code) {
    kernel.blocks[instruction.block].needs_whole_warp |=
        (instruction.is_computation() && !instruction.is_per_lane()) ||
        instruction.name.starts_with("bar.warp");
  }
  if (program.has_any([&](const Instruction& one) {
        return one.op == Op::call && program.blocks[one.block].function != 0;
      }))
    kernel.stack_bytes += open_stack_bytes;
  for (const Loop& loop : program.loops)
    kernel.polls |= kernel.blocks[loop.latch].ends_polling_loop = polls(program, loop);
  return std::make_shared<const KernelCode>(std::move(kernel));
}

}  // namespace wavecast::internal::execution
