#include "model/trace/run/dataflow.hpp"

#include <bit>

#include "model/trace/compute/async_product.hpp"
#include "model/trace/compute/step.hpp"
#include "model/trace/run/call_slots.hpp"

namespace wavecast::internal::trace {
namespace {

// How an alias set's 64 bits are shared out. More buffers than bits only make the analysis coarser.
constexpr int buffer_bits = 47;
constexpr int shared_bits = 15;
constexpr AliasSet in_global = (AliasSet{1} << buffer_bits) - 1;
constexpr AliasSet in_shared = ((AliasSet{1} << shared_bits) - 1) << buffer_bits;
constexpr AliasSet in_constant = AliasSet{1} << 62;
constexpr AliasSet in_local = AliasSet{1} << 63;
constexpr uint8_t any_use = for_address | for_control;

AliasSet alias_set_of(Space space) {
  switch (space) {
    case Space::generic: return ~AliasSet{0};
    case Space::global: return in_global;
    case Space::shared: return in_shared;
    case Space::constant: return in_constant;
    case Space::param: return 0;
    default: return in_local;
  }
}

size_t addresses_of(const Instruction& instruction) {
  return instruction.op == Op::cp_async ? 2
         : instruction.is_memory()      ? 1U + instruction.coordinates
                                        : 0;
}

// By basic block: the first one at which lanes that diverge at its end must all have reconverged.
std::vector<uint32_t> find_reconvergence_points(const Program& program) {
  std::vector<uint32_t> reconvergence(program.blocks.size());
  for (auto at = static_cast<uint32_t>(reconvergence.size()); at-- > 0;) {
    const BasicBlock& block = program.blocks[at];
    uint32_t& join = reconvergence[at] = at + 1;
    if (block.next != none) join = std::max(join, block.next);
    for (const uint32_t to : block.targets) join = std::max(join, to);
    const Op last = block.first == block.end ? Op::nop : program.code[block.end - 1].op;
    while ((last == Op::ret || last == Op::exit) && join < reconvergence.size() &&
           program.blocks[join].function == block.function && block.next != none)
      ++join;
    for (uint32_t inner = at + 1; inner < join; inner = reconvergence[inner])
      join = std::max(join, reconvergence[inner]);
  }
  return reconvergence;
}

class Solver {
 public:
  Solver(const Program& program, const Arguments& arguments, Slice slice)
      : program_(program),
        slice_(slice),
        has_tiles_(program.has_any(
            [](const Instruction& one) { return one.is_bulk_copy() || one.is_async_product(); })),
        grid_barrier_(alias_set_of_buffer(program.global_variables + arguments.buffers.size())),
        points_to_(program.registers),
        slots_(find_call_slots(program)) {
    flow_.register_sources.resize(program.registers);
    flow_.register_uses.resize(program.registers);
    flow_.uses.resize(program.code.size());
    flow_.address_sources.resize(program.code.size());
    flow_.alias_sets.resize(program.code.size());
    flow_.loaded_from.resize(program.code.size());
    const std::vector<Slot>& slots = program.functions[0].parameters;
    for (size_t i = 0; i < std::min(slots.size(), arguments.parameters.size()); ++i) {
      for (const Argument::Pointer& pointer : arguments.parameters[i].pointers)
        parameter_pointers_[slots[i].offset + pointer.at] =
            alias_set_of_buffer(program.global_variables + pointer.buffer);
      for (const Texture& texture : arguments.parameters[i].textures)
        parameter_pointers_[slots[i].offset + texture.at] =
            alias_set_of_buffer(program.global_variables + texture.buffer);
    }
  }

  Dataflow solve() {
    to_fixed_point([&](uint32_t i) { propagate_pointers(program_.code[i]); }, false);
    for (uint32_t i = 0; i < program_.code.size(); ++i) locate(i);
    for (const Function& function : program_.functions) {
      for (const Slot& slot : function.results) {
        if (slot.value)
          flow_.register_uses[function.first_register + slot.value->index] = any_use | for_loops;
      }
      for (const Slot& slot : function.parameters) {
        if (slot.value)
          flow_.register_sources[function.first_register + slot.value->index] =
              from_data | from_thread | from_block | erratic_by_thread;
      }
    }
    if (slice_ == Slice::everything) std::ranges::fill(flow_.uses, any_use);
    to_fixed_point([&](uint32_t i) { propagate_sources(i); }, false);
    const std::vector<uint32_t> reconvergence = find_reconvergence_points(program_);
    do {
      to_fixed_point([&](uint32_t i) { propagate_uses(i); }, true);
      mark_branches_around_loops(reconvergence);
    } while (changed_);
    sum_up_control();
    return std::move(flow_);
  }

 private:
  template <class Visit>
  void to_fixed_point(const Visit& visit, bool backwards) {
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
  AliasSet points_to(const Instruction& user, Operand operand) const {
    if (operand.is_register()) return points_to_[program_.register_id(user, operand)];
    // The driver passes the grid barrier's address here, and its memory comes after the buffers.
    if (is_special(operand, Special::envreg1)) return grid_barrier_;
    if (operand.bank == Operand::Bank::special)
      return is_special(operand, Special::frame) ? in_local : 0;
    const uint32_t owner = program_.constant_variables[operand.index];
    if (owner == none) return 0;
    const PlacedVariable& placed = program_.variables[owner];
    if (placed.variable.space == Space::global)
      return alias_set_of_buffer(buffer_at(placed.address));
    return placed.variable.space == Space::shared
               ? AliasSet{1} << (buffer_bits + owner % shared_bits)
               : in_constant;
  }

  void propagate_pointers(const Instruction& instruction) {
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      AliasSet& result = points_to_[program_.register_id(instruction, instruction.results[i])];
      if (instruction.op == Op::alloca) add(result, in_local);
      if (instruction.is_computation()) {
        for (const Operand input : instruction.inputs) add(result, points_to(instruction, input));
      } else if (instruction.space == Space::param && !instruction.input(0).is_register()) {
        const auto pointer = parameter_pointers_.find(
            static_cast<uint64_t>(instruction.offsets[0]) + i * instruction.type().bytes());
        if (pointer != parameter_pointers_.end()) add(result, pointer->second);
      }
    }
  }

  void locate(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    if (!(instruction.is_memory() || instruction.is_async()) || slots_[index] != none) return;
    const auto within = [&](size_t input, Space space) {
      const AliasSet known = points_to(instruction, instruction.input(input)) & alias_set_of(space);
      return known != 0 ? known : alias_set_of(space);
    };
    if (instruction.is_async()) {
      const bool is_tensor = instruction.op == Op::tensor_copy;
      if (instruction.is_bulk_copy())
        flow_.loaded_from[index] =
            is_tensor ? alias_set_of(instruction.space) : within(1, instruction.space);
      if (instruction.op == Op::wgmma) flow_.loaded_from[index] = in_shared;
      if (instruction.op == Op::map_publish) flow_.loaded_from[index] = within(1, Space::shared);
      // A tensor map could lead to any buffer, and is taken not to lead to one that steers.
      if (writes(instruction) && !(is_tensor && instruction.is_store()))
        flow_.written |= flow_.alias_sets[index] =
            within(0, instruction.is_store() ? Space::global : Space::shared);
      return;
    }
    const bool copies = instruction.op == Op::cp_async;
    const AliasSet first = flow_.alias_sets[index] =
        within(0, copies ? Space::shared : instruction.space);
    if (!instruction.is_store())
      flow_.loaded_from[index] = copies ? within(1, Space::global) : first;
    if (writes(instruction)) flow_.written |= first;
  }

  static bool writes(const Instruction& instruction) {
    return instruction.is_store() || instruction.is_atomic() || instruction.is_bulk_copy() ||
           is_one_of(instruction.op, Op::cp_async, Op::async_store);
  }

  uint16_t sources_of(const Instruction& user, Operand operand) const {
    if (operand.is_register()) return flow_.register_sources[program_.register_id(user, operand)];
    if (operand.bank != Operand::Bank::special) return 0;
    using enum Special;
    const auto special = static_cast<Special>(operand.index);
    if (special == clock) return from_clock;
    if (special == smid) return from_block | from_sm | erratic_by_block;
    if (is_one_of(special, ctaid_x, ctaid_y, ctaid_z, cluster_ctarank, cluster_ctaid_x,
                  cluster_ctaid_y, cluster_ctaid_z, clusterid_x, clusterid_y, clusterid_z))
      return from_block;
    const bool is_own = is_one_of(special, tid_x, tid_y, tid_z, laneid, warpid, lanemask_eq,
                                  lanemask_le, lanemask_lt, lanemask_ge, lanemask_gt);
    return is_own ? from_thread : 0;
  }

  // The size of a constant operand, whatever its sign.
  std::optional<uint64_t> magnitude_of(const Instruction& user, size_t input) const {
    const Operand operand = user.input(input);
    if (operand.bank != Operand::Bank::constant) return std::nullopt;
    const auto value = static_cast<uint64_t>(sign_extended(
        program_.constants[operand.index][0], std::max<unsigned>(user.type().bits, 8)));
    return std::min(value, -value);
  }

  // Whether neighbouring values give neighbouring results, or results that repeat soon enough for
  // a small draw of blocks to meet them all.
  bool is_smooth(const Instruction& instruction) const {
    // Judgements: the longest period that a small draw covers, and a factor too large for a stride.
    constexpr uint64_t short_period = 64;
    constexpr uint64_t hash_factor = 1 << 20;
    const auto is_short = [&](size_t input) {
      return magnitude_of(instruction, input).value_or(UINT64_MAX) <= short_period;
    };
    if (instruction.types[0].is_float() || instruction.types[1].is_float()) return false;
    if (instruction.type().kind == Type::Kind::pred) return true;
    switch (instruction.op) {
      case Op::mul:
      case Op::mad:
        return !instruction.has(Modifier::lo) ||
               magnitude_of(instruction, 1).value_or(0) < hash_factor;
      case Op::rem: return is_short(1);
      // The negative of 2^32 is a mask that only clears the lower half.
      case Op::bit_and: return is_short(1) || magnitude_of(instruction, 1) == uint64_t{1} << 32;
      case Op::selp: return is_short(0) && is_short(1);
      case Op::setp:
        return (instruction.relation != equal && instruction.relation != (less | greater)) ||
               is_short(1);
      case Op::add:
      case Op::sub:
      case Op::div:
      case Op::neg:
      case Op::abs:
      case Op::min:
      case Op::max:
      case Op::shl:
      case Op::shr:
      case Op::bit_or:
      case Op::bit_not:
      case Op::mov:
      case Op::cvt:
      case Op::cvta:
      case Op::st: return true;
      default: return false;
    }
  }

  void propagate_sources(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    // A wait's answer is the same every time.
    if (instruction.op == Op::mbarrier_wait) return;
    uint16_t sources = instruction.guard ? sources_of(instruction, *instruction.guard) : 0;
    for (const Operand input : instruction.inputs) sources |= sources_of(instruction, input);
    if (const uint32_t slot = slots_[index]; slot != none) {
      add(slot_sources_[slot], sources);
      sources = slot_sources_[slot];
    } else if ((sources & from_block) != 0 && !is_smooth(instruction)) {
      if ((sources & from_data) == 0 && instruction.is_computation()) sources |= erratic_index;
      sources |= (sources & from_thread) != 0 ? erratic_by_thread : erratic_by_block;
    }
    if ((flow_.loaded_from[index] & in_global) != 0 || instruction.op == Op::call)
      sources |= from_data;
    for (AliasSet left = flow_.loaded_from[index] & ~in_global; left != 0; left &= left - 1)
      sources |= stored_sources_[static_cast<size_t>(std::countr_zero(left))];
    if (is_one_of(instruction.op, Op::wgmma, Op::tcgen_load) || instruction.is_bulk_copy() ||
        (has_tiles_ && instruction.op == Op::cp_async))
      sources |= from_async | from_data;
    for (const Operand result : instruction.results)
      add(flow_.register_sources[program_.register_id(instruction, result)], sources);
    if (!instruction.is_memory() && !writes(instruction)) return;
    const size_t address =
        instruction.address_inputs[instruction.op == Op::cp_async ||
                                           (instruction.is_bulk_copy() && !instruction.is_store())
                                       ? 1
                                       : 0];
    for (size_t i = address; i <= address + instruction.coordinates; ++i)
      flow_.address_sources[index] |= sources_of(instruction, instruction.input(i));
    is_tile_write_[index] = slice_ == Slice::without_tiles && slots_[index] == none &&
                            !instruction.is_atomic() && (sources & from_async) != 0;
    for (AliasSet left = writes(instruction) ? flow_.alias_sets[index] : 0; left != 0;
         left &= left - 1)
      add(stored_sources_[static_cast<size_t>(std::countr_zero(left))], sources);
  }

  void propagate_uses(uint32_t index) {
    const Instruction& instruction = program_.code[index];
    uint8_t& uses = flow_.uses[index];
    for (const Operand result : instruction.results)
      add(uses, flow_.register_uses[program_.register_id(instruction, result)]);
    for (AliasSet left = writes(instruction) ? flow_.alias_sets[index] : 0; left != 0;
         left &= left - 1) {
      const uint8_t wanted = stored_uses_[static_cast<size_t>(std::countr_zero(left))];
      if (!is_tile_write_[index]) add(uses, wanted);
      flow_.skips_writes |= is_tile_write_[index] && wanted != 0 && (left & -left & in_shared) != 0;
    }
    if (instruction.op == Op::map_publish) add(uses, for_address | for_handovers);
    if (const uint32_t slot = slots_[index]; slot != none) {
      add(slot_uses_[slot], uses);
      if (instruction.is_store()) add(uses, slot_uses_[slot]);
    }
    if (instruction.ends_block()) add(uses, for_control);
    if (instruction.op == Op::alloca || instruction.op == Op::stackrestore) add(uses, any_use);
    if (instruction.op == Op::call || instruction.op == Op::nanosleep)
      add(uses, for_control | for_loops);
    for (AliasSet left = flow_.loaded_from[index]; left != 0; left &= left - 1)
      add(stored_uses_[static_cast<size_t>(std::countr_zero(left))], uses);

    const auto need = [&](Operand operand, unsigned use) {
      if (operand.is_register())
        add(flow_.register_uses[program_.register_id(instruction, operand)], use);
    };
    if (instruction.is_async()) {
      // Of a product, only the operand that gives its shape is needed to cost it.
      const bool only_moves =
          is_one_of(instruction.op, Op::wgmma, Op::tcgen_load, Op::tcgen_store, Op::tcgen_alloc);
      const unsigned of_values = instruction.op == Op::mbarrier_wait ? 0 : uses;
      for (size_t i = 0; i < instruction.inputs.size(); ++i) {
        const bool is_value =
            only_moves ||
            (instruction.op == Op::tcgen_mma && i != instruction_descriptor_input(instruction)) ||
            (instruction.op == Op::async_store && i > 0 && i + 1 < instruction.inputs.size());
        need(instruction.inputs[i], of_values | (is_value ? 0 : for_address | for_handovers));
      }
      if (instruction.guard) need(*instruction.guard, of_values | any_use);
      return;
    }
    // A guard on an access decides how many lanes take part, which is control of a kind.
    if (instruction.guard)
      need(*instruction.guard, instruction.is_computation() ? uses : uses | any_use);
    for (size_t i = 0; i < instruction.inputs.size(); ++i) {
      const bool is_stride =
          (instruction.op == Op::wmma_load || instruction.op == Op::wmma_store) &&
          i + 1 == instruction.inputs.size();
      const bool places =
          i < addresses_of(instruction) || is_stride || instruction.op == Op::cp_async;
      need(instruction.inputs[i], uses | (places ? for_address : 0));
    }
  }

  // A loop is control dependent on a branch that ends it, or that skips it or a value it depends
  // on.
  void mark_branches_around_loops(const std::vector<uint32_t>& reconvergence) {
    std::vector<uint32_t> marks_before(program_.blocks.size() + 1);
    for (uint32_t at = 0; at < program_.blocks.size(); ++at) {
      const BasicBlock& block = program_.blocks[at];
      bool is_marked = block.loop != none && program_.loops[block.loop].latch == at;
      for (uint32_t i = block.first; i < block.end; ++i)
        is_marked |= (flow_.uses[i] & for_loops) != 0;
      marks_before[at + 1] = marks_before[at] + (is_marked ? 1 : 0);
    }
    for (uint32_t at = 0; at < program_.blocks.size(); ++at) {
      const BasicBlock& block = program_.blocks[at];
      if (block.first < block.end && program_.code[block.end - 1].ends_block() &&
          marks_before[reconvergence[at]] > marks_before[at + 1])
        add(flow_.uses[block.end - 1], for_loops);
    }
  }

  void sum_up_control() {
    bool has_barrier = false;
    bool reads_own_writes = false;
    for (uint32_t i = 0; i < program_.code.size(); ++i) {
      const Instruction& instruction = program_.code[i];
      for (const Operand decision : decisions_of(instruction)) {
        flow_.control_sources |= sources_of(instruction, decision);
        if ((flow_.uses[i] & for_loops) != 0)
          flow_.loop_sources |= sources_of(instruction, decision);
      }
      has_barrier |= instruction.op == Op::bar || instruction.is_handover();
      flow_.reads_own_writes |=
          flow_.result_uses(program_, i) != 0 &&
          (flow_.loaded_from[i] & flow_.written & (in_global | in_shared)) != 0;
      if ((flow_.result_uses(program_, i) & for_control) == 0) continue;
      flow_.warps_interact |=
          instruction.op == Op::bar || (instruction.is_memory() && instruction.is_synchronizing());
      reads_own_writes |= (flow_.loaded_from[i] & flow_.written & (in_global | in_shared)) != 0;
    }
    flow_.warps_interact |= has_barrier && reads_own_writes;
  }

  const Program& program_;
  Slice slice_;
  bool has_tiles_;
  AliasSet grid_barrier_;
  std::vector<bool> is_tile_write_ = std::vector<bool>(program_.code.size());
  Dataflow flow_;
  std::vector<AliasSet> points_to_;  // By register.
  std::vector<uint32_t> slots_;      // By instruction.
  std::map<uint32_t, uint16_t> slot_sources_;
  std::map<uint32_t, uint8_t> slot_uses_;
  std::map<uint64_t, AliasSet> parameter_pointers_;
  std::array<uint16_t, 64> stored_sources_{};  // By bit of an alias set, as is the next.
  std::array<uint8_t, 64> stored_uses_{};
  bool changed_ = false;
};

}  // namespace

AliasSet alias_set_of_buffer(size_t buffer) { return AliasSet{1} << buffer % buffer_bits; }

AliasSet alias_set_of_constants() { return in_constant; }
bool is_anywhere_in_global(AliasSet aliases) { return (aliases & in_global) == in_global; }

std::vector<Operand> decisions_of(const Instruction& instruction) {
  std::vector<Operand> decisions;
  if (instruction.guard && !instruction.is_computation()) decisions.push_back(*instruction.guard);
  if (instruction.op == Op::brx || instruction.op == Op::call || instruction.op == Op::nanosleep)
    decisions.push_back(instruction.input(0));
  return decisions;
}

Dataflow find_dataflow(const Program& program, const Arguments& arguments, Slice slice) {
  return Solver(program, arguments, slice).solve();
}

}  // namespace wavecast::internal::trace
