// Runs a launch in full, for its results. Unlike a trace, it counts nothing, and it takes all the
// warps of a block through each instruction together, so that the CPU's vector units do the work.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "model/kernel/views.hpp"
#include "model/support/error.hpp"
#include "model/trace/chip.hpp"
#include "model/trace/run/specials.hpp"

namespace wavecast::internal::execution {

using namespace trace;

// A range of addresses, and the bytes behind it. Its size is a power of two.
struct Window {
  uint64_t start = 0;
  uint64_t bytes = 0;
  std::byte* data = nullptr;
  uint64_t thread_pitch = 0;  // Where each thread has bytes of its own.
};

// Unlike any likely number, so that a handle can be told from the other bytes of an argument.
inline constexpr uint64_t first_texture_handle = 0x7e5'0000'0001;

struct BoundTexture {
  enum class Edge : uint8_t { wrap, clamp, mirror, border };
  Texture view;
  uint64_t address = 0;
  uint64_t pitch_bytes = 0;
  std::array<Edge, 3> edges{};
  bool reads_fractions = false;  // Of its integers' range.
};

// The addresses that a program's names have on the device.
struct Linkage {
  std::vector<uint64_t> global_variables;  // In the order of their buffers.
  std::vector<uint64_t> functions;
};

struct KernelCode;
// False if the kernel has instructions that only the tracer's interpreter can run.
bool can_execute(const Program& program);
// For blocks of so many threads. It points into `program`.
std::shared_ptr<const KernelCode> prepare(const Program& program, Linkage linkage, int64_t threads);

struct LaunchInputs {
  Launch launch;
  Chip chip;
  std::vector<std::byte> parameters;
  std::vector<std::byte> constants;
  Window global;
  std::span<const BoundTexture> textures;  // In the order of their handles.
  uint64_t grid_barrier = 0;
  // For the kernel's printf and malloc. Several threads may call them at once.
  std::function<void(const std::string&)> print = [](const std::string&) {};
  std::function<uint64_t(uint64_t bytes)> allocate = [](uint64_t) { return 0; };
  int64_t first_block = 0;  // Those before it are left out.
};

class Execution {
 public:
  Execution(const KernelCode& code, LaunchInputs inputs);

  // Runs blocks until none is left, or `should_stop` says so. Any number of threads may call it at
  // once. Throws an Error for a fault of the kernel's, and the other threads then return.
  void work(const std::function<bool()>& should_stop);

  int64_t finished_blocks() const { return finished_; }

 private:
  class Worker;

  const KernelCode& code_;
  LaunchInputs inputs_;
  LaunchShape shape_;
  std::atomic<int64_t> next_block_;
  std::atomic<int64_t> finished_ = 0;
  std::atomic<bool> is_stopped_ = false;
};

}  // namespace wavecast::internal::execution
