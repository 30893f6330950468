#include "model/trace/run/loop_facts.hpp"

#include <algorithm>
#include <set>

namespace wavecast::trace {
namespace {

class Examiner {
 public:
  Examiner(const Program& program, const Dataflow& flow, uint32_t index)
      : program_(program), flow_(flow), loop_(program.loops[index]) {
    uint32_t furthest_jump = loop_.header;
    for (uint32_t at = loop_.header; at < loop_.latch; ++at) {
      const BasicBlock& block = program.blocks[at];
      if (furthest_jump <= at && block.loop == index) in_every_round_.insert(at);
      for (const uint32_t to : exits_of(block)) {
        if (loop_.holds(to)) furthest_jump = std::max(furthest_jump, to);
      }
    }
    for (uint32_t i = first(); i < end(); ++i) {
      if (flow.uses[i] == 0) continue;
      for (const Operand result : program.code[i].results) definitions_[result.index].push_back(i);
    }
  }

  LoopFacts facts() {
    find_steady();
    LoopFacts facts;
    facts.instruction = first();
    const std::set<uint32_t> loose = linear_registers(false);
    facts.inductions.assign(loose.begin(), loose.end());
    for (const auto& [index, places] : definitions_) facts.steering.push_back(index);
    even_ = linear_registers(true);
    for (uint32_t at = loop_.header; at < loop_.latch; ++at) examine_exit(at, facts);
    for (uint32_t i = first(); i < end(); ++i) {
      const Instruction& instruction = program_.code[i];
      const bool calls = instruction.op == Op::call && !is_fatal(program_, instruction.block);
      facts.has_barrier |= instruction.op == Op::bar || calls;
      if (!instruction.is_memory() || (flow_.uses[i] & for_control) == 0) continue;
      facts.polls |= instruction.is_atomic() || instruction.has(Modifier::is_volatile) ||
                     instruction.has(Modifier::acquire) || instruction.has(Modifier::relaxed);
      facts.reads_global |= instruction.space <= Space::global;
    }
    // Warps that meet at barriers must leap alike, so they heed only the tests that they share.
    for (uint32_t i = first(); i < end(); ++i) {
      const bool exits = exit_tests_.contains(i);
      if (exits || (!facts.has_barrier && flow_.uses[i] != 0 && is_even_test(program_.code[i])))
        facts.tests.push_back({i, exits});
    }
    return facts;
  }

 private:
  uint32_t first() const { return program_.blocks[loop_.header].first; }
  uint32_t end() const { return program_.blocks[loop_.latch].end; }

  static std::vector<uint32_t> exits_of(const BasicBlock& block) {
    std::vector<uint32_t> exits = block.targets;
    if (block.next != none) exits.push_back(block.next);
    return exits;
  }

  bool is_steady(Operand operand) const {
    if (operand.is_register())
      return !definitions_.contains(operand.index) || steady_.contains(operand.index);
    return operand.bank == Operand::Bank::constant ||
           operand.index != static_cast<uint32_t>(Special::clock);
  }

  // Registers that get the same value in every round.
  void find_steady() {
    for (uint32_t i = first(); i < end(); ++i) {
      const Instruction& instruction = program_.code[i];
      const bool rereads = instruction.op == Op::ld && (flow_.places[i] & flow_.written) == 0 &&
                           !instruction.has(Modifier::is_volatile) &&
                           !instruction.has(Modifier::acquire) &&
                           !instruction.has(Modifier::relaxed);
      if (flow_.uses[i] == 0 || instruction.guard || !(instruction.op < Op::shfl || rereads))
        continue;
      if (!std::ranges::all_of(instruction.inputs, [&](Operand input) { return is_steady(input); }))
        continue;
      for (const Operand result : instruction.results) {
        if (definitions_.at(result.index).size() == 1) steady_.insert(result.index);
      }
    }
  }

  bool keeps_linear(const Instruction& instruction, const std::set<uint32_t>& linear) const {
    if (instruction.types[0].is_float() || instruction.types[1].is_float() ||
        instruction.type().bits < 16 || instruction.has(Modifier::hi) ||
        instruction.has(Modifier::cc) || instruction.results.size() != 1)
      return false;
    for (const Operand input : instruction.inputs) {
      if (input.is_register() && !is_steady(input) && !linear.contains(input.index)) return false;
    }
    switch (instruction.op) {
      case Op::add:
      case Op::sub:
      case Op::mov:
      case Op::cvt:
      case Op::cvta: return true;
      case Op::mul:
      case Op::mad: return is_steady(instruction.input(0)) || is_steady(instruction.input(1));
      case Op::shl:
      case Op::bit_or:
        return is_steady(instruction.input(1));  // Compilers use `or` for small sums.
      default: return false;
    }
  }

  std::set<uint32_t> linear_registers(bool in_every_round) const {
    std::set<uint32_t> linear;
    for (const auto& [index, places] : definitions_) {
      if (!steady_.contains(index)) linear.insert(index);
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (uint32_t i = first(); i < end(); ++i) {
        const Instruction& instruction = program_.code[i];
        const bool sure = !instruction.guard && in_every_round_.contains(instruction.block);
        if (flow_.uses[i] == 0 || ((sure || !in_every_round) && keeps_linear(instruction, linear)))
          continue;
        for (const Operand result : instruction.results) changed |= linear.erase(result.index) > 0;
      }
    }
    return linear;
  }

  bool is_even_test(const Instruction& instruction) const {
    const auto is_even = [&](Operand side) {
      return is_steady(side) || (side.is_register() && even_.contains(side.index));
    };
    return instruction.op == Op::setp && !instruction.type().is_float() &&
           is_even(instruction.input(0)) && is_even(instruction.input(1));
  }

  // Whether even tests alone decide the predicate. Collects them either way.
  bool follow(Operand predicate, int depth) {
    if (is_steady(predicate)) return true;
    if (!predicate.is_register() || depth > 8 || definitions_.at(predicate.index).size() > 1)
      return false;
    const uint32_t index = definitions_.at(predicate.index)[0];
    const Instruction& instruction = program_.code[index];
    if (is_even_test(instruction)) {
      exit_tests_.insert(index);
      return follow(instruction.input(2), depth + 1);
    }
    if (instruction.type().kind != Type::Kind::pred || instruction.op >= Op::shfl) return false;
    bool known = true;
    for (size_t i = 0; i < 2; ++i) known &= follow(instruction.input(i), depth + 1);
    return known;
  }

  void examine_exit(uint32_t at, LoopFacts& facts) {
    const BasicBlock& block = program_.blocks[at];
    if (block.first == block.end) return;
    const Instruction& last = program_.code[block.end - 1];
    bool leaves = last.op == Op::ret || last.op == Op::exit;
    for (const uint32_t to : exits_of(block)) {
      leaves |= !loop_.holds(to) && !is_fatal(program_, to);
      if (to == loop_.latch && facts.instruction == first()) facts.instruction = block.end - 1;
    }
    if (!leaves) return;
    facts.instruction = block.end - 1;
    const bool follows = last.op != Op::brx && last.guard && follow(*last.guard, 0);
    facts.is_counted &= follows && in_every_round_.contains(at);
  }

  const Program& program_;
  const Dataflow& flow_;
  const Loop& loop_;
  std::set<uint32_t> in_every_round_;                      // Blocks.
  std::map<uint32_t, std::vector<uint32_t>> definitions_;  // Instructions, by register.
  std::set<uint32_t> steady_;
  std::set<uint32_t> even_;
  std::set<uint32_t> exit_tests_;
};

}  // namespace

bool is_fatal(const Program& program, uint32_t block) {
  const BasicBlock& found = program.blocks[block];
  if (found.first == found.end) return false;
  const Instruction& last = program.code[found.end - 1];
  if (last.guard || last.op != Op::call) return !last.guard && last.op == Op::trap;
  const uint32_t callee = program.calls[last.call].function;
  return callee != none && program.functions[callee].name == "__assertfail";
}

std::vector<LoopFacts> find_loop_facts(const Program& program, const Dataflow& flow) {
  std::vector<LoopFacts> all;
  all.reserve(program.loops.size());
  for (uint32_t i = 0; i < program.loops.size(); ++i)
    all.push_back(Examiner(program, flow, i).facts());
  return all;
}

}  // namespace wavecast::trace
