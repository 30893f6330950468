// Lays out each function's basic blocks in topological order, with each loop in one piece. Running
// the lowest-numbered waiting block first then makes diverged lanes reconverge.
#include "model/trace/ptx/program.hpp"

#include <algorithm>

#include <functional>

#include "model/support/components.hpp"
#include "model/trace/ptx/function_reader.hpp"

namespace wavecast::internal::trace {
namespace {

constexpr int max_loop_depth = 64;  // A judgement, which bounds the recursion.

// The interpreter's waits block until they succeed, so the branch that tries one again is never
// taken. Without it, the loop around the wait keeps its plain shape.
void remove_retries(FunctionBody& body) {
  std::vector<Instruction>& code = body.code;
  for (uint32_t wait = 0; wait < code.size(); ++wait) {
    if (code[wait].op != Op::mbarrier_wait) continue;
    for (uint32_t at = wait + 1; code[at].is_computation() || code[at].op == Op::bra; ++at) {
      if (code[at].op != Op::bra) continue;
      const uint32_t target = body.branches.at(at).front();
      if (target > wait && code[at].guard) continue;
      if (target > wait ||
          !std::all_of(&code[target], &code[wait], std::mem_fn(&Instruction::is_computation)))
        break;
      code[wait].spins = true;
      code[at].op = code[at].guard ? Op::nop : Op::trap;
      code[at].guard.reset();
      body.branches.erase(at);
      break;
    }
  }
}

// nvcc sets one register to a constant and copies it into the others that start alike. A loop's
// counter would then seem to depend on the sums that the loop forms in that first register.
void forward_constants(FunctionBody& body) {
  std::vector<bool> is_target(body.code.size() + 1);
  for (const auto& [branch, targets] : body.branches) {
    for (const uint32_t target : targets) is_target[target] = true;
  }
  std::map<uint32_t, Operand> constants;  // By register.
  for (size_t i = 0; i < body.code.size(); ++i) {
    Instruction& instruction = body.code[i];
    if (is_target[i] || instruction.op == Op::call) constants.clear();
    const bool copies = instruction.op == Op::mov && instruction.inputs.size() == 1 &&
                        instruction.results.size() == 1 && !instruction.inputs[0].negated;
    if (copies && instruction.inputs[0].is_register() &&
        constants.contains(instruction.inputs[0].index))
      instruction.inputs[0] = constants.at(instruction.inputs[0].index);
    for (const Operand result : instruction.results) constants.erase(result.index);
    // Constant 0 is zero, which reads the same in every type.
    if (copies && !instruction.guard && instruction.results[0].is_register() &&
        instruction.inputs[0].bank == Operand::Bank::constant && instruction.inputs[0].index == 0)
      constants[instruction.results[0].index] = instruction.inputs[0];
  }
}

// nvcc may load a struct's members through a register that holds the parameter's address.
void forward_parameter_addresses(FunctionBody& body) {
  std::map<uint32_t, std::optional<int64_t>> addresses;  // By register.
  for (const Instruction& instruction : body.code) {
    const Operand from = instruction.input(0);
    std::optional<int64_t> address;
    if (instruction.op == Op::mov && instruction.inputs.size() == 1 && !instruction.guard) {
      if (from.bank == Operand::Bank::constant && from.index == 0) address = instruction.offsets[0];
      if (from.is_register() && addresses.contains(from.index)) address = addresses[from.index];
    }
    for (const Operand result : instruction.results) {
      if (const auto [known, is_new] = addresses.emplace(result.index, address); !is_new)
        known->second.reset();
    }
  }
  for (Instruction& load : body.code) {
    if (load.op != Op::ld || load.space != Space::param || !load.input(0).is_register()) continue;
    if (const std::optional<int64_t> address = addresses[load.inputs[0].index]) {
      load.inputs[0] = {};
      load.offsets[0] += *address;
    }
  }
}

std::vector<BasicBlock> split_into_blocks(const FunctionBody& body) {
  const auto size = static_cast<uint32_t>(body.code.size());
  std::vector<bool> leads(size + 1);
  leads[0] = true;
  for (const auto& [branch, targets] : body.branches) {
    for (const uint32_t target : targets) leads[target] = true;
  }
  // An empty first block keeps the entry out of any loop.
  std::vector<BasicBlock> blocks = {{0, 0, 1}};
  std::vector<uint32_t> block_of(size);
  for (uint32_t i = 0; i < size; ++i) {
    if (leads[i] || body.code[i - 1].ends_block() || body.code[i - 1].is_handover())
      blocks.push_back({i, i});
    block_of[i] = static_cast<uint32_t>(blocks.size() - 1);
    ++blocks.back().end;
  }
  for (uint32_t index = 1; index < blocks.size(); ++index) {
    BasicBlock& block = blocks[index];
    const Instruction& last = body.code[block.end - 1];
    const bool goes_on =
        last.guard || !last.ends_block() || last.op == Op::bar || last.op == Op::call;
    if (goes_on) block.next = index + 1;
    if (const auto branch = body.branches.find(block.end - 1); branch != body.branches.end()) {
      for (const uint32_t target : branch->second) block.targets.push_back(block_of[target]);
    }
  }
  return blocks;
}

template <class Block, class Visit>
void for_each_exit(Block& block, const Visit& visit) {
  if (block.next != none) visit(block.next);
  for (auto& target : block.targets) visit(target);
}

class Layout {
 public:
  Layout(Program& program, FunctionBody& body, uint32_t function)
      : program_(program), body_(body), function_(function), blocks_(split_into_blocks(body)) {}

  void append_to_program() {
    const auto first_block = static_cast<uint32_t>(program_.blocks.size());
    std::vector<uint32_t> reached = {0};
    std::vector<bool> seen(blocks_.size());
    for (size_t i = 0; i < reached.size(); ++i) {
      for_each_exit(blocks_[reached[i]], [&](uint32_t to) {
        if (!seen[to]) reached.push_back(to);
        seen[to] = true;
      });
    }
    place_all(reached, none, 0);
    for (size_t i = first_block; i < program_.blocks.size(); ++i)
      for_each_exit(program_.blocks[i], [&](uint32_t& to) { to = position_.at(to); });
    body_.function.first_block = first_block;
  }

 private:
  void place(uint32_t index, uint32_t loop) {
    BasicBlock block = blocks_[index];
    const uint32_t position = position_[index] = static_cast<uint32_t>(program_.blocks.size());
    const auto first = static_cast<uint32_t>(program_.code.size());
    for (uint32_t i = block.first; i < block.end; ++i)
      program_.code.emplace_back(std::move(body_.code[i])).block = position;
    block.first = first;
    block.end = static_cast<uint32_t>(program_.code.size());
    block.function = function_;
    block.loop = loop;
    program_.blocks.push_back(std::move(block));
  }

  // `members` are in order of distance from the entry, so a loop's first one is its header.
  void place_all(const std::vector<uint32_t>& members, uint32_t loop, int depth) {
    std::map<uint32_t, uint32_t> local;
    for (const uint32_t member : members) local.emplace(member, local.size());
    Successors graph(members.size());
    for (size_t i = 0; i < members.size(); ++i) {
      for_each_exit(blocks_[members[i]], [&](uint32_t to) {
        if (const auto found = local.find(to); found != local.end())
          graph[i].push_back(found->second);
      });
    }
    for (std::vector<uint32_t>& component : components_in_order(graph)) {
      const bool cycles = is_cycle(graph, component);
      for (uint32_t& member : component) member = members[member];
      if (cycles) {
        place_loop(component, loop, depth + 1);
      } else {
        place(component[0], loop);
      }
    }
  }

  void place_loop(const std::vector<uint32_t>& members, uint32_t parent, int depth) {
    if (depth > max_loop_depth)
      throw Error("", text("loops nest over {} deep", max_loop_depth),
                  "Describe the kernel in a [work] table.");
    const auto latch = static_cast<uint32_t>(blocks_.size());
    blocks_.push_back({0, 0, members[0]});
    for (const uint32_t member : members) {
      for_each_exit(blocks_[member], [&](uint32_t& to) { to = to == members[0] ? latch : to; });
    }
    const auto loop = static_cast<uint32_t>(program_.loops.size());
    program_.loops.push_back({static_cast<uint32_t>(program_.blocks.size()), 0, parent,
                              static_cast<uint32_t>(program_.code.size())});
    place_all(members, loop, depth);
    program_.loops[loop].latch = static_cast<uint32_t>(program_.blocks.size());
    program_.loops[loop].end = static_cast<uint32_t>(program_.code.size());
    place(latch, loop);
  }

  Program& program_;
  FunctionBody& body_;
  uint32_t function_;
  std::vector<BasicBlock> blocks_;
  std::map<uint32_t, uint32_t> position_;
};

}  // namespace

int tensor_memory_columns(const Program& program) {
  constexpr uint64_t most_columns = 1 << 16;
  uint64_t columns = 0;
  for (const Instruction& instruction : program.code) {
    if (instruction.op != Op::tcgen_alloc) continue;
    Operand size = instruction.input(1);
    for (const Instruction& other : program.code) {
      if (size.is_register() && other.op == Op::mov && other.results.size() == 1 &&
          program.register_id(other, other.results[0]) == program.register_id(instruction, size))
        size = other.input(0);
    }
    if (size.bank == Operand::Bank::constant)
      columns += std::min(program.constants[size.index][0], most_columns);
  }
  return static_cast<int>(std::min(columns, most_columns));
}

Program read_program(std::string_view ptx, const std::string& name, const std::string& entry) {
  const Module module = read_module(ptx, name);
  const auto kernel = module.functions.find(entry);
  if (kernel == module.functions.end() || !kernel->second.is_entry || !kernel->second.body)
    throw Error(name, text("has no kernel '{}'", entry), "Check the kernel's name.");
  Program program;
  program.cluster = kernel->second.cluster;
  Linker linker(module, program, name);
  linker.function(entry);
  for (uint32_t index = 0; index < program.functions.size(); ++index) {
    const FunctionText& source = module.functions.at(program.functions[index].name);
    if (!source.body || (index > 0 && source.is_entry)) continue;
    FunctionBody body = read_function_body(source, linker, program.calls);
    remove_retries(body);
    forward_constants(body);
    forward_parameter_addresses(body);
    at_place(name, [&] { Layout(program, body, index).append_to_program(); });
    body.function.name = program.functions[index].name;
    body.function.first_register = program.registers;
    program.registers += static_cast<uint32_t>(body.function.register_bits.size());
    program.functions[index] = std::move(body.function);
    linker.resolve_references();
  }
  linker.place_dynamic_shared();
  return program;
}

}  // namespace wavecast::internal::trace
