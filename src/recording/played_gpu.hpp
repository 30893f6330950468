// The GPU behind the stand-in runtime.
#pragma once

#include "recording/deferred_work.hpp"
#include "recording/kernel_runner.hpp"
#include "recording/recorded_gpu.hpp"

namespace wavecast::internal::recording {

class PlayedGpu : public RecordedGpu {
 public:
  PlayedGpu(const Gpu& gpu, DeviceMemory& memory, Computing& computing, const Host& host)
      : gpu_(gpu), memory_(memory), runner_(gpu, memory, computing, host), deferred_(memory) {}

  BufferPointer allocate(uint64_t bytes, uint64_t address) override;
  void release(const Buffer& buffer) override;
  BufferPointer place_variable(Unit& unit, const trace::Variable& variable) override;
  std::string_view read(const BufferPointer& buffer) override;
  void copy(const protocol::Copy& copy, const BufferPointer& to,
            const BufferPointer& from) override;
  void fill(const protocol::Copy& rows, const BufferPointer& to, uint8_t byte) override;
  void launch(BoundLaunch bound) override;

  protocol::GpuFacts facts() const;
  uint64_t free_bytes() const;
  // Where the host may put bytes for this buffer without spoiling what is deferred. 0 for the
  // buffer.
  uint64_t stage(const Buffer& buffer, uint64_t bytes);
  // Null for a description that CUDA would refuse.
  std::optional<uint64_t> add_texture(const protocol::TextureFacts& facts);
  KernelRunner& runner() { return runner_; }

 private:
  void limit_held_memory();

  const Gpu& gpu_;
  DeviceMemory& memory_;
  KernelRunner runner_;
  DeferredWork deferred_;
  BufferPointer staged_;
  std::vector<execution::BoundTexture> texture_table_;  // The same as `textures`, in one piece.
  uint64_t live_bytes_ = 0;
  uint64_t most_live_bytes_ = 0;
};

}  // namespace wavecast::internal::recording
