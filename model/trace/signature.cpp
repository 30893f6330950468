#include "model/trace/signature.hpp"

#include "model/trace/run/dataflow.hpp"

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

}  // namespace

// Newer compilers load everything as plain bits, and only the first use tells a float apart.
ScalarType loaded_type(const Program& program, size_t load) {
  const Instruction& instruction = program.code[load];
  for (size_t i = load + 1; i < program.code.size() && !instruction.results.empty(); ++i) {
    const Instruction& user = program.code[i];
    const Type type = user.types[user.op == Op::cvt ? 1 : 0];
    for (const Operand input : user.inputs) {
      const bool uses =
          input.is_register() && program.register_id(user, input) ==
                                     program.register_id(instruction, instruction.results[0]);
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
  for (size_t i = 0; i < slots.size(); ++i) {
    arguments.parameters.emplace_back();
    if (slots[i].bytes == sizeof(uint64_t)) arguments.parameters.back().pointers.push_back({0, i});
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
  return guesses;
}

}  // namespace wavecast::internal
