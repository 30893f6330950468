// The GPU that a recorded program talks to: a real one that is watched, or one that wavecast plays.
#pragma once

#include "recording/bound_launch.hpp"
#include "runtime/protocol.hpp"

namespace wavecast::internal::recording {

class RecordedGpu {
 public:
  RecordedGpu() = default;
  RecordedGpu(const RecordedGpu&) = delete;
  RecordedGpu& operator=(const RecordedGpu&) = delete;
  virtual ~RecordedGpu() = default;

  // Null if there is no room. A real GPU has chosen the address already.
  virtual BufferPointer allocate(uint64_t bytes, uint64_t address) = 0;
  virtual void release(const Buffer& /*buffer*/) {}
  // With its initial value. Null if it has no memory.
  virtual BufferPointer place_variable(Unit& unit, const trace::Variable& variable) = 0;
  virtual std::string_view read(const BufferPointer& buffer) = 0;

  // A real GPU does these itself. A side that is the host's has no buffer.
  virtual void copy(const protocol::Copy& /*copy*/, const BufferPointer& /*to*/,
                    const BufferPointer& /*from*/) {}
  virtual void fill(const protocol::Copy& /*rows*/, const BufferPointer& /*to*/, uint8_t /*byte*/) {
  }
  virtual void launch(BoundLaunch /*bound*/) {}

  std::deque<execution::BoundTexture> textures;
};

// Asks the program's side of the capture, over this socket.
std::unique_ptr<RecordedGpu> watched_gpu(int socket);

}  // namespace wavecast::internal::recording
