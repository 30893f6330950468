#include "recording/played_gpu.hpp"

#include "model/support/math.hpp"

namespace wavecast::internal::recording {
namespace {

constexpr double usual_dram_gib = 16;  // For a GPU file that gives none.
// Deferred work may keep this much beyond the program's own memory alive, and half as much again as
// that.
constexpr uint64_t spare_held_bytes = uint64_t{64} << 20;

ScalarType texel_type(const protocol::TextureFacts& facts) {
  using enum ScalarType;
  constexpr std::array<std::array<ScalarType, 3>, 3> types = {
      {{i8, i16, i32}, {u8, u16, u32}, {u8, f16, f32}}};
  return types.at(static_cast<size_t>(facts.kind))[std::min<size_t>(facts.channel_bytes / 2, 2)];
}

bool covers(const protocol::Copy& copy, const Buffer& buffer) {
  return copy.to.address == buffer.address && copy.bytes() == buffer.bytes;
}

uint64_t signature_of(const protocol::Copy& copy, int byte) {
  return std::hash<std::string>()(text("{} {} {} {} {} {} {}", copy.to.address, copy.from.address,
                                       copy.row_bytes, copy.bytes(), copy.span_of(copy.to),
                                       copy.span_of(copy.from), byte));
}

}  // namespace

protocol::GpuFacts PlayedGpu::facts() const {
  const Architecture& arch = gpu_.arch;
  const int number = architecture_number(arch.name);
  // A GPU file has only the bandwidth. This width of bus and its clock multiply to that.
  constexpr int bus_bits = 4096;
  protocol::GpuFacts facts = {
      .dram_bytes = static_cast<uint64_t>(gpu_.dram_gib.value_or(usual_dram_gib) * gib),
      .major = number / 10,
      .minor = number % 10,
      .sms = gpu_.layout.sms,
      .clock_khz = static_cast<int>(1e3 * gpu_.clock_mhz),
      .memory_clock_khz = static_cast<int>(1e6 * gpu_.dram_gb_per_s * 8 / 2 / bus_bits),
      .bus_bits = bus_bits,
      .l2_bytes = static_cast<int>(gpu_.caches.front().mib * mib),
      .threads_per_block = arch.max_threads_per_block,
      .threads_per_sm = arch.max_threads_per_sm(),
      .blocks_per_sm = arch.max_blocks_per_sm,
      .registers_per_block = arch.max_registers_per_block,
      .registers_per_sm = arch.registers_per_sm,
      .shared_per_block = arch.max_static_shared_bytes,
      .shared_with_opt_in = arch.max_shared_bytes_per_block,
      .shared_per_sm = arch.shared_bytes_per_sm,
      .reserved_shared = arch.reserved_shared_bytes,
      .block_z = arch.max_block_z,
      .grid_x = arch.max_grid_x,
      .grid_y = arch.max_grid_y,
      .grid_z = arch.max_grid_z,
      .has_cooperative_launch = arch.cooperative_launch ? 1 : 0,
      .has_clusters = arch.max_cluster_blocks > 1 ? 1 : 0};
  gpu_.name.copy(facts.name.data(), facts.name.size() - 1);
  return facts;
}

uint64_t PlayedGpu::free_bytes() const {
  return facts().dram_bytes - std::min(live_bytes_, facts().dram_bytes);
}

BufferPointer PlayedGpu::allocate(uint64_t bytes, uint64_t /*address*/) {
  limit_held_memory();
  BufferPointer buffer = memory_.allocate(bytes);
  live_bytes_ += buffer == nullptr ? 0 : bytes;
  most_live_bytes_ = std::max(most_live_bytes_, live_bytes_);
  return buffer;
}

void PlayedGpu::release(const Buffer& buffer) {
  live_bytes_ -= buffer.bytes;
  deferred_.forget(buffer);
}

void PlayedGpu::limit_held_memory() {
  if (memory_.allocated_bytes() > most_live_bytes_ + most_live_bytes_ / 2 + spare_held_bytes)
    deferred_.settle_all();
}

BufferPointer PlayedGpu::place_variable(Unit& unit, const trace::Variable& variable) {
  // It has its place before those that it points to, which may point back.
  BufferPointer buffer = unit.variables[variable.name] = allocate(variable.bytes, 0);
  if (buffer == nullptr) return nullptr;
  std::string initial = variable.initial;
  for (const trace::Variable::Reference& reference : variable.references) {
    uint64_t address = unit.address_of_function(reference.name);
    if (const auto other = unit.outline.variables.find(reference.name);
        other != unit.outline.variables.end()) {
      const BufferPointer& known = unit.variables[reference.name];
      const BufferPointer target = known != nullptr ? known : place_variable(unit, other->second);
      address = target == nullptr ? 0 : target->address;
    }
    address = (address + reference.addend) >> 8 * reference.byte.value_or(0);
    std::memcpy(&initial[reference.at], &address, variable.type.bytes());
  }
  std::memcpy(memory_.at(buffer->address), initial.data(),
              std::min<size_t>(initial.size(), variable.bytes));
  return buffer;
}

std::string_view PlayedGpu::read(const BufferPointer& buffer) {
  deferred_.settle(*buffer);
  return memory_.bytes_of(*buffer);
}

uint64_t PlayedGpu::stage(const Buffer& buffer, uint64_t bytes) {
  limit_held_memory();
  staged_ = deferred_.is_in_use(buffer) ? memory_.allocate(bytes) : nullptr;
  return staged_ == nullptr ? 0 : staged_->address;
}

void PlayedGpu::copy(const protocol::Copy& copy, const BufferPointer& to,
                     const BufferPointer& from) {
  if (to == nullptr) return deferred_.settle(*from);
  if (from == nullptr && !copy.is_staged) {
    to->is_uncomputed &= !covers(copy, *to);
    return;
  }
  std::vector<DeferredWork::Access> accesses = {{to, false, true, covers(copy, *to)}};
  if (from != nullptr) accesses.push_back({from, true});
  deferred_.add(
      std::move(accesses),
      [this, copy, staged = std::exchange(staged_, nullptr)] {
        copy.for_each_row([&](uint64_t to_offset, uint64_t from_offset) {
          std::memmove(memory_.at(copy.to.address + to_offset),
                       memory_.at(copy.from.address + from_offset), copy.row_bytes);
        });
        return true;
      },
      from == nullptr ? DeferredWork::like_no_other : signature_of(copy, -1));
}

void PlayedGpu::fill(const protocol::Copy& rows, const BufferPointer& to, uint8_t byte) {
  deferred_.add(
      {{to, false, true, covers(rows, *to)}},
      [this, rows, byte] {
        rows.for_each_row([&](uint64_t offset, uint64_t) {
          std::memset(memory_.at(rows.to.address + offset), byte, rows.row_bytes);
        });
        return true;
      },
      signature_of(rows, byte));
}

void PlayedGpu::launch(BoundLaunch bound) {
  std::vector<DeferredWork::Access> accesses;
  for (const BoundBuffer& own : bound.buffers) {
    if (own.use.reads || own.use.writes || own.variable != nullptr)
      accesses.push_back({own.buffer, own.use.reads || !own.use.writes, own.use.writes});
  }
  // What it prints, or does to memory that kernels allocated, cannot be asked for later. One that
  // writes through a pointer to no buffer is run for its fault.
  const bool is_urgent =
      bound.uses->prints || allocates(*bound.kernel->program) ||
      (bound.uses->elsewhere.writes && (runner_.has_heap() || bound.buffers.empty()));
  const uint64_t signature =
      std::hash<std::string>()(text("{} {} {} {} {}", bound.kernel->mangled_name,
                                    shape_words(bound.launch.grid), shape_words(bound.launch.block),
                                    bound.launch.options.dynamic_shared_bytes, bound.parameters));
  deferred_.add(
      std::move(accesses),
      [this, own = std::move(bound)] { return runner_.run(own, texture_table_); }, signature,
      is_urgent);
}

std::optional<uint64_t> PlayedGpu::add_texture(const protocol::TextureFacts& facts) {
  if (facts.axes == 0 || facts.channels == 0 || facts.channels > 4 || facts.size[0] == 0)
    return std::nullopt;
  execution::BoundTexture texture = {
      {0, 0, texel_type(facts), facts.channels, facts.axes, facts.size, facts.is_surface,
       facts.interpolates, facts.is_normalized},
      facts.address,
      facts.row_pitch,
      {},
      facts.reads_fractions};
  for (size_t axis = 0; axis < facts.edges.size(); ++axis)
    texture.edges[axis] = static_cast<execution::BoundTexture::Edge>(facts.edges[axis]);
  textures.push_back(texture);
  texture_table_.push_back(texture);
  return execution::first_texture_handle + textures.size() - 1;
}

}  // namespace wavecast::internal::recording
