#include "model/trace/signature.hpp"

#include "model/trace/run/dataflow.hpp"
#include "model/trace/uses.hpp"

namespace wavecast::internal {
namespace {

using namespace trace;

ScalarType scalar_type(Type type) {
  switch (type.kind) {
    case Type::Kind::f16: return ScalarType::f16;
    case Type::Kind::bf16: return ScalarType::bf16;
    case Type::Kind::tf32:
    case Type::Kind::f32: return ScalarType::f32;
    case Type::Kind::f64: return ScalarType::f64;
    default: break;
  }
  return type.bits <= 8    ? ScalarType::u8
         : type.bits == 16 ? ScalarType::i16
         : type.bits == 32 ? ScalarType::i32
                           : ScalarType::i64;
}

// An address that comes from no parameter, but from a value loaded through one, shows a `T**`.
void find_pointer_arrays(const Program& program, const Dataflow& flow,
                         std::vector<ParameterGuess>& guesses) {
  const auto parameter_of = [&](size_t at) -> std::optional<size_t> {
    for (size_t i = 0; i < guesses.size(); ++i) {
      if (flow.alias_sets[at] == alias_set_of_buffer(program.global_variables + i)) return i;
    }
    return std::nullopt;
  };
  std::vector<bool> is_read_by_thread(guesses.size());
  std::map<uint32_t, size_t> loaded_through;  // By register.
  for (size_t at = 0; at < program.code.size(); ++at) {
    const Instruction& instruction = program.code[at];
    std::optional<size_t> origin;
    const size_t inputs = instruction.is_memory() ? 1 : instruction.inputs.size();
    for (size_t i = 0; i < inputs; ++i) {
      if (!instruction.input(i).is_register()) continue;
      const auto found =
          loaded_through.find(program.register_id(instruction, instruction.input(i)));
      if (found != loaded_through.end() && !origin) origin = found->second;
    }
    if (instruction.is_memory() && origin && !parameter_of(at) &&
        instruction.space != Space::shared) {
      ParameterGuess& guess = guesses[*origin];
      if (!guess.is_pointer_array)
        guess = {guess.bytes, true, false, loaded_type(program, at), true};
      guess.is_read |= !instruction.is_store();
      guess.has_pointer_per_thread = is_read_by_thread[*origin];
    }
    const Op op = instruction.op;
    if (op == Op::ld) origin = parameter_of(at);
    if (op == Op::ld && origin && (flow.address_sources[at] & from_thread) != 0)
      is_read_by_thread[*origin] = true;
    const bool keeps_address = op == Op::ld || op == Op::mov || op == Op::cvta || op == Op::add;
    if (!origin || !keeps_address || instruction.type().bits != 64 || instruction.type().is_float())
      continue;
    for (const Operand result : instruction.results)
      loaded_through[program.register_id(instruction, result)] = *origin;
  }
}

// The registers that an instruction may pass an address on from. None is ever scaled.
std::vector<uint32_t> carried_registers(const Program& program, const Instruction& instruction) {
  std::vector<uint32_t> carried;
  if (!instruction.is_computation() || instruction.results.empty() ||
      is_one_of(instruction.op, Op::mul, Op::shl, Op::div, Op::rem, Op::setp))
    return carried;
  for (size_t i = instruction.op == Op::mad ? 2 : 0; i < instruction.inputs.size(); ++i) {
    if (instruction.inputs[i].is_register())
      carried.push_back(program.register_id(instruction, instruction.inputs[i]));
  }
  return carried;
}

// By register: whether an address is based on it. A 64-bit pitch leads to an address just as a
// pointer does, but it is scaled on the way, or added to what `cvta` shows to be the pointer.
std::vector<bool> find_bases(const Program& program) {
  std::vector<bool> is_converted(program.registers);
  std::vector<bool> is_base(program.registers);
  const auto converted = [&](uint32_t id) -> bool { return is_converted[id]; };
  for (const Instruction& instruction : program.code) {
    if (instruction.op == Op::cvta ||
        std::ranges::any_of(carried_registers(program, instruction), converted))
      is_converted[program.register_id(instruction, instruction.results[0])] = true;
    if (!instruction.may_be_global() && !instruction.is_bulk_copy() && instruction.op != Op::cvta)
      continue;
    const size_t addresses = instruction.op == Op::cp_async || instruction.is_bulk_copy() ? 2 : 1;
    for (size_t i = 0; i < addresses; ++i) {
      if (instruction.input(i).is_register())
        is_base[program.register_id(instruction, instruction.input(i))] = true;
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (size_t at = program.code.size(); at-- > 0;) {
      const Instruction& instruction = program.code[at];
      const std::vector<uint32_t> carried = carried_registers(program, instruction);
      if (carried.empty() || !is_base[program.register_id(instruction, instruction.results[0])])
        continue;
      const bool adds_to_pointer =
          instruction.op != Op::selp && std::ranges::any_of(carried, converted);
      for (const uint32_t id : carried) {
        if (is_base[id] || (adds_to_pointer && !is_converted[id])) continue;
        is_base[id] = true;
        changed = true;
      }
    }
  }
  return is_base;
}

// What the kernel loads from its parameters, by offset.
std::map<uint64_t, ParameterGuess> find_parameter_loads(const Program& program) {
  const std::vector<bool> is_base = find_bases(program);
  std::map<uint32_t, uint64_t> constants;  // A struct with an array is read through a register.
  std::map<uint64_t, ParameterGuess> loads;
  for (size_t at = 0; at < program.code.size(); ++at) {
    const Instruction& instruction = program.code[at];
    const Operand input = instruction.input(0);
    std::optional<uint64_t> base;
    if (!input.is_register()) {
      base = instruction.op == Op::mov && input.bank == Operand::Bank::constant
                 ? static_cast<uint32_t>(program.constants[input.index][0])
                 : 0;
    } else if (const auto found = constants.find(program.register_id(instruction, input));
               found != constants.end()) {
      base = found->second;
    }
    if (!base) continue;
    if (instruction.op == Op::mov && input.bank != Operand::Bank::special)
      constants[program.register_id(instruction, instruction.results[0])] = *base;
    if (instruction.op != Op::ld || instruction.space != Space::param) continue;
    const size_t bytes = instruction.type().bytes();
    for (size_t i = 0; i < instruction.results.size(); ++i) {
      ParameterGuess& load =
          loads[*base + static_cast<uint64_t>(instruction.offsets[0]) + i * bytes];
      if (bytes > load.bytes) load = {bytes, false, true, loaded_type(program, at, i)};
      load.is_pointer |= bytes == sizeof(uint64_t) &&
                         is_base[program.register_id(instruction, instruction.results[i])];
    }
  }
  return loads;
}

void find_members(const Program& program, const std::map<uint64_t, ParameterGuess>& loads,
                  std::vector<ParameterGuess>& guesses) {
  const std::vector<Slot>& slots = program.functions[0].parameters;
  Arguments arguments = {std::vector<Argument>(slots.size())};
  for (size_t i = 0; i < slots.size(); ++i) {
    size_t end = 0;
    for (auto [at, member] : loads) {
      if (guesses[i].type || at < slots[i].offset + end || at >= slots[i].offset + slots[i].bytes)
        continue;
      member.offset = at - slots[i].offset;
      // A launch file cannot place the members of a packed struct.
      if (member.offset % member.bytes != 0 || slots[i].bytes % member.bytes != 0) continue;
      end = member.offset + member.bytes;
      guesses[i].members.push_back(member);
      if (!member.is_pointer) continue;
      arguments.parameters[i].pointers.push_back({member.offset, arguments.buffers.size()});
      arguments.buffers.emplace_back();
    }
  }
  if (arguments.buffers.empty()) return;
  const KernelUses uses = find_uses(program, arguments);
  size_t buffer = 0;
  for (ParameterGuess& guess : guesses) {
    for (ParameterGuess& member : guess.members) {
      if (!member.is_pointer) continue;
      const MemoryUse& use = uses.buffers[buffer++];
      member.is_read = use.reads || !use.writes;
      member.type = use.type;
    }
  }
}

// Whether some product has both among its factors.
bool multiplies(const Program& program, Special one, Special other) {
  std::vector<unsigned> factors(program.registers);
  for (const Instruction& instruction : program.code) {
    if (!is_one_of(instruction.op, Op::mov, Op::cvt, Op::mul, Op::mad)) continue;
    unsigned own = 0;
    for (const Operand input : {instruction.input(0), instruction.input(1)}) {
      own |= input.is_register()        ? factors[program.register_id(instruction, input)]
             : is_special(input, one)   ? 1U
             : is_special(input, other) ? 2U
                                        : 0U;
    }
    if (own == 3) return true;
    if (instruction.op != Op::mad)
      factors[program.register_id(instruction, instruction.results[0])] = own;
  }
  return false;
}

}  // namespace

// Newer compilers load everything as plain bits, and only the first use tells a float apart.
ScalarType loaded_type(const Program& program, size_t load, size_t result) {
  const Instruction& instruction = program.code[load];
  for (size_t i = load + 1; i < program.code.size() && !instruction.results.empty(); ++i) {
    const Instruction& user = program.code[i];
    const Type type = user.types[user.op == Op::cvt ? 1 : 0];
    for (const Operand input : user.inputs) {
      const bool uses =
          input.is_register() && program.register_id(user, input) ==
                                     program.register_id(instruction, instruction.results[result]);
      if (uses && type.is_float() && type.bits == instruction.type().bits) return scalar_type(type);
    }
  }
  return scalar_type(instruction.type());
}

std::vector<ParameterGuess> guess_parameters(const Program& program) {
  // Each parameter that could be a pointer gets a buffer, to see which of them are accessed.
  const std::vector<Slot>& slots = program.functions[0].parameters;
  Arguments arguments;
  std::vector<ParameterGuess> guesses;
  const std::map<uint64_t, ParameterGuess> loads = find_parameter_loads(program);
  for (size_t i = 0; i < slots.size(); ++i) {
    arguments.parameters.emplace_back();
    const auto load = loads.find(slots[i].offset);
    if (slots[i].bytes == sizeof(uint64_t) && load != loads.end() && load->second.is_pointer)
      arguments.parameters.back().pointers.push_back({0, i});
    guesses.push_back({static_cast<size_t>(slots[i].bytes), false, false});
  }
  const Dataflow flow = find_dataflow(program, arguments, Slice::whole);
  for (size_t at = 0; at < program.code.size(); ++at) {
    const Instruction& instruction = program.code[at];
    for (size_t i = 0; i < slots.size() && instruction.is_memory(); ++i) {
      ParameterGuess& guess = guesses[i];
      if (instruction.space == Space::param &&
          static_cast<uint64_t>(instruction.offsets[0]) == slots[i].offset) {
        if (!guess.type && instruction.type().bytes() == slots[i].bytes)
          guess.type = loaded_type(program, at);
      } else if (flow.alias_sets[at] == alias_set_of_buffer(program.global_variables + i)) {
        if (!guess.is_pointer) guess.type = loaded_type(program, at);
        guess.is_pointer = true;
        guess.is_read |= instruction.op == Op::ld || instruction.op == Op::wmma_load;
      }
    }
  }
  find_pointer_arrays(program, flow, guesses);
  find_members(program, loads, guesses);
  return guesses;
}

AxesGuess guess_axes(const Program& program) {
  using enum Special;
  const bool has_z_coordinate = multiplies(program, ctaid_z, ntid_z);
  // Cooperative groups read every axis, only to number the blocks or the threads in one row.
  if (!has_z_coordinate && program.reads(ctaid_z) && program.reads(nctaid_y) &&
      (program.reads(tid_z) || multiplies(program, ctaid_z, nctaid_y)))
    return {};
  const bool numbers_threads = !has_z_coordinate && multiplies(program, tid_z, ntid_y);
  return {{program.reads(tid_y), program.reads(ctaid_y)},
          {program.reads(tid_z) && !numbers_threads, program.reads(ctaid_z)}};
}

}  // namespace wavecast::internal
