#include "model/trace/run/dataflow.hpp"

#include <bit>

namespace wavecast::trace {
namespace {

constexpr int buffer_places = 47;
constexpr int shared_places = 15;
constexpr Places in_global = (Places{1} << buffer_places) - 1;
constexpr Places in_shared = ((Places{1} << shared_places) - 1) << buffer_places;
constexpr Places in_constant = Places{1} << 62;
constexpr Places in_local = Places{1} << 63;
constexpr uint8_t any_use = for_address | for_control;

Places places_in(Space space) {
  switch (space) {
    case Space::generic: return ~Places{0};
    case Space::global: return in_global;
    case Space::shared: return in_shared;
    case Space::constant: return in_constant;
    case Space::param: return 0;
    default: return in_local;
  }
}

size_t addresses_of(const Instruction& instruction) {
  return instruction.op == Op::cp_async ? 2 : instruction.is_memory() ? 1 : 0;
}

class Solver {
 public:
  Solver(const Program& program, const Arguments& arguments)
      : program_(program), targets_(program.registers), loaded_from_(program.code.size()) {
    flow_.register_sources.resize(program.registers);
    flow_.register_uses.resize(program.registers);
    flow_.uses.resize(program.code.size());
    flow_.address_sources.resize(program.code.size());
    flow_.places.resize(program.code.size());
    const std::vector<Slot>& slots = program.functions[0].parameters;
    for (size_t i = 0; i < std::min(slots.size(), arguments.parameters.size()); ++i) {
      for (const Argument::Pointer& pointer : arguments.parameters[i].pointers)
        parameter_targets_[slots[i].offset + pointer.at] =
            place_of_buffer(program.global_variables + pointer.buffer);
    }
  }

  Dataflow solve(bool everything) {
    until_settled([&](uint32_t i) { pass_on_targets(program_.code[i]); }, false);
    for (uint32_t i = 0; i < program_.code.size(); ++i) locate(i);
    for (const Function& function : program_.functions) {
      for (const Slot& slot : function.results) {
        if (slot.value) flow_.register_uses[function.first_register + slot.value->index] = any_use;
      }
      for (const Slot& slot : function.parameters) {
        if (slot.value)
          flow_.register_sources[function.first_register + slot.value->index] =
              from_data | from_thread | from_block;
      }
    }
    if (everything) std::ranges::fill(flow_.uses, any_use);
    until_settled([&](uint32_t i) { pass_on_sources(i); }, false);
    until_settled([&](uint32_t i) { pass_back_uses(i); }, true);
    return std::move(flow_);
  }

 private:
  template <class Visit>
  void until_settled(const Visit& visit, bool backwards) {
    const auto count = static_cast<uint32_t>(program_.code.size());
    do {
      changed_ = false;
      for (uint32_t i = 0; i < count; ++i) visit(backwards ? count - 1 - i : i);
    } while (changed_);
  }

  template <class Bits>
  void add(Bits& to, uint64_t bits) {
    changed_ |= (bits & ~uint64_t{to}) != 0;
    to |= static_cast<Bits>(bits);
  }

  // What an operand may point into.
  Places targets_of(const Instruction& user, Operand operand) const {
    if (operand.is_register()) return targets_[program_.register_id(user, operand)];
    if (operand.bank == Operand::Bank::special)
      return operand.index == static_cast<uint32_t>(Special::frame) ? in_local : 0;
    const uint32_t owner = program_.constant_variables[operand.index];
    if (owner == none) return 0;
    const PlacedVariable& placed = program_.variables[owner];
    if (placed.variable.space == Space::global) return place_of_buffer(buffer_at(placed.address));
    return placed.variable.space == Space::shared
               ? Places{1} << (buffer_places + owner % shared_places)
               : in_constant;
  }

  void pass_on_targets(const Instruction& instruction) {
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      Places& result = targets_[program_.register_id(instruction, instruction.results[i])];
      if (instruction.is_computation()) {
        for (const Operand input : instruction.inputs) add(result, targets_of(instruction, input));
      } else if (instruction.space == Space::param && !instruction.input(0).is_register()) {
        const auto pointer = parameter_targets_.find(static_cast<uint64_t>(instruction.offsets[0]) +
                                                     i * instruction.type().bytes());
        if (pointer != parameter_targets_.end()) add(result, pointer->second);
      }
    }
  }

  void locate(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    if (!instruction.is_memory()) return;
    const auto within = [&](size_t input, Space space) {
      const Places known = targets_of(instruction, instruction.input(input)) & places_in(space);
      return known != 0 ? known : places_in(space);
    };
    const bool copies = instruction.op == Op::cp_async;
    const Places first = flow_.places[index] =
        within(0, copies ? Space::shared : instruction.space);
    if (!instruction.is_store()) loaded_from_[index] = copies ? within(1, Space::global) : first;
    if (writes(instruction)) flow_.written |= first;
  }

  static bool writes(const Instruction& instruction) {
    return instruction.is_store() || instruction.is_atomic() || instruction.op == Op::cp_async;
  }

  uint8_t sources_of(const Instruction& user, Operand operand) const {
    if (operand.is_register()) return flow_.register_sources[program_.register_id(user, operand)];
    if (operand.bank != Operand::Bank::special) return 0;
    const auto special = static_cast<Special>(operand.index);
    if (special == Special::clock) return from_clock;
    return special < Special::ctaid_x ? from_thread : special < Special::ntid_x ? from_block : 0;
  }

  void pass_on_sources(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    uint8_t sources = instruction.guard ? sources_of(instruction, *instruction.guard) : 0;
    for (const Operand input : instruction.inputs) sources |= sources_of(instruction, input);
    if ((loaded_from_[index] & in_global) != 0 || instruction.op == Op::call) sources |= from_data;
    for (Places left = loaded_from_[index] & ~in_global; left != 0; left &= left - 1)
      sources |= stored_sources_[static_cast<size_t>(std::countr_zero(left))];
    for (const Operand result : instruction.results)
      add(flow_.register_sources[program_.register_id(instruction, result)], sources);
    if (!instruction.is_memory()) return;
    flow_.address_sources[index] =
        sources_of(instruction, instruction.input(addresses_of(instruction) - 1));
    for (Places left = writes(instruction) ? flow_.places[index] : 0; left != 0; left &= left - 1)
      add(stored_sources_[static_cast<size_t>(std::countr_zero(left))], sources);
  }

  void pass_back_uses(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    uint8_t& uses = flow_.uses[index];
    for (const Operand result : instruction.results)
      add(uses, flow_.register_uses[program_.register_id(instruction, result)]);
    if (writes(instruction) && (flow_.places[index] & flow_.steering) != 0) add(uses, for_address);
    if (writes(instruction) && (flow_.places[index] & flow_.steering_control) != 0)
      add(uses, for_control);
    if (instruction.ends_block()) add(uses, for_control);
    if (uses != 0) add(flow_.steering, loaded_from_[index]);
    if ((uses & for_control) != 0) add(flow_.steering_control, loaded_from_[index]);

    const auto need = [&](Operand operand, unsigned use) {
      if (operand.is_register())
        add(flow_.register_uses[program_.register_id(instruction, operand)], use);
    };
    // A guard on an access decides how many lanes take part, which is control of a kind.
    if (instruction.guard) need(*instruction.guard, instruction.is_computation() ? uses : any_use);
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const bool is_stride =
          (instruction.op == Op::wmma_load || instruction.op == Op::wmma_store) &&
          i + 1 == instruction.inputs.size();
      const bool places =
          i < addresses_of(instruction) || is_stride || instruction.op == Op::cp_async;
      need(instruction.inputs[i], uses | (places ? for_address : 0));
    }
  }

  const Program& program_;
  Dataflow flow_;
  std::vector<Places> targets_;      // By register.
  std::vector<Places> loaded_from_;  // By instruction.
  std::map<uint64_t, Places> parameter_targets_;
  std::array<uint8_t, 64> stored_sources_{};
  bool changed_ = false;
};

}  // namespace

Places place_of_buffer(size_t buffer) { return Places{1} << buffer % buffer_places; }

Dataflow find_dataflow(const Program& program, const Arguments& arguments, bool everything) {
  return Solver(program, arguments).solve(everything);
}

}  // namespace wavecast::trace
