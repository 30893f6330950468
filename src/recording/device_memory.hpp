// The memory of a GPU that is not there. It is a file with no name, which the program maps too, and
// which takes room only where it has been written.
#pragma once

#include <mutex>

#include "model/execute/execution.hpp"
#include "recording/buffers.hpp"

namespace wavecast::internal::recording {

class DeviceMemory {
 public:
  DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  std::string path() const;
  // Device addresses are those at which the program sees it.
  void start_at(uint64_t address) { window_.start = address; }
  const execution::Window& window() const { return window_; }
  // The same, but for most of what lies past the last buffer.
  execution::Window used_window() const;
  std::byte* at(uint64_t address) const { return window_.data + (address - window_.start); }
  std::string_view bytes_of(const Buffer& buffer) const {
    return {reinterpret_cast<const char*>(at(buffer.address)), buffer.bytes};
  }

  // Null if there is no room. Its bytes are zeros, and are given back with its last pointer.
  BufferPointer allocate(uint64_t bytes);
  uint64_t allocated_bytes() const { return allocated_bytes_; }

 private:
  void give_back(uint64_t offset, uint64_t bytes);

  int file_;
  execution::Window window_;
  std::map<uint64_t, uint64_t> free_;  // Sizes by offset.
  uint64_t allocated_bytes_ = 0;
};

}  // namespace wavecast::internal::recording
