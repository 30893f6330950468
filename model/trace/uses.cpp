#include "model/trace/uses.hpp"

#include "model/trace/run/dataflow.hpp"
#include "model/trace/signature.hpp"

namespace wavecast::internal::trace {
namespace {

void note_parameter_load(const Program& program, const Dataflow& flow, uint32_t index,
                         KernelUses& uses) {
  const Instruction& load = program.code[index];
  uses.indexes_parameters |= load.op != Op::ld || load.input(0).is_register();
  for (size_t i = 0; i < load.results.size() && !uses.indexes_parameters; ++i) {
    ParameterLoad& own =
        uses.parameter_loads[static_cast<uint64_t>(load.offsets[0]) + i * load.type().bytes()];
    if (load.type().bytes() >= size_of(own.type)) own.type = loaded_type(program, index);
    own.steers |= flow.register_uses[program.register_id(load, load.results[i])] != 0;
  }
}

void note_access(const Program& program, AliasSet aliases, const MemoryUse& use, KernelUses& uses) {
  // An address that comes from no argument and no variable may lie in any of them.
  if (is_anywhere_in_global(aliases)) return uses.elsewhere.add(use);
  for (size_t i = 0; i < uses.buffers.size(); ++i) {
    if ((aliases & alias_set_of_buffer(program.global_variables + i)) != 0)
      uses.buffers[i].add(use);
  }
  for (size_t i = 0; i < uses.variables.size(); ++i) {
    const PlacedVariable& placed = program.variables[i];
    const AliasSet own = placed.variable.space == Space::global
                             ? alias_set_of_buffer(buffer_at(placed.address))
                         : placed.variable.space == Space::constant ? alias_set_of_constants()
                                                                    : 0;
    if ((aliases & own) != 0) uses.variables[i].add(use);
  }
}

}  // namespace

void MemoryUse::add(const MemoryUse& other) {
  if (other.type && (!type || (other.steers && !steers) || (other.reads && !reads)))
    type = other.type;
  reads |= other.reads;
  writes |= other.writes;
  steers |= other.steers;
}

KernelUses find_uses(const Program& program, const Arguments& arguments) {
  const Dataflow flow = find_dataflow(program, arguments, Slice::without_tiles);
  KernelUses uses = {std::vector<MemoryUse>(arguments.buffers.size()),
                     std::vector<MemoryUse>(program.variables.size())};
  uses.prints = std::ranges::count(program.functions, "vprintf", &Function::name) > 0;
  for (uint32_t i = 0; i < program.code.size(); ++i) {
    const Instruction& instruction = program.code[i];
    if (instruction.space == Space::param) note_parameter_load(program, flow, i, uses);
    if (instruction.is_on_parameters() || !(instruction.is_memory() || instruction.is_bulk_copy()))
      continue;
    const bool copies = instruction.op == Op::cp_async || instruction.is_bulk_copy();
    const std::optional<ScalarType> type =
        copies ? std::nullopt : std::optional(loaded_type(program, i));
    const bool steers =
        copies ? flow.uses[i] != 0 : std::ranges::any_of(instruction.results, [&](Operand result) {
          return flow.register_uses[program.register_id(instruction, result)] != 0;
        });
    note_access(program, flow.loaded_from[i], {true, false, steers, type}, uses);
    if (!instruction.is_store() && !instruction.is_atomic()) continue;
    note_access(program, instruction.op == Op::tensor_copy ? ~AliasSet{0} : flow.alias_sets[i],
                {false, true, false, type}, uses);
    uses.may_store_pointers |= instruction.may_be_global() && instruction.type().bits == 64 &&
                               !instruction.type().is_float();
  }
  return uses;
}

}  // namespace wavecast::internal::trace
