#include "model/trace/sass/block_frequency.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>

#include "model/support/linear_program.hpp"
#include "model/trace/sass/count_constraints.hpp"

namespace wavecast::internal::trace {
namespace {

// The constants in this file are judgements.

// Far below any constraint's weight, so that they only choose among flows that agree equally well.
constexpr double instruction_cost = 1e-4;
// A call that need not be made is the slow path of a division or the like.
constexpr double call_cost = 0.02;
// A PTX block that runs much less may do so in nearly empty warps, and says nothing of the others.
constexpr double most_over_ptx_block = 4;
// In choosing a SASS block's PTX block, the score is the logarithm of the ratio of their counts.
// One that runs less by over the tolerance is a last resort, and labels only settle near ties.
constexpr double log_count_tolerance = 0.05;
constexpr double runs_less_penalty = 100;
constexpr double label_bonus = 0.05;
constexpr double pinned_votes = 4;  // Its label is the surest, since it is not moved far.

struct Edge {
  uint32_t from = 0;
  uint32_t to = none;      // None leaves the function.
  uint32_t callee = none;  // Entered on the way.
  bool jumps = false;
};

class Graph {
 public:
  explicit Graph(const Listing& listing)
      : listing_(listing), count_(listing.decoded_blocks), exits_(count_) {
    std::vector<bool> has_entry(count_ + 1);
    for (const auto& [entry, function] : listing.functions) has_entry[block_at(entry)] = true;
    for (uint32_t block = 0; block < count_; ++block) {
      const SassInstruction& last = last_of(block);
      if (last.target != none) has_entry[block_at(last.target)] = true;
      if (falls_through(last)) has_entry[block + 1] = true;
    }
    for (uint32_t block = 0; block < count_; ++block) add_exits(block, has_entry);
  }

  // Those that the entry leads to.
  std::vector<Edge> live_edges() const {
    std::vector<Edge> edges;
    std::vector<uint32_t> queue = {0};
    std::vector<bool> seen(count_);
    seen[0] = true;
    for (size_t i = 0; i < queue.size(); ++i) {
      for (const Edge& edge : exits_[queue[i]]) {
        edges.push_back(edge);
        for (const uint32_t to : {edge.to, edge.callee}) {
          if (to != none && !seen[to]) queue.push_back(to);
          if (to != none) seen[to] = true;
        }
      }
    }
    return edges;
  }

 private:
  const SassInstruction& last_of(uint32_t block) const {
    return listing_.code[listing_.blocks[block].end - 1];
  }
  static bool falls_through(const SassInstruction& last) {
    return !transfers_control(last.role) || last.role == Role::call || last.is_conditional;
  }

  uint32_t block_at(uint32_t instruction) const {
    const auto blocks = std::span(listing_.blocks).first(count_);
    return static_cast<uint32_t>(
        std::ranges::lower_bound(blocks, instruction, {}, &SassBlock::first) - blocks.begin());
  }

  // The assembler also uses calls as plain jumps. A subroutine starts after a gap and returns.
  bool is_subroutine(uint32_t block) const {
    if (listing_.functions.contains(listing_.blocks[block].first)) return true;
    if (block == 0 || falls_through(last_of(block - 1))) return false;
    for (; block < count_ && !is_final_exit(block); ++block) {
      if (last_of(block).role == Role::ret) return true;
    }
    return false;
  }

  bool is_final_exit(uint32_t block) const {
    return last_of(block).role == Role::exit && !last_of(block).is_conditional;
  }

  // As the cubin lists them. Failing that, the blocks that nothing else leads to.
  std::set<uint32_t> table_targets(uint32_t block, const std::vector<bool>& has_entry) const {
    std::set<uint32_t> targets;
    const auto [first, end] = listing_.jump_targets.equal_range(listing_.blocks[block].end - 1);
    for (auto at = first; at != end; ++at) targets.insert(block_at(at->second));
    for (uint32_t to = 1; to < count_ && first == end; ++to) {
      if (!has_entry[to]) targets.insert(to);
    }
    return targets;
  }

  void add_exits(uint32_t block, const std::vector<bool>& has_entry) {
    const SassInstruction& last = last_of(block);
    const uint32_t next = block + 1 < count_ ? block + 1 : none;
    const uint32_t target = last.target == none ? none : block_at(last.target);
    std::vector<Edge>& exits = exits_[block];
    if (!transfers_control(last.role) || last.is_conditional) exits.push_back({block, next});
    if (last.role == Role::jump_table) {
      for (const uint32_t to : table_targets(block, has_entry))
        exits.push_back({block, to, none, true});
      if (exits.empty()) exits.push_back({block, next});
    } else if (last.is_indirect) {
      // The callee may also be a function that lies elsewhere, and whose SASS is estimated.
      exits.push_back({block, next, none, true});
      for (const auto& [entry, function] : listing_.functions) {
        if (function != none) exits.push_back({block, next, block_at(entry), true});
      }
    } else if (last.role == Role::call && (target == none || is_subroutine(target))) {
      exits.push_back({block, next, target, true});
    } else if (transfers_control(last.role)) {
      // The code ends in a branch to itself, as padding.
      const bool pads = target == block && !last.is_conditional;
      exits.push_back({block, pads ? none : target, none, target != none});
    }
  }

  const Listing& listing_;
  uint32_t count_;
  std::vector<std::vector<Edge>> exits_;
};

// For one thread. Empty if the linear program does not converge.
std::vector<double> solve_edges(const Listing& listing, const std::vector<Edge>& edges,
                                const std::vector<CountConstraint>& constraints) {
  LinearProgram problem;
  std::map<uint32_t, size_t> equation_of;
  std::multimap<uint32_t, size_t> leaving;
  const auto balance = [&](uint32_t block) {
    return equation_of.emplace(block, equation_of.size()).first->second;
  };
  for (size_t i = 0; i < edges.size(); ++i) {
    const Edge& edge = edges[i];
    const SassBlock& from = listing.blocks[edge.from];
    problem.costs.push_back(instruction_cost * (from.end - from.first) +
                            (edge.callee != none ? call_cost : 0));
    problem.terms.push_back({balance(edge.from), i, 1});
    for (const uint32_t to : {edge.to, edge.callee}) {
      if (to != none) problem.terms.push_back({balance(to), i, -1});
    }
    leaving.emplace(edge.from, i);
  }
  problem.totals.resize(equation_of.size());
  problem.totals[balance(0)] = 1;
  for (const CountConstraint& constraint : constraints) {
    const size_t equation = problem.totals.size();
    problem.totals.push_back(constraint.count);
    for (const auto& [block, copies] : constraint.copies) {
      const auto [first, end] = leaving.equal_range(block);
      for (auto at = first; at != end; ++at)
        problem.terms.push_back({equation, at->second, copies});
    }
    for (const auto& [sign, weight] :
         {std::pair(1.0, constraint.shortfall_weight), std::pair(-1.0, constraint.excess_weight)}) {
      problem.terms.push_back({equation, problem.costs.size(), sign});
      problem.costs.push_back(weight);
    }
  }
  return solve_linear_program(problem).values;
}

// Of the PTX blocks that label it, the one that runs least without running less than it does.
uint32_t ptx_block_for(const Program& program, const Listing& listing, const SassBlock& block,
                       double count, const std::vector<double>& threads, bool has_handovers) {
  std::map<uint32_t, double> labels;
  for (uint32_t i = block.first; i < block.end; ++i) {
    const SassInstruction& instruction = listing.code[i];
    if (instruction.origin != none)
      labels[program.code[instruction.origin].block] +=
          is_pinned(instruction.role) ? pinned_votes : 1;
  }
  // Code is often moved across a handover, and then belongs to the phase in which it really runs.
  const SassInstruction& last = listing.code[block.end - 1];
  if (last.origin != none &&
      (last.role == Role::handover || (last.role == Role::barrier && has_handovers)))
    labels[program.code[last.origin].block] += pinned_votes * (block.end - block.first);
  uint32_t best = none;
  double least = INFINITY;
  for (const auto& [candidate, votes] : labels) {
    if (threads[candidate] * most_over_ptx_block < count) continue;
    const double distance = std::log(threads[candidate] / count);
    const double score =
        (distance < -log_count_tolerance ? runs_less_penalty - distance : std::abs(distance)) -
        label_bonus * votes / (block.end - block.first);
    if (score < least) best = candidate;
    least = std::min(least, score);
  }
  return best;
}

}  // namespace

std::vector<BlockFrequency> find_block_frequencies(
    const Program& program, const Listing& listing, const std::vector<double>& threads,
    const std::map<uint32_t, double>& slow_path_shares) {
  std::vector<BlockFrequency> frequencies(listing.blocks.size());
  for (size_t i = listing.decoded_blocks; i < frequencies.size(); ++i) {
    const BasicBlock& block = program.blocks[listing.blocks[i].ptx_block];
    frequencies[i] = {listing.blocks[i].ptx_block, 1};
    if (block.next >= frequencies[i].ptx_block) continue;
    frequencies[i].loops_to = static_cast<uint32_t>(i - (frequencies[i].ptx_block - block.next));
    frequencies[i].taken_share = 1;
  }
  if (listing.decoded_blocks == 0) return frequencies;

  std::vector<double> per_thread = threads;
  for (double& count : per_thread) count /= threads[0];
  const std::vector<Edge> edges = Graph(listing).live_edges();
  const std::vector<double> amounts = solve_edges(
      listing, edges, find_count_constraints(program, listing, per_thread, slow_path_shares));
  if (amounts.empty()) return {};
  constexpr double negligible = 1e-5;  // What the solver may leave on an edge that is not taken.
  const bool has_handovers = program.has_any(std::mem_fn(&Instruction::is_handover));
  std::vector<double> counts(listing.decoded_blocks);
  std::vector<uint32_t> comes_from(listing.decoded_blocks, 0);  // Most often.
  std::vector<double> most_arrivals(listing.decoded_blocks);
  for (size_t i = 0; i < edges.size(); ++i) {
    const Edge& edge = edges[i];
    if (amounts[i] < negligible) continue;
    counts[edge.from] += amounts[i];
    if (edge.jumps) frequencies[edge.from].taken_share += amounts[i];
    if (edge.to <= edge.from) frequencies[edge.from].loops_to = edge.to;
    for (const uint32_t to : {edge.to, edge.callee}) {
      if (to == none || to <= edge.from || amounts[i] < most_arrivals[to]) continue;
      comes_from[to] = edge.from;
      most_arrivals[to] = amounts[i];
    }
  }
  for (uint32_t i = 0; i < listing.decoded_blocks; ++i) {
    if (counts[i] == 0) continue;
    const uint32_t ptx_block =
        ptx_block_for(program, listing, listing.blocks[i], counts[i], per_thread, has_handovers);
    frequencies[i].ptx_block = ptx_block == none ? frequencies[comes_from[i]].ptx_block : ptx_block;
    frequencies[i].per_ptx_block = counts[i] / per_thread[frequencies[i].ptx_block];
    frequencies[i].taken_share /= counts[i];
  }
  return frequencies;
}

void count_routines_by_warps(const Listing& listing, const std::vector<double>& warps,
                             std::vector<BlockFrequency>& frequencies) {
  const auto warps_in = [&](uint32_t block) {
    return frequencies[block].per_ptx_block * warps[frequencies[block].ptx_block];
  };
  std::map<uint32_t, double> calls;  // By their targets, which follow them.
  double factor = 1;
  for (uint32_t block = 0; block < listing.decoded_blocks; ++block) {
    const SassBlock& code = listing.blocks[block];
    if (const auto entry = listing.functions.find(code.first); entry != listing.functions.end()) {
      const bool is_called = entry->second == none && calls[code.first] * warps_in(block) > 0;
      factor = is_called ? calls[code.first] / warps_in(block) : 1;
    }
    frequencies[block].per_ptx_block *= factor;
    const SassInstruction& last = listing.code[code.end - 1];
    if (last.role == Role::call)
      calls[last.target] += warps_in(block) * frequencies[block].taken_share;
  }
}

}  // namespace wavecast::internal::trace
