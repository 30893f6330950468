// BlockMemory's accesses that go by coordinates or move whole tiles: bulk copies, tensor maps,
// textures and surfaces.
#include <cmath>
#include <cstring>

#include "model/trace/compute/async_product.hpp"
#include "model/trace/compute/float_format.hpp"
#include "model/trace/run/block_memory.hpp"

namespace wavecast::internal::trace {
namespace {

constexpr uint64_t bulk_unit_bytes = 16;  // Bulk copies are aligned to it.

// By the ISA's codes for `tensormap.replace`. The rest are types of less than a byte.
constexpr std::array element_types = {
    ScalarType::u8,   ScalarType::u16, ScalarType::u32, ScalarType::i32, ScalarType::u64,
    ScalarType::i64,  ScalarType::f16, ScalarType::f32, ScalarType::f32, ScalarType::f64,
    ScalarType::bf16, ScalarType::f32, ScalarType::f32};

// False for a setting that is not modelled.
bool replace_field(const Step& step, size_t lane, TensorMap& map) {
  const std::string& name = step.instruction.name;
  const uint64_t value = step.in(step.instruction.inputs.size() - 1)[lane];
  const auto sets = [&](const char* field) { return name.find(field) != std::string::npos; };
  const size_t axis =
      (low_bits(step.in(1)[lane], 32) + (sets(".global_stride.") ? 1 : 0)) % TensorMap::most_axes;
  constexpr std::array<uint8_t, 4> swizzles = {0, 32, 64, 128};
  if (sets(".global_address.")) map.address = value;
  if (sets(".rank.")) map.axes = static_cast<uint8_t>(value + 1);
  if (sets(".box_dim.")) map.box[axis] = static_cast<uint16_t>(value);
  if (sets(".global_dim.")) map.size[axis] = static_cast<uint32_t>(value);
  if (sets(".global_stride.")) map.stride_bytes[axis] = value;
  if (sets(".element_stride.")) map.step[axis] = static_cast<uint8_t>(value);
  if (sets(".swizzle_mode.")) map.swizzle_bytes = swizzles[value % swizzles.size()];
  if (sets(".elemtype.")) {
    map.type = element_types[value % element_types.size()];
    map.stride_bytes[0] = size_of(map.type);
    return value < element_types.size();
  }
  return !sets(".interleave_layout.") || value == 0;
}

// The part of each row of a box that lies within the tensor.
struct BoxRows {
  std::vector<Recorder::Row> rows;
  std::vector<uint64_t> offsets;  // Of each, within the box.
  uint64_t bytes = 0;             // Of the whole box.
};

BoxRows rows_of(const TensorMap& map, const std::array<int64_t, TensorMap::most_axes>& corner,
                bool only_size) {
  const uint64_t element_bytes = map.stride_bytes[0];
  const auto extent = [&](size_t axis) {
    return (map.box[axis] + map.step[axis] - 1U) / map.step[axis];
  };
  uint64_t count = 1;
  for (size_t axis = 1; axis < map.axes; ++axis) count *= extent(axis);
  BoxRows box = {.bytes = count * map.box[0] * element_bytes};
  const int64_t first = std::max<int64_t>(corner[0], 0);
  const int64_t end = std::min<int64_t>(corner[0] + map.box[0], map.size[0]);
  for (uint64_t row = 0; row < count && first < end && !only_size && box.bytes <= max_local_bytes;
       ++row) {
    uint64_t address = map.address + static_cast<uint64_t>(first) * element_bytes;
    bool is_inside = true;
    for (uint64_t axis = 1, rest = row; axis < map.axes; rest /= extent(axis++)) {
      const int64_t at = corner[axis] + static_cast<int64_t>(rest % extent(axis) * map.step[axis]);
      is_inside &= at >= 0 && at < map.size[axis];
      address += static_cast<uint64_t>(at) * map.stride_bytes[axis];
    }
    if (!is_inside) continue;
    box.rows.push_back({address, static_cast<uint64_t>(end - first) * element_bytes});
    box.offsets.push_back((row * map.box[0] + static_cast<uint64_t>(first - corner[0])) *
                          element_bytes);
  }
  return box;
}

// A CUDA array is stored in tiles of 64 bytes by 8 rows, whose sectors are 16 bytes by 2 rows. The
// result only says which texels share a sector or a line, so it wraps to stay within the buffer.
uint64_t tiled_offset(const Texture& texture, uint64_t offset_bytes) {
  if (texture.axes == 1) return offset_bytes;
  const uint64_t pitch = texture.size[0] * texture.texel_bytes();
  const uint64_t x = offset_bytes % pitch;
  const uint64_t y = offset_bytes / pitch;
  const uint64_t tile = y / 8 * ((pitch + 63) / 64) + x / 64;
  return (tile * 512 + x % 64 / 32 * 256 + y % 8 / 2 * 64 + x % 32 / 16 * 32 + y % 2 * 16 +
          x % 16) %
         (pitch * texture.size[1] * texture.size[2]);
}

}  // namespace

uint64_t BlockMemory::read_shared(const WarpAccess& access, uint64_t address, uint32_t bytes) {
  return read_value(access, Space::shared, 0,
                    state_.cluster.count() > 1 ? with_rank(address, cluster_rank_) : address,
                    bytes);
}

TensorMap BlockMemory::read_tensor_map(const WarpAccess& access, uint64_t address) {
  Part part = {space_at(address), {}, 1, bulk_unit_bytes};
  if (part.space != Space::global) address = low_bits(address, window_bits);
  std::array<std::byte, TensorMap::bytes> bytes{};
  for (size_t at = 0; at < bytes.size(); at += part.bytes) {
    part.addresses[0] = address + at;
    check(access, part);
    if (part.mask != 0)
      read(access, part.space, 0, address + at, std::span(bytes).subspan(at, part.bytes));
  }
  TensorMap map;
  std::memcpy(&map, bytes.data(), sizeof map);
  return map;
}

void BlockMemory::change_tensor_map(const WarpAccess& access, size_t lane) {
  const Instruction& instruction = access.step.instruction;
  const auto generic = [&](size_t which, Space space) {
    const uint64_t address = access.address(which, lane);
    return space == Space::shared ? window_of(space) + low_bits(address, window_bits) : address;
  };
  const bool replaces = instruction.op == Op::map_replace;
  const uint64_t to = generic(0, instruction.first_space);
  TensorMap map = read_tensor_map(access, to);
  if (!replaces) map = read_tensor_map(access, generic(1, Space::shared));
  if (replaces && (instruction.inputs.size() < 2 || !replace_field(access.step, lane, map))) {
    state_.add_caveat(Caveat::Kind::not_modelled, access.instruction, instruction.name);
    throw TraceStopped();
  }
  std::array<std::byte, TensorMap::bytes> bytes{};
  std::memcpy(bytes.data(), &map, sizeof map);
  const Space space = space_at(to);
  if (space == Space::global && !global_.contains(to, bytes.size())) return;
  for (size_t at = 0; at < bytes.size(); at += bulk_unit_bytes)
    write(access, space, 0, (space == Space::global ? to : low_bits(to, window_bits)) + at,
          std::span(bytes).subspan(at, bulk_unit_bytes));
}

// `other` is in global memory, or for a copy between blocks in this one's shared memory.
void BlockMemory::move_row(const WarpAccess& access, uint64_t other, uint64_t shared,
                           uint64_t bytes, const TensorMap& map) {
  const Instruction& instruction = access.step.instruction;
  const bool reduces = instruction.name.starts_with("cp.reduce");
  Instruction operation = reduces ? instruction : Instruction{};
  if (instruction.op == Op::tensor_copy) operation.types[0] = type_of(map.type);
  const uint32_t unit =
      instruction.op == Op::tensor_copy || reduces ? operation.type().bytes() : sizeof(uint64_t);
  for (uint64_t at = 0; at < bytes; at += unit) {
    std::pair from(instruction.space == Space::shared && !instruction.is_store() ? Space::shared
                                                                                 : Space::global,
                   other + at);
    std::pair to(Space::shared, swizzled(shared + at, map.swizzle_bytes));
    if (instruction.is_store()) std::swap(from, to);
    uint64_t value = other == 0 && from.first == Space::global
                         ? 0
                         : read_value(access, from.first, 0, from.second, unit);
    if (reduces)
      value = atomic_result(operation, read_value(access, to.first, 0, to.second, unit), value, 0);
    write_value(access, to.first, 0, to.second, unit, value);
  }
}

uint64_t BlockMemory::copy_in_bulk(const WarpAccess& access, size_t lane,
                                   std::span<const uint32_t> ranks, double& effort) {
  const Instruction& instruction = access.step.instruction;
  const bool is_store = instruction.is_store();
  const bool is_between_blocks = !is_store && instruction.space == Space::shared;
  const auto fault = [&](const std::string& problem, std::string_view remedy) {
    return state_.fault(
        access.instruction,
        text("thread {} of block {} {}", access.first_thread + lane, block_, problem), remedy);
  };
  effort_ = effort_of::memory_instruction;
  const uint64_t shared = low_bits(access.address(is_store ? 1 : 0, lane), window_bits);
  const uint64_t other = access.address(is_store ? 0 : 1, lane);
  TensorMap map;
  BoxRows box;
  if (instruction.op == Op::tensor_copy) {
    map = read_tensor_map(access, other);
    if (const std::optional<std::string> why = map.fault();
        why || map.axes != instruction.coordinates)
      throw fault(
          "copies through no valid tensor map: " + why.value_or("it has another number of axes"),
          "Describe it in its argument: tensor_map = { shape = [...], box = [...] }.");
    std::array<int64_t, TensorMap::most_axes> corner{};
    for (size_t axis = 0; axis < map.axes; ++axis)
      corner[axis] = sign_extended(
          access.step.in(instruction.address_inputs[is_store ? 0 : 1] + 1 + axis)[lane], 32);
    box = rows_of(map, corner,
                  !access.moves_data && !is_one_of(purpose_, Purpose::record, Purpose::locate));
  } else if (const uint64_t bytes = low_bits(access.step.in(2)[lane], 32); bytes > 0) {
    box = {{{is_between_blocks ? low_bits(other, window_bits) : other, bytes}}, {0}, bytes};
  }
  if (shared % bulk_unit_bytes != 0 || box.bytes % bulk_unit_bytes != 0 ||
      !state_.holds_shared(shared, box.bytes))
    throw fault(text("copies {} bytes at byte {} of shared memory, and the block has {}", box.bytes,
                     low_bits(shared, rank_shift), state_.shared_bytes()),
                "Check 'dynamic_shared', and that both numbers are multiples of 16.");
  const bool is_excused =
      guessing_ && (state_.flow.address_sources[access.instruction] & from_data) != 0;
  for (const Recorder::Row& row : box.rows) {
    if (is_between_blocks ? state_.holds_shared(row.address, row.bytes)
                          : row.address % size_of(map.type) == 0 &&
                                (map.axes > 0 || row.address % bulk_unit_bytes == 0) &&
                                global_.contains(row.address, row.bytes))
      continue;
    if (is_excused) return box.bytes;
    throw fault(text("copies {} bytes that lie outside {} or are not aligned", row.bytes,
                     buffer_at(row.address) < state_.buffers.size()
                         ? state_.buffers[buffer_at(row.address)].name
                         : "every buffer"),
                "Check that buffer's count against the grid.");
  }
  for (const uint32_t rank : ranks) {
    const bool is_multicast = instruction.has(Modifier::multicast) && state_.cluster.count() > 1;
    const uint64_t start = is_multicast ? with_rank(shared, rank) : shared;
    if (!access.moves_data && !is_store) skip_write(start, box.bytes);
    if (!access.moves_data) continue;
    // What lies outside the tensor reads as zeros.
    if (!is_store && map.axes > 0) move_row(access, 0, start, box.bytes, map);
    for (size_t i = 0; i < box.rows.size(); ++i)
      move_row(access, box.rows[i].address, start + box.offsets[i], box.rows[i].bytes, map);
  }
  if (purpose_ == Purpose::record && is_between_blocks) {
    profile_.remote_sectors[access.instruction] +=
        access.weight * static_cast<double>(box.bytes) / state_.geometry.sector_bytes;
  } else if (!box.rows.empty() && !is_between_blocks && !locate(box.rows.front().address) &&
             purpose_ == Purpose::record) {
    const auto sectors = static_cast<double>(
        recorder_.record_bulk(access.instruction, box.rows, access.weight,
                              std::max<size_t>(ranks.size(), 1), time_of(access)));
    access.clocks.sectors += sectors;
    effort_ += sectors;
  }
  effort += effort_;
  return box.bytes;
}

void BlockMemory::access_texture(const WarpAccess& access) {
  const Step& step = access.step;
  const Instruction& instruction = step.instruction;
  const bool is_surface = instruction.op != Op::tex;
  const uint64_t handle = step.in(0)[static_cast<size_t>(std::countr_zero(step.mask))];
  if (handle - 1 >= state_.textures.size() ||
      state_.textures[handle - 1].is_surface != is_surface ||
      instruction.coordinates < state_.textures[handle - 1].axes) {
    state_.add_caveat(Caveat::Kind::unknown_texture, access.instruction,
                      is_surface ? "surface" : "texture");
    throw TraceStopped();
  }
  const Texture& texture = state_.textures[handle - 1];
  const uint64_t base = buffer_address(texture.buffer);
  const auto texel_bytes = static_cast<uint32_t>(texture.texel_bytes());
  const uint32_t bytes = is_surface ? instruction.type().bytes() * instruction.vector : texel_bytes;
  // `corner` has a bit for each axis along which the next texel is meant. A surface's x is in
  // bytes.
  const auto place = [&](size_t lane, unsigned corner) {
    uint64_t texel = 0;
    double weight = 1;
    for (size_t axis = texture.axes; axis-- > 0;) {
      auto [at, next_weight] =
          texel_at(texture, axis, step.in(1 + axis)[lane], instruction.types[1]);
      const bool is_next = (corner >> axis & 1) != 0;
      at = (is_surface && axis == 0 ? at / texel_bytes : at) + (is_next ? 1 : 0);
      const int64_t inside = std::clamp<int64_t>(at, 0, texture.size[axis] - 1);
      if (at != inside && is_surface && !step.has(Modifier::clamp) && !step.has(Modifier::zero))
        throw state_.fault(access.instruction,
                           text("thread {} of block {} goes outside its surface",
                                access.first_thread + lane, block_),
                           "Check the surface's shape against the grid. Its x is in bytes.");
      const bool reads_zero =
          at != inside && (texture.is_linear_memory() || step.has(Modifier::zero));
      weight *= reads_zero ? 0 : is_next ? next_weight : 1 - next_weight;
      texel = texel * texture.size[axis] + static_cast<uint64_t>(inside);
    }
    return std::pair(texel * texel_bytes, weight);
  };
  if (bytes != texel_bytes)
    throw state_.fault(
        access.instruction,
        text("accesses {} bytes of a surface whose texels have {}", bytes, texel_bytes),
        "Check its type and channels.");
  record(access, {Space::global, step.gather([&](size_t lane) {
                    return base + tiled_offset(texture, place(lane, 0).first);
                  }),
                  step.mask, bytes});
  const Type type = is_surface ? instruction.type() : type_of(texture.type);
  for (size_t i = 0; i < instruction.vector && access.moves_data; ++i) {
    step.write(i, step.gather([&](size_t lane) -> uint64_t {
      if (i * type.bytes() >= texel_bytes) return 0;
      double sum = 0;
      for (unsigned corner = 0; corner < (texture.interpolates ? 1U << texture.axes : 1);
           ++corner) {
        const auto [offset, weight] = place(lane, corner);
        const uint64_t address = base + offset + i * type.bytes();
        if (weight == 0) continue;
        if (instruction.is_store())
          write_value(access, Space::global, lane, address, type.bytes(),
                      step.in(1 + instruction.coordinates + i)[lane]);
        const uint64_t bits = read_value(access, Space::global, lane, address, type.bytes());
        if (!type.is_float()) return extended(bits, type);
        sum += weight * decode_float(bits, type);
      }
      return type.is_float() ? encode_float(sum, {Type::Kind::f32}) : 0;
    }));
  }
}

}  // namespace wavecast::internal::trace
