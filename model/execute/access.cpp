// Loads, stores, copies and atomics. Like a GPU, they tolerate an access that strays from its
// buffer but stays within the memory.
#include "model/execute/vectors.hpp"
#include "model/trace/run/block_memory.hpp"

namespace wavecast::internal::execution {
namespace {

constexpr size_t line_bytes = 64;  // Of the CPU's caches.

using Pointers = Row<uintptr_t>;

std::byte* pointer_at(uintptr_t bits) { return std::bit_cast<std::byte*>(bits); }

struct Reach {
  const Place& address;
  uint64_t offset;
  Space space;
  uint64_t bytes;  // Of one lane.
};

Reach reach_of(const Operation& operation) {
  const Instruction& instruction = *operation.instruction;
  return {operation.first_inputs[0], static_cast<uint64_t>(instruction.offsets[0]),
          instruction.space, operation.immediate};
}

// The memory that an address lies in. Adding `shift` to an address gives its offset there, in which
// `illegal_bits` show that it is outside or misaligned.
template <class Address>
struct Aperture {
  Space space;
  const Window& window;
  Address shift;
  Address illegal_bits;
};

template <class Address>
Aperture<Address> aperture_at(Address address, const Reach& reach, const BlockState& state) {
  const bool is_generic = reach.space == Space::generic;
  const Space space = is_generic ? space_at(address + reach.offset) : reach.space;
  const Window& window = state.window(space);
  return {space, window,
          static_cast<Address>(reach.offset - window.start - (is_generic ? window_of(space) : 0)),
          static_cast<Address>(~(window.bytes - 1) | (reach.bytes - 1))};
}

[[gnu::noinline]] void locate_each(const Operation& operation, const Reach& reach, const Tile& tile,
                                   uint32_t warp, Pointers& pointers) {
  for_each_lane(tile.masks[warp], [&](size_t lane) {
    const uint64_t address = tile.read(reach.address, warp, lane) + reach.offset;
    const std::byte* found =
        tile.state.find(reach.space, address, reach.bytes, tile.thread(warp, lane));
    if (found == nullptr || address % reach.bytes != 0)
      throw tile.state.fault(*operation.instruction,
                             text("accesses {} bytes at {:#x}, which is {}", reach.bytes, address,
                                  found == nullptr ? "outside the GPU's memory" : "misaligned"));
    pointers[lane] = std::bit_cast<uintptr_t>(found);
  });
}

// Gives true if all the lanes are active, and each one's bytes follow the last one's.
template <class Address>
bool locate_as(const Operation& operation, const Reach& reach, const Tile& tile, uint32_t warp,
               Pointers& pointers) {
  const Row<Address>& addresses = Row<Address>::at(tile.at(reach.address, warp));
  const LaneMask mask = tile.masks[warp];
  const Address first = addresses[static_cast<size_t>(std::countr_zero(mask))];
  const auto [space, window, shift, illegal_bits] = aperture_at(first, reach, tile.state);
  const auto base = std::bit_cast<uintptr_t>(window.data);
  Address gaps = mask != all_lanes || window.thread_pitch != 0 ? 1 : 0;
  Address expected = first;
  for (size_t lane = 0; lane < warp_lanes; ++lane, expected += static_cast<Address>(reach.bytes))
    gaps |= addresses[lane] ^ expected;
  if (gaps == 0 && (((first + shift) | (addresses[warp_lanes - 1] + shift)) & illegal_bits) == 0) {
    pointers[0] = base + static_cast<Address>(first + shift);
    return true;
  }
  Address all_bits = 0;
  for (size_t lane = 0; lane < warp_lanes; ++lane) {
    // Idle lanes follow the first active one, so that a load need not skip them.
    const Address own = addresses[lane];
    const Address offset = ((mask & lane_bits[lane]) != 0 ? own : first) + shift;
    all_bits |= offset;
    pointers[lane] = base + offset;
  }
  for (size_t lane = 0; lane < warp_lanes && window.thread_pitch != 0; ++lane)
    pointers[lane] += tile.thread(warp, lane) * window.thread_pitch;
  if ((all_bits & illegal_bits) == 0 && window.bytes != 0) return false;
  locate_each(operation, reach, tile, warp, pointers);
  const uintptr_t safe = pointers[static_cast<size_t>(std::countr_zero(mask))];
  for_each_lane(~mask, [&](size_t lane) { pointers[lane] = safe; });
  return false;
}

void locate(const Operation& operation, const Reach& reach, const Tile& tile, uint32_t warp,
            Pointers& pointers, bool& is_dense) {
  is_dense = reach.address.lane_bytes == sizeof(uint64_t)
                 ? locate_as<uint64_t>(operation, reach, tile, warp, pointers)
                 : locate_as<uint32_t>(operation, reach, tile, warp, pointers);
}

// Calls `visit` with each warp that has an active lane, and where its lanes' bytes are. If they are
// dense, only the first lane's pointer is set.
template <class Visit>
void for_each_warp(const Operation& operation, const Tile& tile, const Visit& visit) {
  const auto locate_quickly = Versions<locate>::best();
  const Reach reach = reach_of(operation);
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    if (tile.masks[warp] == 0) continue;
    Pointers pointers;
    bool is_dense = false;
    locate_quickly(operation, reach, tile, warp, pointers, is_dense);
    visit(warp, pointers, is_dense);
  }
}

std::byte* lane_pointer(const Pointers& pointers, bool is_dense, size_t lane, uint64_t bytes) {
  return pointer_at(is_dense ? pointers[0] + lane * bytes : pointers[lane]);
}

template <class Element>
Element element_at(const std::byte* bytes) {
  Element value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// The usual case, checked for a whole tile at once: one element for each lane, all in one window.
// `dense` moves a warp's consecutive elements, and `single` one lane's. False if it is not that
// case.
template <class Address, size_t Bytes, class Dense, class Single>
bool move_tile_as(const Operation& operation, const Tile& tile, const Dense& dense,
                  const Single& single) {
  const Reach reach = reach_of(operation);
  const std::byte* const rows = tile.at(reach.address);
  const size_t stride = reach.address.warp_stride;
  const uint32_t warps = tile.warps;
  const auto row = [&](uint32_t warp) -> const Row<Address>& {
    return *reinterpret_cast<const Row<Address>*>(rows + warp * stride);
  };
  const Aperture<Address> aperture = aperture_at(row(0)[0], reach, tile.state);
  if (aperture.window.thread_pitch != 0 || aperture.window.bytes == 0) return false;
  const Address shift = aperture.shift;
  std::byte* const base = aperture.window.data;
  // Idle lanes' addresses are usually worked out too, and then lie in line with the others.
  if (row(0)[1] - row(0)[0] == Bytes) {
    Row<Address> gaps{};
    Address ends = 0;
    for (uint32_t warp = 0; warp < warps; ++warp) {
      const Address first = row(warp)[0];
      ends |= static_cast<Address>(first + shift) |
              static_cast<Address>(row(warp)[warp_lanes - 1] + shift);
      for (size_t lane = 0; lane < warp_lanes; ++lane)
        gaps[lane] |= (row(warp)[lane] - first) ^ static_cast<Address>(lane * Bytes);
    }
    if (((ends & aperture.illegal_bits) | any_bits(gaps)) == 0) {
      for (uint32_t warp = 0; warp < warps; ++warp) {
        std::byte* const first = base + static_cast<Address>(row(warp)[0] + shift);
        // A later block or round is likely to go on from here.
        for (size_t line = 0; line < warp_lanes * Bytes && aperture.space == Space::global;
             line += line_bytes)
          __builtin_prefetch(first + 2 * warp_lanes * Bytes + line);
        dense(warp, first);
      }
      return true;
    }
  }
  Row<Address> offsets{};
  for (uint32_t warp = 0; warp < warps; ++warp) {
    const Address mask = tile.masks[warp];
    for (size_t lane = 0; lane < warp_lanes; ++lane)
      offsets[lane] |= (row(warp)[lane] + shift) & (0 - (mask >> static_cast<Address>(lane) & 1));
  }
  if ((any_bits(offsets) & aperture.illegal_bits) != 0) return false;
  for (uint32_t warp = 0; warp < warps; ++warp) {
    const Row<Address>& addresses = row(warp);
    const auto move = single(warp);
    const auto visit = [&](size_t lane) {
      move(lane, base + static_cast<Address>(addresses[lane] + shift));
    };
    if (tile.masks[warp] != all_lanes) {
      for_each_lane(tile.masks[warp], visit);
      continue;
    }
#pragma GCC unroll 8
    for (size_t lane = 0; lane < warp_lanes; ++lane) visit(lane);
  }
  return true;
}

template <size_t Bytes, class Dense, class Single>
bool move_tile(const Operation& operation, const Tile& tile, const Dense& dense,
               const Single& single) {
  if (operation.immediate != Bytes) return false;
  return operation.first_inputs[0].lane_bytes == sizeof(uint64_t)
             ? move_tile_as<uint64_t, Bytes>(operation, tile, dense, single)
             : move_tile_as<uint32_t, Bytes>(operation, tile, dense, single);
}

template <class Element, class Register>
bool load_tile(const Operation& operation, const Tile& tile) {
  std::byte* const rows = tile.at(operation.result);
  const size_t stride = operation.result.warp_stride;
  const auto single = [=](uint32_t warp) {
    return [to = rows + warp * stride](size_t lane, const std::byte* from) {
      Row<Register>::at(to)[lane] = static_cast<Register>(element_at<Element>(from));
    };
  };
  const auto dense = [&](uint32_t warp, const std::byte* from) {
    const auto load = [own = single(warp), from](size_t lane) {
      own(lane, from + lane * sizeof(Element));
    };
    if (operation.keeps_idle_lanes && tile.masks[warp] != all_lanes)
      return for_each_lane(tile.masks[warp], load);
    WAVECAST_INDEPENDENT_ROUNDS
    for (size_t lane = 0; lane < warp_lanes; ++lane) load(lane);
  };
  return move_tile<sizeof(Element)>(operation, tile, dense, single);
}

template <class Element, class Register>
bool store_tile(const Operation& operation, const Tile& tile) {
  std::byte* const rows = tile.at(operation.first_inputs[1]);
  const size_t stride = operation.first_inputs[1].warp_stride;
  const auto single = [=](uint32_t warp) {
    return [from = rows + warp * stride](size_t lane, std::byte* to) {
      const auto value = static_cast<Element>(Row<Register>::at(from)[lane]);
      std::memcpy(to, &value, sizeof value);
    };
  };
  const auto dense = [&](uint32_t warp, std::byte* to) {
    const auto store = [own = single(warp), to](size_t lane) {
      own(lane, to + lane * sizeof(Element));
    };
    if (tile.masks[warp] != all_lanes) return for_each_lane(tile.masks[warp], store);
    WAVECAST_INDEPENDENT_ROUNDS
    for (size_t lane = 0; lane < warp_lanes; ++lane) store(lane);
  };
  return move_tile<sizeof(Element)>(operation, tile, dense, single);
}

template <class Element, class Register>
void load_elements(const Operation& operation, const Tile& tile) {
  if (load_tile<Element, Register>(operation, tile)) return;
  const size_t count = operation.results.size();
  for_each_warp(operation, tile, [&](uint32_t warp, const Pointers& pointers, bool is_dense) {
    const LaneMask mask = tile.masks[warp];
    for (size_t i = 0; i < count; ++i) {
      Row<Register>& to = Row<Register>::at(tile.at(operation.results[i], warp));
      const auto load = [&](size_t lane, bool dense) {
        to[lane] = static_cast<Register>(element_at<Element>(
            lane_pointer(pointers, dense, lane, count * sizeof(Element)) + i * sizeof(Element)));
      };
      if (!is_dense && (mask == all_lanes || !operation.keeps_idle_lanes)) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < warp_lanes; ++lane) load(lane, false);
      } else {
        for_each_lane(mask, [&](size_t lane) { load(lane, is_dense); });
      }
    }
  });
}

template <class Element, class Register>
void store_elements(const Operation& operation, const Tile& tile) {
  if (store_tile<Element, Register>(operation, tile)) return;
  const size_t count = operation.inputs.size() - 1;
  for_each_warp(operation, tile, [&](uint32_t warp, const Pointers& pointers, bool is_dense) {
    for (size_t i = 0; i < count; ++i) {
      const Row<Register>& from = Row<Register>::at(tile.at(operation.inputs[1 + i], warp));
      const auto store = [&](std::byte* to, size_t lane) {
        const auto value = static_cast<Element>(from[lane]);
        std::memcpy(to, &value, sizeof value);
      };
      for_each_lane(tile.masks[warp], [&](size_t lane) {
        store(lane_pointer(pointers, is_dense, lane, count * sizeof(Element)) + i * sizeof(Element),
              lane);
      });
    }
  });
}

// Blocks on other cores may rely on a flag and its value arriving together.
void copy_at_once(std::byte* to, const std::byte* from, uint64_t bytes) {
  if (bytes == 4) return void(std::memcpy(to, from, 4));
  if (bytes == 8) return void(std::memcpy(to, from, 8));
  if (bytes == 16) return void(std::memcpy(to, from, 16));
  std::memcpy(to, from, bytes);
}

// For any types and widths.
void move_lanes(const Operation& operation, const Tile& tile) {
  const Instruction& instruction = *operation.instruction;
  const uint32_t size = instruction.type().bytes();
  const bool stores = instruction.op == Op::st;
  for_each_warp(operation, tile, [&](uint32_t warp, const Pointers& pointers, bool is_dense) {
    for_each_lane(tile.masks[warp], [&](size_t lane) {
      std::byte* memory = lane_pointer(pointers, is_dense, lane, operation.immediate);
      std::array<std::byte, widest_access_bytes + sizeof(uint64_t)> bytes{};
      if (!stores) copy_at_once(bytes.data(), memory, operation.immediate);
      for (size_t i = 0; i < instruction.vector && stores; ++i) {
        const uint64_t value = tile.read(operation.inputs[1 + i], warp, lane);
        std::memcpy(&bytes[i * size], &value, sizeof value);
      }
      for (size_t i = 0; i < operation.results.size(); ++i)
        tile.write(operation.results[i], warp, lane,
                   extended(element_at<uint64_t>(&bytes[i * size]), instruction.type()));
      if (stores) copy_at_once(memory, bytes.data(), operation.immediate);
    });
  });
}

template <class Bits>
void update_atomically(const Operation& operation, const Tile& tile) {
  const Instruction& instruction = *operation.instruction;
  using Real = std::conditional_t<sizeof(Bits) == sizeof(double), double, float>;
  const bool adds = instruction.has(Modifier::add);
  const bool adds_reals = adds &&
                          is_one_of(instruction.type().kind, Type::Kind::f32, Type::Kind::f64) &&
                          instruction.type().elements == 1;
  const bool adds_integers = adds && !instruction.type().is_float();
  const auto next = [&](Bits old, uint64_t operand, uint64_t replacement) -> Bits {
    if constexpr (sizeof(Bits) == sizeof(Real)) {
      if (adds_reals)
        return std::bit_cast<Bits>(std::bit_cast<Real>(old) +
                                   std::bit_cast<Real>(static_cast<Bits>(operand)));
    }
    return static_cast<Bits>(adds_integers ? old + operand
                                           : atomic_result(instruction, old, operand, replacement));
  };
  for_each_warp(operation, tile, [&](uint32_t warp, const Pointers& pointers, bool is_dense) {
    for_each_lane(tile.masks[warp], [&](size_t lane) {
      const uint64_t replacement =
          instruction.has(Modifier::cas) ? tile.read(operation.inputs[2], warp, lane) : 0;
      for (size_t i = 0; i < instruction.vector; ++i) {
        const std::atomic_ref word(reinterpret_cast<Bits*>(
            lane_pointer(pointers, is_dense, lane, operation.immediate))[i]);
        const uint64_t operand = tile.read(operation.inputs[1 + i], warp, lane);
        Bits old = word.load(std::memory_order_relaxed);
        // No other core can reach a block's shared memory.
        if (instruction.space == Space::shared)
          word.store(next(old, operand, replacement), std::memory_order_relaxed);
        while (instruction.space != Space::shared &&
               !word.compare_exchange_weak(old, next(old, operand, replacement))) {
        }
        if (i < operation.results.size())
          tile.write(operation.results[i], warp, lane, extended(old, instruction.type()));
      }
    });
  });
}

// It is done at once, so the waits for it have nothing to do.
void copy_to_shared(const Operation& operation, const Tile& tile) {
  const Instruction& instruction = *operation.instruction;
  const bool has_limit =
      instruction.inputs.size() > (instruction.has(Modifier::cache_hint) ? 4U : 3U);
  const bool limit_is_flag =
      has_limit && is_predicate(tile.state.program, instruction, instruction.input(3));
  for (uint32_t warp = 0; warp < tile.warps; ++warp) {
    for_each_lane(tile.masks[warp], [&](size_t lane) {
      const auto input = [&](size_t i) { return tile.read(operation.inputs[i], warp, lane); };
      const uint64_t bytes = std::min<uint64_t>(input(2), widest_access_bytes);
      const uint64_t limit = !has_limit      ? bytes
                             : limit_is_flag ? (~input(3) & 1) * bytes
                                             : std::min(input(3), bytes);
      std::byte* to = tile.state.find(
          Space::shared, input(0) + static_cast<uint64_t>(instruction.offsets[0]), bytes, 0);
      const std::byte* from = tile.state.find(
          Space::global, input(1) + static_cast<uint64_t>(instruction.offsets[1]), limit, 0);
      if (to == nullptr || (from == nullptr && limit > 0))
        throw tile.state.fault(instruction, "copies bytes that lie outside the GPU's memory");
      std::fill(std::copy_n(from, limit, to), to + bytes, std::byte{0});
    });
  }
}

template <class Element, class Register>
Form plain_form(const Instruction& instruction) {
  if (instruction.op == Op::ld)
    return {Versions<load_elements<Element, Register>>::best(), sizeof(Register)};
  return {Versions<store_elements<std::make_unsigned_t<Element>, Register>>::best(),
          0,
          {0, sizeof(Register), sizeof(Register)}};
}

Form form_by_width(const Instruction& instruction) {
  const Type type = instruction.type();
  if (instruction.is_atomic())
    return {type.bytes() == 8   ? update_atomically<uint64_t>
            : type.bytes() == 4 ? update_atomically<uint32_t>
                                : update_atomically<uint16_t>};
  const bool has_hint = instruction.has(Modifier::cache_hint);
  if (has_hint || (instruction.vector > 1 &&
                   (instruction.is_synchronizing() || instruction.has(Modifier::release) ||
                    instruction.has(Modifier::cg))))
    return {move_lanes};
  if (type.bytes() == 8) return plain_form<uint64_t, uint64_t>(instruction);
  if (type.bytes() == 4) return plain_form<uint32_t, uint32_t>(instruction);
  if (type.bytes() == 2)
    return type.is_signed() ? plain_form<int16_t, uint32_t>(instruction)
                            : plain_form<uint16_t, uint32_t>(instruction);
  return type.is_signed() ? plain_form<int8_t, uint32_t>(instruction)
                          : plain_form<uint8_t, uint32_t>(instruction);
}

}  // namespace

std::byte* BlockState::find(Space space, uint64_t address, uint64_t bytes, size_t thread) const {
  if (space == Space::generic) space = space_at(address);
  if (space != Space::global) address = low_bits(address, window_bits);
  const Window& own = window(space);
  std::byte* data = own.data + thread * own.thread_pitch;
  if (const uint32_t holder = rank_at(address); space == Space::shared && holder > 0) {
    if (holder > std::max<size_t>(cluster_shared.size(), 1)) return nullptr;
    if (!cluster_shared.empty()) data = cluster_shared[holder - 1];
    address = low_bits(address, rank_shift);
  }
  const uint64_t offset = address - own.start;
  return offset < own.bytes && bytes <= own.bytes - offset ? data + offset : nullptr;
}

Error BlockState::fault(const Instruction& instruction, std::string_view problem) const {
  const SourceLine& source = program.sources[instruction.source];
  return {text("{}:{}", source.file, source.line), text("block {} {}", block, problem),
          "Check the kernel and its arguments on a GPU."};
}

Error BlockState::limit(const Instruction& instruction, std::string_view what) const {
  return {fault(instruction, "").place(), text("wavecast cannot run {}", what),
          "Record it on a GPU.", Error::Kind::environment};
}

Form access_form(const Instruction& instruction, bool for_any_widths) {
  if (instruction.is_texture_access()) return {access_texture};
  if (instruction.op == Op::cp_async) return {copy_to_shared};
  const uint64_t bytes = uint64_t{instruction.type().bytes()} * instruction.vector;
  if (!instruction.is_plain_access() || bytes > widest_access_bytes || !std::has_single_bit(bytes))
    return {};
  Form form =
      for_any_widths && !instruction.is_atomic() ? Form{move_lanes} : form_by_width(instruction);
  form.immediate = bytes;
  return form;
}

}  // namespace wavecast::internal::execution
