#include "model/trace/run/block_memory.hpp"

#include <algorithm>
#include <cstring>

#include "model/support/math.hpp"
#include "model/trace/compute/fragment.hpp"

namespace wavecast::internal::trace {
namespace {

// From the ISA: the widest access of one lane, and a row of `ldmatrix`.
constexpr uint32_t max_access_bytes = 32;
constexpr uint32_t matrix_row_bytes = 16;
constexpr size_t max_noted_reads = 4096;  // A judgement, which bounds memory.

}  // namespace

BlockMemory::BlockMemory(LaunchState& state, GlobalMemory& global, BlockGroup& group, int64_t block,
                         const RunOptions& options, Profile& profile, Footprint& footprint)
    : state_(state),
      global_(global),
      group_(group),
      rank_(static_cast<uint32_t>(group.memories.size())),
      cluster_rank_(state.shape.cluster_rank_of(block)),
      block_(block),
      purpose_(options.purpose),
      unlocated_(options.wanted_buffers),
      refusals_left_(options.lock_refusals),
      profile_(profile),
      footprint_(footprint),
      recorder_(state.geometry, profile, footprint, state.touch_room),
      locks_(footprint) {
  group.memories.push_back(this);
}

uint32_t BlockMemory::owner_of(const WarpAccess& access, uint64_t address) const {
  const Instruction& instruction = access.step.instruction;
  const bool may_be_remote =
      instruction.has(Modifier::in_cluster) || instruction.space == Space::generic;
  const uint32_t rank = rank_ - cluster_rank_ + rank_at(address);
  return may_be_remote && state_.cluster.count() > 1 && group_.memories.size() > std::max(rank, 1U)
             ? rank
             : rank_;
}

// Leaves the offset in its shared memory.
BlockMemory& BlockMemory::holder_of(uint64_t& address) {
  if (state_.cluster.count() == 1) return *this;
  const uint32_t rank = rank_ - cluster_rank_ + rank_at(address);
  address = low_bits(address, rank_shift);
  return group_.memories.size() > std::max(rank, 1U) ? *group_.memories[rank] : *this;
}

void BlockMemory::skip_write(uint64_t address, uint64_t bytes) {
  if (!state_.flow.skips_writes) return;
  std::vector<uint8_t>& skipped = holder_of(address).skipped_;
  const uint64_t end = divide_up<uint64_t>(address + bytes, sizeof(uint32_t));
  skipped.resize(std::max<uint64_t>(skipped.size(), end));
  std::fill(skipped.data() + address / sizeof(uint32_t), skipped.data() + end, 1);
}

AccessTime BlockMemory::time_of(const WarpAccess& access) const {
  return {{access.clocks.sectors, static_cast<uint16_t>(access.first_thread / warp_lanes),
           access.clocks.visit, grid_barriers_, state_.batches[access.instruction]},
          access.step.instruction.is_store()};
}

// Whether this run only looks for first addresses.
bool BlockMemory::locate(uint64_t address) {
  if (purpose_ != Purpose::locate) return false;
  const auto buffer = static_cast<uint32_t>(buffer_at(address));
  if (std::erase(unlocated_, buffer) > 0) footprint_.streams[{0, buffer}].first_address = address;
  group_.is_cut_short |= unlocated_.empty();
  return true;
}

Lanes BlockMemory::addresses_of(const WarpAccess& access, size_t which) const {
  Lanes addresses = access.step.in(which);
  for (uint64_t& address : addresses)
    address += static_cast<uint64_t>(access.step.instruction.offsets[which]);
  return addresses;
}

template <class Visit>
void BlockMemory::for_each_part(const WarpAccess& access, Space space, const Lanes& addresses,
                                LaneMask mask, uint32_t bytes, const Visit& visit) {
  if (bytes > max_access_bytes || !std::has_single_bit(bytes))
    throw state_.fault(access.instruction, text("accesses {} bytes at once", bytes),
                       "Check that ptxas accepts this PTX.");
  while (mask != 0) {
    Part part = {space, addresses, mask, bytes};
    if (space == Space::generic) {
      part.space = space_at(addresses[static_cast<size_t>(std::countr_zero(mask))]);
      for_each_lane(mask, [&](size_t lane) {
        if (space_at(addresses[lane]) != part.space) part.mask &= ~(1U << lane);
      });
    }
    mask &= ~part.mask;
    if (part.space != Space::global) {
      for (uint64_t& address : part.addresses) address = low_bits(address, window_bits);
    }
    LaneMask remote = 0;
    if (part.space == Space::shared && state_.cluster.count() > 1) {
      const bool may_be_remote = space == Space::generic || access.step.has(Modifier::in_cluster);
      for_each_lane(part.mask, [&](size_t lane) {
        uint64_t& address = part.addresses[lane];
        if (!may_be_remote) address = with_rank(address, cluster_rank_);
        remote |= (rank_at(address) != cluster_rank_ ? 1U : 0U) << lane;
      });
    }
    check(access, part);
    const LaneMask checked = part.mask;
    for (const bool is_remote : {false, true}) {
      part.mask = checked & (is_remote ? remote : ~remote);
      part.is_remote = is_remote;
      if (part.mask != 0) visit(part);
    }
  }
}

bool BlockMemory::holds(const WarpAccess& access, const Part& part, uint64_t address) const {
  switch (part.space) {
    case Space::global: return global_.contains(address, part.bytes);
    case Space::shared: return state_.holds_shared(address, part.bytes);
    case Space::constant: return address + part.bytes <= state_.constants.size();
    case Space::param: return address + part.bytes <= state_.parameters.size();
    default: return address + part.bytes <= access.local_bytes;
  }
}

void BlockMemory::check(const WarpAccess& access, Part& part) const {
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  uint64_t all_bits = 0;
  for_each_lane(part.mask, [&](size_t lane) {
    lowest = std::min(lowest, part.addresses[lane]);
    highest = std::max(highest, part.addresses[lane]);
    all_bits |= part.addresses[lane];
  });
  const bool spans_blocks = part.space == Space::shared && rank_at(lowest) != rank_at(highest);
  if (!spans_blocks && all_bits % part.bytes == 0 && buffer_at(lowest) == buffer_at(highest) &&
      holds(access, part, lowest) && holds(access, part, highest))
    return;
  const bool excused =
      state_.is_recorded ||
      (guessing_ && (state_.flow.address_sources[access.instruction] & from_data) != 0);
  for_each_lane(part.mask, [&](size_t lane) {
    if (part.addresses[lane] % part.bytes == 0 && holds(access, part, part.addresses[lane])) return;
    if (!excused) throw bad_access(access, part, lane);
    part.mask &= ~(1U << lane);
  });
}

Error BlockMemory::bad_access(const WarpAccess& access, const Part& part, size_t lane) const {
  const uint64_t address = part.addresses[lane];
  const std::string who = text("thread {} of block {} {}", access.first_thread + lane, block_,
                               access.step.instruction.is_store() ? "writes" : "reads");
  const auto fault = [&](std::string_view what, std::string_view remedy) {
    return state_.fault(access.instruction, text("{} {}", who, what), remedy);
  };
  if (holds(access, part, address))
    return fault(text("{} bytes at an address that is no multiple of {}", part.bytes, part.bytes),
                 "Check the index, and the buffer's type and offset.");
  if (part.space == Space::shared)
    return fault(text("byte {} of shared memory, and the block has {}", sign_extended(address, 32),
                      state_.shared_bytes()),
                 "Check 'dynamic_shared' and the block's size.");
  if (part.space != Space::global)
    return fault(
        text("outside its {} memory", part.space == Space::constant ? "constant" : "local"),
        "Check the index, and the data that it comes from.");
  if (buffer_at(address) >= state_.buffers.size())
    return fault(
        text("at {:#x}, which is in no buffer", address),
        (state_.flow.address_sources[access.instruction] & from_data) != 0
            ? "If that pointer is loaded from a buffer, say what the buffer's pointers point to: "
              "{ count = 64, points_to = { type = \"f32\", count = \"n\" } }. If it is an "
              "argument, give it a count."
            : "Pass a buffer for that pointer: give its argument a count.");
  const BufferRecipe& buffer = state_.buffers[buffer_at(address)];
  const auto offset = static_cast<int64_t>(address - buffer_address(buffer_at(address)));
  const auto size = static_cast<int64_t>(buffer.record_bytes);
  return fault(
      text("element {} of {}, which has {}",
           (offset < 0 ? offset - size + 1 : offset + part.bytes - 1) / size, buffer.name,
           buffer.count),
      "Check that buffer's count against the grid, and the fill of any buffer that holds indexes.");
}

void BlockMemory::record(const WarpAccess& access, const Part& part) {
  const Instruction& instruction = access.step.instruction;
  const uint64_t address = part.addresses[static_cast<size_t>(std::countr_zero(part.mask))];
  if (part.space == Space::global && (state_.is_grid_barrier(address) || locate(address))) return;
  const bool writes = instruction.is_store() || instruction.op == Op::cp_async;
  if (part.space == Space::shared && writes && !access.moves_data && state_.flow.skips_writes)
    for_each_lane(part.mask, [&](size_t lane) { skip_write(part.addresses[lane], part.bytes); });
  if (purpose_ != Purpose::record) {
    if (purpose_ != Purpose::survey || part.space != Space::global) return;
    uint64_t& lowest =
        footprint_.streams[{access.instruction, static_cast<uint32_t>(buffer_at(address))}].lowest;
    lowest = std::min(lowest, address);
    return;
  }
  Request request = {access.instruction, part.addresses, part.mask, part.bytes, access.weight};
  request.is_atomic = instruction.is_atomic();
  // The assembler sums a warp's integers first where it can see that they go to one address, and
  // shared memory has an instruction that counts lanes.
  const bool counts_lanes = part.space == Space::shared && !instruction.input(1).is_register();
  const bool one_address =
      (state_.flow.address_sources[access.instruction] & (from_thread | from_data)) == 0;
  const bool summed = !instruction.type().is_float() && !instruction.has(Modifier::cas) &&
                      (one_address || counts_lanes);
  if (instruction.is_atomic() && !summed) request.collisions = Request::Collisions::queue;
  request.works_on_half_sectors =
      instruction.has(Modifier::cas) || instruction.type().kind == Type::Kind::f64;
  const size_t warp = access.first_thread / warp_lanes;
  effort_ += effort_of::recording;
  if (part.space == Space::global) {
    const auto sectors = static_cast<double>(recorder_.record_global(request, time_of(access)));
    access.clocks.sectors += sectors;
    effort_ += effort_of::global_recording + sectors;
    locks_.note_access(access.first_thread, instruction, part.addresses, part.mask, access.clocks);
  } else if (part.is_remote) {
    recorder_.record_remote(request);
  } else if (part.space == Space::shared && instruction.is_retried_in_shared()) {
    request.collisions = Request::Collisions::merge;
    recorder_.record_retried(request, warp);
  } else if (part.space == Space::shared) {
    request.by_rows = !instruction.is_plain_access();
    request.bytes = std::max<uint32_t>(request.bytes, state_.sass_bytes[access.instruction]);
    recorder_.record_shared(request);
  } else if (part.space == Space::constant) {
    recorder_.record_constant(request);
    if (instruction.input(0).is_register()) recorder_.record_constant_misses(request, warp);
  } else if (part.space == Space::local) {
    recorder_.record_local(request);
  }
}

void BlockMemory::read(const WarpAccess& access, Space space, size_t lane, uint64_t address,
                       std::span<std::byte> to) {
  effort_ += space == Space::global ? effort_of::global_read : effort_of::on_chip_access;
  if (space == Space::global) return global_.read(address, to);
  const BlockMemory& holder = space == Space::shared ? holder_of(address) : *this;
  if (space == Space::shared && address / sizeof(uint32_t) < holder.skipped_.size() &&
      holder.skipped_[address / sizeof(uint32_t)] != 0)
    throw TileNeeded();
  const std::vector<std::byte>& from = space == Space::shared     ? holder.shared_
                                       : space == Space::constant ? state_.constants
                                       : space == Space::param    ? state_.parameters
                                                                  : access.local[lane];
  if (address + to.size() <= from.size()) {
    std::memcpy(to.data(), &from[address], to.size());
  } else {
    std::ranges::fill(to, std::byte{0});
  }
}

void BlockMemory::write(const WarpAccess& access, Space space, size_t lane, uint64_t address,
                        std::span<const std::byte> from) {
  effort_ += space == Space::global ? effort_of::global_write : effort_of::on_chip_access;
  if (space == Space::global) {
    group_.memory_version += global_.write(address, from) ? 1 : 0;
    return;
  }
  if (space == Space::constant || space == Space::param) return;
  BlockMemory& holder = space == Space::shared ? holder_of(address) : *this;
  for (uint64_t word = address / sizeof(uint32_t);
       space == Space::shared && word < holder.skipped_.size() &&
       word * sizeof(uint32_t) < address + from.size();
       ++word)
    holder.skipped_[word] = 0;
  std::vector<std::byte>& to = space == Space::shared ? holder.shared_ : access.local[lane];
  if (to.size() < address + from.size())
    to.resize(round_up<uint64_t>(address + from.size(), max_access_bytes));
  group_.memory_version += std::memcmp(&to[address], from.data(), from.size()) != 0 ? 1 : 0;
  std::memcpy(&to[address], from.data(), from.size());
}

uint64_t BlockMemory::read_value(const WarpAccess& access, Space space, size_t lane,
                                 uint64_t address, uint32_t bytes) {
  uint64_t value = 0;
  read(access, space, lane, address, std::as_writable_bytes(std::span(&value, 1)).first(bytes));
  return value;
}

void BlockMemory::write_value(const WarpAccess& access, Space space, size_t lane, uint64_t address,
                              uint32_t bytes, uint64_t value) {
  write(access, space, lane, address, std::as_bytes(std::span(&value, 1)).first(bytes));
}

void BlockMemory::load_or_store(const WarpAccess& access, const Part& part) {
  const Instruction& instruction = access.step.instruction;
  const Step step = {instruction, access.step.registers, part.mask};
  const uint32_t bytes = instruction.type().bytes();
  const uint64_t address = part.addresses[static_cast<size_t>(std::countr_zero(part.mask))];
  const bool is_variable =
      part.space == Space::constant ||
      (part.space == Space::global && buffer_at(address) < state_.program.global_variables);
  if (is_variable && instruction.op == Op::ld && state_.sliced_reads.size() < max_noted_reads)
    state_.sliced_reads.try_emplace(address, access.instruction);
  for (size_t i = 0; i < instruction.vector; ++i) {
    if (instruction.op != Op::ld) {
      for_each_lane(part.mask, [&](size_t lane) {
        write_value(access, part.space, lane, part.addresses[lane] + i * bytes, bytes,
                    step.in(1 + i)[lane]);
      });
      continue;
    }
    // Lanes that ask for one address are served once.
    const bool is_private = part.space == Space::local || part.space == Space::frame;
    uint64_t last_address = UINT64_MAX;
    uint64_t value = 0;
    step.write(i, step.gather([&](size_t lane) {
      if (is_private || part.addresses[lane] != last_address)
        value =
            extended(read_value(access, part.space, lane, part.addresses[lane] + i * bytes, bytes),
                     instruction.type());
      last_address = part.addresses[lane];
      return value;
    }));
  }
}

void BlockMemory::copy(const WarpAccess& access) {
  const Step& step = access.step;
  const Instruction& instruction = step.instruction;
  const auto bytes = static_cast<uint32_t>(step.in(2)[0]);
  const Operand limit = instruction.input(3);
  const bool has_limit = instruction.inputs.size() > (step.has(Modifier::cache_hint) ? 4U : 3U);
  const bool limit_is_flag = is_predicate(state_.program, instruction, limit);
  const LaneMask ignored = limit_is_flag ? step.registers.lanes_where(limit) : 0;
  LaneMask reading = 0;
  const Lanes read_bytes = step.gather([&](size_t lane) {
    const uint64_t count = (ignored >> lane & 1) != 0 ? 0
                           : has_limit && !limit_is_flag
                               ? std::min<uint64_t>(low_bits(step.in(3)[lane], 32), bytes)
                               : bytes;
    reading |= (count > 0 ? 1U : 0U) << lane;
    return count;
  });
  const bool moves = access.moves_data;
  std::array<std::array<std::byte, max_access_bytes>, warp_lanes> data{};
  // Checked by its first byte, since a lane at a buffer's end reads only part.
  for_each_part(access, Space::global, addresses_of(access, 1), reading, 1, [&](Part& part) {
    part.bytes = std::clamp(std::bit_floor(bytes), 1U, max_access_bytes);
    record(access, part);
    for_each_lane(moves ? part.mask : 0, [&](size_t lane) {
      if (part.addresses[lane] % part.bytes != 0) throw bad_access(access, part, lane);
      read(access, Space::global, lane, part.addresses[lane],
           std::span(data[lane]).first(std::min<uint64_t>(read_bytes[lane], part.bytes)));
    });
  });
  for_each_part(access, Space::shared, addresses_of(access, 0), step.mask, bytes,
                [&](const Part& part) {
                  record(access, part);
                  for_each_lane(moves ? part.mask : 0, [&](size_t lane) {
                    write(access, Space::shared, lane, part.addresses[lane],
                          std::span(data[lane]).first(bytes));
                  });
                });
}

// Eight lanes give the rows of each matrix, and every lane holds two neighbouring elements of it.
void BlockMemory::move_matrices(const WarpAccess& access, const Part& part) {
  const Step& step = access.step;
  for (size_t matrix = 0; matrix < std::min<size_t>(step.instruction.vector, 4); ++matrix) {
    const Lanes values = step.gather([&](size_t lane) {
      uint64_t pair = 0;
      for (size_t half = 0; half < 2; ++half) {
        size_t row = lane / lanes_per_line;
        size_t column = lane % lanes_per_line * 2 + half;
        if (step.has(Modifier::trans)) std::swap(row, column);
        if ((part.mask >> (tile_lines * matrix + row) & 1) == 0) continue;
        const uint64_t address = part.addresses[tile_lines * matrix + row] + 2 * column;
        if (step.instruction.is_store())
          write_value(access, part.space, lane, address, 2, step.in(1 + matrix)[lane] >> 16 * half);
        pair |= read_value(access, part.space, lane, address, 2) << 16 * half;
      }
      return pair;
    });
    step.write(matrix, values);
  }
}

void BlockMemory::move_fragment(const WarpAccess& access) {
  const Step& step = access.step;
  const Instruction& instruction = step.instruction;
  const Fragment fragment = moved_fragment(instruction);
  if (!fragment.is_regular() || fragment.type.bits < 8) {
    state_.add_caveat(Caveat::Kind::steered_blindly, access.instruction, instruction.name);
    throw TraceStopped();
  }
  const bool by_columns = instruction.column_major[0];
  const size_t registers =
      instruction.is_store() ? instruction.groups[1] : instruction.results.size();
  const size_t stride_input = instruction.is_store() ? 1 + registers : 1;
  const uint64_t stride = stride_input < instruction.inputs.size()
                              ? low_bits(step.in(stride_input)[0], 32)
                          : by_columns ? fragment.rows
                                       : fragment.columns;
  const uint32_t bytes = fragment.type.bytes();
  const uint64_t base = addresses_of(access, 0)[0];
  const auto addresses_at = [&](const auto& place_of) {
    return step.gather([&](size_t lane) {
      const Fragment::Place at = place_of(lane);
      return base +
             bytes * (by_columns ? at.column * stride + at.row : at.row * stride + at.column);
    });
  };

  // The hardware reads eight lines of memory at a time, and transposes in registers if it must.
  const size_t line_elements = by_columns ? fragment.rows : fragment.columns;
  const size_t run = std::max<size_t>(
      std::min(
          fragment.role == Fragment::Role::accumulator && !by_columns ? 2 : fragment.per_register(),
          line_elements / lanes_per_line),
      1);
  const size_t tiles_along = std::max<size_t>(line_elements / (lanes_per_line * run), 1);
  for (size_t tile = 0; tile < fragment.per_lane() / run; ++tile) {
    const Lanes addresses = addresses_at([&](size_t lane) {
      const size_t line = tile / tiles_along * tile_lines + lane / lanes_per_line;
      const size_t along = (tile % tiles_along * lanes_per_line + lane % lanes_per_line) * run;
      return by_columns ? Fragment::Place{along, line} : Fragment::Place{line, along};
    });
    for_each_part(access, instruction.space, addresses, step.mask,
                  static_cast<uint32_t>(run) * bytes,
                  [&](const Part& part) { record(access, part); });
  }
  for (size_t index = 0; index < registers && access.moves_data; ++index) {
    Lanes packed{};
    for (size_t i = 0; i < fragment.per_register(); ++i) {
      const Lanes addresses = addresses_at(
          [&](size_t lane) { return fragment.place(lane, index * fragment.per_register() + i); });
      for_each_part(access, instruction.space, addresses, step.mask, bytes, [&](const Part& part) {
        for_each_lane(part.mask, [&](size_t lane) {
          if (instruction.is_store())
            write_value(access, part.space, lane, part.addresses[lane], bytes,
                        step.in(1 + index)[lane] >> 8 * bytes * i);
          packed[lane] |= read_value(access, part.space, lane, part.addresses[lane], bytes)
                          << 8 * bytes * i;
        });
      });
    }
    step.write(index, packed);
  }
}

double BlockMemory::execute(const WarpAccess& access) {
  const Instruction& instruction = access.step.instruction;
  const Op op = instruction.op;
  effort_ = effort_of::memory_instruction;
  if (op == Op::cp_async) {
    copy(access);
  } else if (op == Op::map_replace || op == Op::map_publish) {
    change_tensor_map(access, static_cast<size_t>(std::countr_zero(access.step.mask)));
  } else if (instruction.is_texture_access()) {
    access_texture(access);
  } else if (op == Op::wmma_load || op == Op::wmma_store) {
    move_fragment(access);
  } else {
    const bool by_rows = op == Op::ldmatrix || op == Op::stmatrix;
    const auto mask =
        static_cast<LaneMask>(low_bits(access.step.mask, by_rows ? 8U * instruction.vector : 32));
    const uint32_t bytes =
        by_rows ? matrix_row_bytes : instruction.type().bytes() * instruction.vector;
    for_each_part(
        access, instruction.space, addresses_of(access, 0), mask, bytes, [&](const Part& part) {
          record(access, part);
          if (!access.moves_data) return;
          if (by_rows) return move_matrices(access, part);
          const bool combines = instruction.is_atomic() || instruction.name.starts_with("red.");
          combines ? atomic(access, part) : load_or_store(access, part);
          note_polling(access, part);
        });
  }
  return effort_;
}

}  // namespace wavecast::internal::trace
