// What a recorded program and `wavecast record` say to each other. The program's side is compiled
// when it is needed, against the user's own toolkit, so this folder keeps to C++17 and to itself.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace wavecast::protocol {

inline constexpr const char* socket_variable = "WAVECAST_RECORDING";
inline constexpr uint64_t memory_bytes = uint64_t{1}
                                         << 40;  // Of addresses, which are mostly unused.
inline constexpr uint64_t default_stream = 0;
inline constexpr uint64_t every_stream = UINT64_MAX;

// Each is followed by the fields that its comment names, and is answered with a Status.
enum class Request : uint32_t {
  describe_gpu,  // Gives a GpuFacts, and the path of the memory that both sides map.
  use_memory,    // The address that it is mapped at.
  add_module,    // Its fatbins, with the count first. Gives its number.
  find_kernel,   // A module, a name and optional KernelFacts. Gives KernelFacts and its Parameters.
  find_variable,  // A module, a name and whether it is managed. Gives its address.
  occupancy,      // A LaunchShape. Gives blocks on an SM, and clusters on the chip.
  allocate,       // Bytes, whether the host can reach them, and their address on a GPU. Gives the
                  // address.
  release,        // An address.
  free_memory,    // Gives bytes.
  stage,        // An address and bytes. Gives where the host may put them now, or 0 for the address
                // itself.
  copy,         // A stream and a Copy.
  fill,         // A stream, a Copy with no source, and a byte.
  launch,       // A stream, a LaunchShape, whether it is in a graph, and the arguments' bytes.
  add_texture,  // A TextureFacts. Gives its handle.
  add_stream,   // A stream and its priority.
  record_event,  // A stream and an event.
  await_event,   // A stream, or every_stream for the host, and an event.
  synchronize,   // A stream, or every_stream.
  not_covered,   // A function's name.
  kernel_time,   // A kernel's name, and the nanoseconds of its next launch that has none yet.
};

// Where an allocation lies. The host can see all but the first.
enum class Residence : uint8_t { device, managed, host };

enum class Status : uint32_t {
  ok,
  invalid_value,
  out_of_memory,
  invalid_configuration,
  too_many_resources,
  too_many_blocks,
  no_code,
  kernel_fault,
  // On a GPU, these are questions in return. The answer is a message, and then the wait goes on.
  wants_bytes,     // An address and a size.
  wants_variable,  // A name. The answer is its address.
};

struct GpuFacts {
  std::array<char, 256> name;
  uint64_t dram_bytes;
  int major, minor, sms, clock_khz, memory_clock_khz, bus_bits, l2_bytes;
  int threads_per_block, threads_per_sm, blocks_per_sm, registers_per_block, registers_per_sm;
  int shared_per_block, shared_with_opt_in, shared_per_sm, reserved_shared;
  int block_z, grid_x, grid_y, grid_z, has_cooperative_launch, has_clusters;
};

struct KernelFacts {
  uint32_t kernel;
  int registers, static_shared_bytes, local_bytes, most_threads, ptx_architecture;
  std::array<int, 3> cluster;  // Zeros unless the source fixes it.
};

struct Parameter {
  uint32_t offset, bytes;
};

struct LaunchShape {
  uint32_t kernel;
  std::array<uint32_t, 3> grid, block, cluster;
  uint64_t dynamic_shared_bytes;
  int carveout_pct;  // Negative for none.
  bool is_cooperative;
};

// Rows of bytes. An address of 0 stands for the host's own memory.
struct Copy {
  struct Side {
    uint64_t address, row_pitch, slice_pitch;
  };
  Side to, from;
  uint64_t row_bytes, rows, slices;
  bool is_staged;  // `from` is then where the host has put its bytes.

  uint64_t bytes() const { return row_bytes * rows * slices; }
  uint64_t span_of(const Side& side) const {
    return (slices - 1) * side.slice_pitch + (rows - 1) * side.row_pitch + row_bytes;
  }
  // Gives each row's offset on both sides.
  template <class Visit>
  void for_each_row(const Visit& visit) const {
    for (uint64_t slice = 0; slice < slices; ++slice) {
      for (uint64_t row = 0; row < rows; ++row)
        visit(slice * to.slice_pitch + row * to.row_pitch,
              slice * from.slice_pitch + row * from.row_pitch);
    }
  }
};

struct TextureFacts {
  enum class Kind : uint8_t { signed_integer, unsigned_integer, real };
  uint64_t address, row_pitch;
  std::array<uint32_t, 3> size;
  std::array<uint8_t, 3> edges;  // As cudaTextureAddressMode.
  Kind kind;
  uint8_t axes, channels, channel_bytes;
  bool is_surface, interpolates, is_normalized, reads_fractions;
};

class Message {
 public:
  Message() = default;

  template <class... Fields>
  static Message of(const Fields&... fields) {
    Message message;
    (message.add(fields), ...);
    return message;
  }

  template <class Plain>
  void add(const Plain& value) {
    static_assert(std::is_trivially_copyable_v<Plain> && !std::is_pointer_v<Plain>);
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void add(std::string_view words) {
    add(uint64_t{words.size()});
    bytes_ += words;
  }
  void add(const std::string& words) { add(std::string_view(words)); }
  void add(const Message& rest) { bytes_ += rest.bytes_; }

  // Zeros, once it has no more.
  template <class Plain>
  Plain take() {
    Plain value{};
    const std::string_view part = take_bytes(sizeof value);
    if (part.size() == sizeof value) std::memcpy(&value, part.data(), sizeof value);
    return value;
  }
  std::string_view take_text() { return take_bytes(take<uint64_t>()); }
  bool is_used_up() const { return taken_ == bytes_.size(); }

  bool send_to(int socket) const {
    const std::string whole = of(bytes_).bytes_;
    return repeat(whole.size(), [&](size_t at) {
      return send(socket, &whole[at], whole.size() - at, MSG_NOSIGNAL);
    });
  }
  // Nothing if the other side has gone.
  static std::optional<Message> receive_from(int socket) {
    const auto fill = [&](Message& message, size_t count) {
      message.bytes_.resize(count);
      return repeat(count,
                    [&](size_t at) { return recv(socket, &message.bytes_[at], count - at, 0); });
    };
    Message size;
    Message message;
    if (!fill(size, sizeof(uint64_t)) || !fill(message, size.take<uint64_t>())) return std::nullopt;
    return message;
  }

 private:
  std::string_view take_bytes(uint64_t count) {
    const std::string_view part = std::string_view(bytes_).substr(taken_, count);
    taken_ += part.size();
    return part;
  }

  template <class Transfer>
  static bool repeat(size_t count, const Transfer& transfer) {
    for (size_t done = 0; done < count;) {
      const ssize_t moved = transfer(done);
      if (moved == 0 || (moved < 0 && errno != EINTR)) return false;
      if (moved > 0) done += static_cast<size_t>(moved);
    }
    return true;
  }

  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace wavecast::protocol
