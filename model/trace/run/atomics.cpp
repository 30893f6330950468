// A block's atomics, and its waits on what other blocks write.
#include <algorithm>
#include <bit>
#include <cmath>

#include "model/trace/compute/float_format.hpp"
#include "model/trace/run/block_memory.hpp"

namespace wavecast::internal::trace {

uint64_t atomic_result(const Instruction& instruction, uint64_t old, uint64_t operand,
                       uint64_t replacement) {
  const Type type = instruction.type();
  const auto has = [&](Modifier modifier) { return instruction.has(modifier); };
  if (type.is_float()) {
    uint64_t packed = 0;
    for (unsigned shift = 0; shift < type.bits * type.elements; shift += type.bits) {
      const double a = decode_float(old >> shift, type);
      const double b = decode_float(operand >> shift, type);
      packed |= encode_float(has(Modifier::add)   ? a + b
                             : has(Modifier::min) ? std::fmin(a, b)
                                                  : std::fmax(a, b),
                             type)
                << shift;
    }
    return packed;
  }
  old = extended(old, type);
  operand = extended(operand, type);
  const bool lower =
      type.is_signed() ? static_cast<int64_t>(operand) < static_cast<int64_t>(old) : operand < old;
  if (has(Modifier::add)) return old + operand;
  if (has(Modifier::inc)) return old >= operand ? 0 : old + 1;
  if (has(Modifier::dec)) return old == 0 || lower ? operand : old - 1;
  if (has(Modifier::min) || has(Modifier::max)) return lower == has(Modifier::min) ? operand : old;
  if (has(Modifier::cas)) return old == operand ? replacement : old;
  if (has(Modifier::bit_and)) return old & operand;
  if (has(Modifier::bit_or)) return old | operand;
  return has(Modifier::bit_xor) ? old ^ operand : operand;
}

// Keeps what `release_pollers` needs.
void BlockMemory::note_polling(const WarpAccess& access, const Part& part) {
  const Instruction& instruction = access.step.instruction;
  if (part.space != Space::global || state_.exact) return;
  const auto lane = static_cast<size_t>(std::countr_zero(part.mask));
  const uint64_t address = part.addresses[lane];
  const uint64_t operand = low_bits(access.step.in(1)[lane], instruction.type().bits);
  const bool adds = instruction.is_atomic() && instruction.has(Modifier::add);
  if (adds && operand != 0) {
    added_[address] += operand * static_cast<uint64_t>(std::popcount(part.mask));
  } else if (instruction.op == Op::st || instruction.has(Modifier::exch)) {
    // One allocation may hold both the flags and the data, and then only the flags are marked.
    const bool is_marked = instruction.is_synchronizing() || instruction.has(Modifier::release);
    if (is_marked) flag_buffers_[buffer_at(address)] = std::popcount(part.mask);
    if (!is_marked && flag_buffers_.contains(buffer_at(address))) return;
    std::vector<std::byte>& value = published_[buffer_at(address)];
    value.resize(part.bytes);
    global_.read(address, value);
  } else if (instruction.is_synchronizing() && (instruction.op == Op::ld || adds)) {
    poll_ = {access.instruction, access.weight};
    polled_.clear();
    for_each_lane(part.mask, [&](size_t one) { polled_.push_back(part.addresses[one]); });
    polled_by_warp_[access.first_thread] = polled_;
    lay_out_look_back(access.first_thread);
  }
}

void BlockMemory::pass_grid_barrier(uint32_t instruction, double weight) {
  ++grid_barriers_;
  profile_.grid_barriers[instruction] += weight;
}

// The blocks of a wave start together. Each walks back over the others' own parts until it
// meets a finished one, and after t steps t * t / 2 strides of them have finished.
int64_t BlockMemory::look_back_steps(size_t polled_words, size_t buffer) const {
  const auto flags = flag_buffers_.find(buffer);
  if (flags == flag_buffers_.end()) return 1;
  const double blocks_per_step = std::max(static_cast<double>(polled_words) / flags->second, 1.0);
  const int64_t place = block_ % std::max<int64_t>(state_.chip.resident_blocks, 1);
  return std::max<int64_t>(
      std::llround(std::floor(std::sqrt(2 * static_cast<double>(place) / blocks_per_step))), 1);
}

void BlockMemory::publish(uint64_t address, std::span<const std::byte> value) {
  if (address % value.size() == 0 && global_.contains(address, value.size()))
    group_.memory_version += global_.write(address, value) ? 1 : 0;
}

// A warp's second step shows the stride of its walk, and then the rest of it is laid out.
void BlockMemory::lay_out_look_back(size_t first_thread) {
  const auto first = first_polled_.find(first_thread);
  if (first == first_polled_.end() || first->second == polled_.front()) return;
  const size_t buffer = buffer_at(first->second);
  const uint64_t stride = polled_.front() - first->second;
  first_polled_.erase(first);
  if (buffer_at(polled_.front()) != buffer) return;
  const int64_t steps = look_back_steps(polled_.size(), buffer);
  for (int64_t step = 2; step <= steps; ++step) {
    for (const uint64_t address : polled_)
      publish(address + stride * static_cast<uint64_t>(step - 2),
              (step < steps ? published_ : *state_.published).at(buffer));
  }
}

bool BlockMemory::release_pollers() {
  if (polled_.empty()) return false;
  const std::vector<uint64_t> addresses = std::exchange(polled_, {});
  const uint64_t version = group_.memory_version;
  const int64_t blocks = state_.launch.grid.count();
  const size_t buffer = buffer_at(addresses.front());
  if (const auto added = added_.extract(addresses.front())) {
    // A counter that every block adds to before it waits is a grid barrier.
    if (blocks > state_.chip.resident_blocks) return false;
    uint64_t count = 0;
    const auto bytes = std::as_writable_bytes(std::span(&count, 1))
                           .first(state_.program.code[poll_.instruction].type().bytes());
    global_.read(added.key(), bytes);
    count += added.mapped() * static_cast<uint64_t>(blocks - 1);
    publish(added.key(), bytes);
    pass_grid_barrier(poll_.instruction, poll_.weight);
    state_.add_caveat(Caveat::Kind::assumed_arrivals, poll_.instruction);
  } else if (published_.contains(buffer) && state_.published &&
             state_.published->contains(buffer)) {
    // It told later blocks its own part first, so it waits for no chain of all the earlier ones.
    // All the waiting warps go on at once, or the later ones would count the others' tries too.
    for (const auto& [thread, polled] : std::exchange(polled_by_warp_, {})) {
      if (buffer_at(polled.front()) != buffer) continue;
      const bool walks_on = look_back_steps(polled.size(), buffer) > 1 &&
                            first_polled_.emplace(thread, polled.front()).second;
      for (const uint64_t address : polled)
        publish(address, (walks_on ? published_ : *state_.published).at(buffer));
    }
    state_.add_caveat(Caveat::Kind::assumed_predecessors, poll_.instruction);
  }
  return group_.memory_version != version;
}

// As if that many other blocks had each done to the counter what this warp does.
void BlockMemory::let_others_count(const WarpAccess& access, const Part& part, int64_t blocks) {
  const Step& step = access.step;
  const auto first = static_cast<size_t>(std::countr_zero(part.mask));
  uint64_t amount = 0;
  for_each_lane(part.mask, [&](size_t lane) {
    amount += step.has(Modifier::add) ? step.in(1)[lane] : step.has(Modifier::inc) ? 1 : UINT64_MAX;
  });
  const uint64_t address = part.addresses[first];
  uint64_t value = read_value(access, part.space, first, address, part.bytes) +
                   amount * static_cast<uint64_t>(blocks);
  if (step.has(Modifier::inc)) value %= low_bits(step.in(1)[first], 32) + 1;
  write_value(access, part.space, first, address, part.bytes, value);
}

// One lane's try at a lock, or at a compare-and-swap that it repeats until it works.
uint64_t BlockMemory::swap(const WarpAccess& access, const Part& part, size_t lane) {
  const Step& step = access.step;
  const bool is_lock = state_.spins[access.instruction] == Spin::lock;
  const uint64_t address = part.addresses[lane];
  const uint64_t old = read_value(access, part.space, lane, address, part.bytes);
  const uint64_t next = low_bits(
      atomic_result(step.instruction, old, step.in(1)[lane], step.in(2)[lane]), 8 * part.bytes);
  if (next == old) return old;
  if (is_lock && refusals_left_ > 0) {
    --refusals_left_;
    ++group_.memory_version;
    return next;
  }
  write_value(access, part.space, lane, address, part.bytes, next);
  if (purpose_ == Purpose::record)
    locks_.note_acquisition(
        {access.instruction, access.first_thread + lane, address, access.weight}, is_lock,
        access.clocks);
  return old;
}

void BlockMemory::atomic(const WarpAccess& access, const Part& part) {
  const Instruction& instruction = access.step.instruction;
  const Step step = {instruction, access.step.registers, part.mask};
  const int64_t blocks = state_.launch.grid.count();
  if (const uint64_t address = part.addresses[static_cast<size_t>(std::countr_zero(part.mask))];
      part.space == Space::global && state_.is_grid_barrier(address) && !state_.exact) {
    // All the blocks together flip the counter's top bit.
    const uint64_t old = read_value(access, part.space, 0, address, sizeof(uint32_t));
    write_value(access, part.space, 0, address, sizeof(uint32_t), old ^ uint64_t{1} << 31);
    pass_grid_barrier(access.instruction, access.weight);
    return step.write(0, step.gather([&](size_t) { return old; }));
  }
  const uint8_t result_uses = state_.flow.result_uses(state_.program, access.instruction);
  if (state_.spins[access.instruction] != Spin::no && part.space == Space::global &&
      (result_uses & for_control) != 0 && instruction.vector == 1)
    return step.write(0, step.gather([&](size_t lane) { return swap(access, part, lane); }));
  const bool is_counter =
      !state_.exact && blocks > 1 && part.space == Space::global && result_uses != 0 &&
      state_.flow.address_sources[access.instruction] == 0 && !instruction.type().is_float() &&
      instruction.vector == 1 &&
      (step.has(Modifier::add) || step.has(Modifier::inc) || step.has(Modifier::dec));
  if (is_counter) {
    guessing_ = true;
    if ((result_uses & for_control) != 0) ticket_ = access.instruction;
    let_others_count(access, part, block_);
  }
  const uint32_t bytes = instruction.type().bytes();
  for (size_t i = 0; i < instruction.vector; ++i) {
    step.write(i, step.gather([&](size_t lane) {
      const uint64_t address = part.addresses[lane] + i * bytes;
      const uint64_t old = read_value(access, part.space, lane, address, bytes);
      write_value(access, part.space, lane, address, bytes,
                  atomic_result(instruction, old, step.in(1 + i)[lane], step.in(2)[lane]));
      return old;
    }));
  }
  if (is_counter) let_others_count(access, part, blocks - 1 - block_);
}

}  // namespace wavecast::internal::trace
