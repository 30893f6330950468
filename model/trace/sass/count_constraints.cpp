#include "model/trace/sass/count_constraints.hpp"

#include <algorithm>
#include <cmath>

#include "model/trace/compute/fragment.hpp"

namespace wavecast::internal::trace {
namespace {

// What it costs the linear program when SASS runs one time too few, or too many, for a constraint.
// The weights are judgements, not measurements, and it is their ratios that count.
struct Weights {
  double shortfall = 0;
  double excess = 0;
};

// How surely one PTX instruction becomes exactly one SASS instruction of its role.
constexpr double one_to_one_weight = 4;  // Accesses, barriers and shuffles are kept as written.
constexpr double fusible_weight = 1;     // Arithmetic and atomics may be fused, merged or expanded.
constexpr double packable_weight = 0.5;  // Halves may be paired up too.
// Arithmetic may be hoisted above the branch that needs it, so its excess counts for this share.
constexpr double hoisted_excess_share = 0.25;
// A predicated instruction is issued even where the PTX branched around it.
constexpr double predicated_excess_weight = 0.01;
constexpr Weights shared_bytes_weights = {0.5, 0.05};  // Accesses are joined, and may be widened.
// For a basic block of integer arithmetic: its most copied instruction, or else its mere presence.
constexpr Weights most_copied_weights = {0.25, 0.03};
constexpr Weights presence_weights = {0.1, 0.01};
constexpr double function_entry_weight = 1;
// For each iteration that an unrolled copy of a loop takes beyond its whole multiples.
constexpr double unrolled_excess_weight = 0.05;

constexpr double least_tensor_units = 0.5;  // Of one HMMA instruction.
// These allow for floating-point error in the counts.
constexpr double least_entry_share = 1e-9;
constexpr double whole_trips_tolerance = 1e-6;

// The others may be emulated, or split into a number of instructions that cannot be read off them.
bool is_native_product(const Instruction& instruction) {
  const std::optional<Product> product = product_of(instruction);
  return !product || product == Product::fp16_sums ||
         (instruction.op == Op::mma && (product == Product::tf32 || product == Product::int8));
}

// The assembler always calls a routine for a 64-bit division.
Role role_in_sass(const Instruction& instruction) {
  const bool calls = instruction.is_integer_division() && instruction.type().bits == 64;
  return calls ? Role::call : role_of(instruction);
}

double trust_in(const Instruction& instruction, Role role) {
  switch (role) {
    case Role::load:
    case Role::store:
      return instruction.op == Op::ld || instruction.op == Op::st ? one_to_one_weight : 0;
    case Role::tensor: return is_native_product(instruction) ? one_to_one_weight : 0;
    case Role::handover:
      return instruction.op == Op::mbarrier_wait || instruction.is_bulk_copy() ? fusible_weight : 0;
    case Role::async_product:
    case Role::async_copy:
    case Role::barrier:
    case Role::shuffle: return one_to_one_weight;
    case Role::atomic:
    case Role::fp32:
    case Role::fp64:
    case Role::sfu:
    case Role::call: return fusible_weight;
    case Role::fp16: return packable_weight;
    default: return 0;
  }
}

double sum_of(const std::map<uint32_t, double>& copies) {
  double sum = 0;
  for (const auto& [block, count] : copies) sum += count;
  return sum;
}

class ConstraintFinder {
 public:
  ConstraintFinder(const Program& program, const Listing& listing,
                   const std::vector<double>& threads)
      : program_(program), listing_(listing), threads_(threads), labelled_(program.code.size()) {
    for (uint32_t block = 0; block < listing.decoded_blocks; ++block) {
      for (uint32_t i = listing.blocks[block].first; i < listing.blocks[block].end; ++i) {
        if (listing.code[i].origin != none)
          labelled_[listing.code[i].origin].push_back({block, &listing.code[i]});
      }
    }
  }

  void add_slow_path(uint32_t index, double share) {
    CountConstraint calls = {{}, share * threads_[program_.code[index].block], fusible_weight, 0};
    for (const Labelled& labelled : labelled_[index]) {
      if (labelled.instruction->role == Role::call && !labelled.instruction->is_conditional)
        calls.copies[labelled.block] = 1;
    }
    add(calls);
  }

  std::vector<CountConstraint> find() {
    std::map<uint32_t, CountConstraint> surest_in_loop;
    for (uint32_t block = 0; block < program_.blocks.size(); ++block) {
      std::vector<CountConstraint> found = sure_constraints(block);
      if (found.empty()) found = rough_constraints(block);
      for (CountConstraint& constraint : found) {
        constraint.count = threads_[block];
        CountConstraint& surest = surest_in_loop[program_.blocks[block].loop];
        if (constraint.count * constraint.shortfall_weight > surest.count * surest.shortfall_weight)
          surest = constraint;
        add(constraint);
      }
      add_other_products(block);
    }
    for (const auto& [loop, constraint] : surest_in_loop) {
      if (loop != none) share_among_copies(program_.loops[loop], constraint);
    }
    add_function_entries();
    std::vector<CountConstraint> all;
    for (auto& [key, constraint] : constraints_) all.push_back(std::move(constraint));
    return all;
  }

 private:
  struct Labelled {
    uint32_t block;
    const SassInstruction* instruction;
  };

  void add(const CountConstraint& constraint) {
    if (constraint.copies.empty()) return;
    const auto [known, is_new] =
        constraints_.emplace(std::pair(constraint.copies, constraint.count), constraint);
    if (is_new) return;
    known->second.shortfall_weight += constraint.shortfall_weight;
    known->second.excess_weight += constraint.excess_weight;
  }

  // Each takes at least one tensor instruction.
  void add_other_products(uint32_t block) {
    for (uint32_t i = program_.blocks[block].first; i < program_.blocks[block].end; ++i) {
      const Instruction& instruction = program_.code[i];
      if (role_of(instruction) != Role::tensor || is_native_product(instruction)) continue;
      CountConstraint constraint = {{}, threads_[block], one_to_one_weight, 0};
      for (const Labelled& labelled : labelled_[i]) {
        if (labelled.instruction->role == Role::tensor || labelled.instruction->role == Role::call)
          ++constraint.copies[labelled.block];
      }
      add(constraint);
    }
  }

  // A function is entered as often as in the PTX, less the calls that the assembler inlined.
  void add_function_entries() {
    for (uint32_t block = 0; block < listing_.decoded_blocks; ++block) {
      const auto entry = listing_.functions.find(listing_.blocks[block].first);
      if (entry == listing_.functions.end() || entry->second == none) continue;
      const uint32_t first_block = program_.functions[entry->second].first_block;
      // Its first block may also head a loop, so running more often is no fault.
      add({{{block, 1}},
           threads_[first_block],
           function_entry_weight,
           threads_[first_block] > 0 ? 0 : function_entry_weight});
    }
  }

  std::vector<CountConstraint> sure_constraints(uint32_t block) const {
    std::vector<CountConstraint> found;
    CountConstraint shared = {{}, 0, shared_bytes_weights.shortfall, shared_bytes_weights.excess};
    double shared_bytes = 0;
    for (uint32_t i = program_.blocks[block].first; i < program_.blocks[block].end; ++i) {
      const Instruction& instruction = program_.code[i];
      const Role role = role_in_sass(instruction);
      const bool plain_shared = role == Role::shared && is_one_of(instruction.op, Op::ld, Op::st);
      if (plain_shared) shared_bytes += instruction.type().bytes() * instruction.vector;
      const double trust = trust_in(instruction, role);
      CountConstraint constraint = {
          {}, 0, trust, is_pinned(role) ? trust : hoisted_excess_share * trust};
      for (const Labelled& labelled : labelled_[i]) {
        if (labelled.instruction->role != role) continue;
        // The assembler joins neighbouring shared accesses, so those count by their bytes.
        if (plain_shared) shared.copies[labelled.block] += labelled.instruction->bytes;
        constraint.copies[labelled.block] +=
            instruction.op == Op::wmma_mma
                ? labelled.instruction->tensor_units /
                      std::max(tensor_units(instruction), least_tensor_units)
                : 1;
        if (labelled.instruction->is_conditional)
          constraint.excess_weight = predicated_excess_weight;
      }
      if (trust > 0 && !constraint.copies.empty()) found.push_back(std::move(constraint));
    }
    for (auto& [at, bytes] : shared.copies) bytes /= shared_bytes;
    if (!shared.copies.empty()) found.push_back(std::move(shared));
    return found;
  }

  // Integer arithmetic is merged and split freely. The line with the most copies has lost fewest,
  // but an odd one may have gained some, so the widest quarter are passed over.
  std::vector<CountConstraint> rough_constraints(uint32_t block) const {
    std::vector<std::map<uint32_t, double>> candidates;
    CountConstraint present = {{}, 0, presence_weights.shortfall, presence_weights.excess};
    for (uint32_t i = program_.blocks[block].first; i < program_.blocks[block].end; ++i) {
      const Instruction& instruction = program_.code[i];
      std::map<uint16_t, std::map<uint32_t, double>> by_opcode;
      for (const Labelled& labelled : labelled_[i]) {
        // On the newest architectures a loop may hold nothing but uniform instructions.
        const Role role = labelled.instruction->role;
        const bool computes = role != Role::other || labelled.instruction->is_uniform;
        if (!computes || is_local(role) || ends_block(role) ||
            is_one_of(role, Role::async_copy, Role::fence))
          continue;
        ++by_opcode[labelled.instruction->opcode][labelled.block];
        present.copies[labelled.block] = 1;
      }
      const bool expands = is_one_of(instruction.op, Op::div, Op::rem, Op::mov) ||
                           instruction.type().bits == 64 || !instruction.is_computation() ||
                           instruction.op_class() == OpClass::matrix;
      if (expands || by_opcode.empty()) continue;
      candidates.push_back(std::ranges::max_element(by_opcode, {}, [&](const auto& entry) {
                             return sum_of(entry.second);
                           })->second);
    }
    std::ranges::stable_sort(candidates, std::greater(), sum_of);
    if (!candidates.empty())
      return {{candidates[(candidates.size() + 1) / 4], 0, most_copied_weights.shortfall,
               most_copied_weights.excess}};
    // A call cuts one copy into two blocks.
    for (const auto& [at, copies] : std::map(present.copies)) {
      if (listing_.code[listing_.blocks[at].end - 1].role == Role::call)
        present.copies.erase(at + 1);
    }
    return {present};
  }

  // An unrolled loop is a cascade, and its widest copy takes only whole multiples of its width.
  void share_among_copies(const Loop& loop, const CountConstraint& constraint) {
    const double entries = threads_[loop.header] - threads_[loop.latch];
    if (entries <= least_entry_share * threads_[loop.header]) return;
    std::map<double, CountConstraint, std::greater<>> by_width;
    for (const auto& [block, copies] : constraint.copies) {
      if (copies >= 2) by_width[copies].copies[block] = 1;
    }
    double trips = constraint.count / entries;
    const bool all_alike = std::abs(trips - std::round(trips)) < whole_trips_tolerance;
    for (auto& [width, limit] : by_width) {
      // Where threads' trip counts differ, the remainders are taken as evenly spread.
      const double iterations =
          all_alike ? std::floor(trips / width + whole_trips_tolerance)
                    : std::max(std::floor(trips / width) - 0.5, (trips - (width - 1) / 2) / width);
      limit.count = entries * std::max(iterations, 0.0);
      limit.excess_weight = unrolled_excess_weight * width;
      trips -= std::max(iterations, 0.0) * width;
      add(limit);
    }
  }

  const Program& program_;
  const Listing& listing_;
  const std::vector<double>& threads_;
  std::vector<std::vector<Labelled>> labelled_;  // By PTX instruction.
  std::map<std::pair<std::map<uint32_t, double>, double>, CountConstraint> constraints_;
};

}  // namespace

std::vector<CountConstraint> find_count_constraints(
    const Program& program, const Listing& listing, const std::vector<double>& threads,
    const std::map<uint32_t, double>& slow_path_shares) {
  ConstraintFinder finder(program, listing, threads);
  for (const auto& [instruction, share] : slow_path_shares)
    finder.add_slow_path(instruction, share);
  return finder.find();
}

}  // namespace wavecast::internal::trace
