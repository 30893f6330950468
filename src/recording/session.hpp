// Answers one process of a recorded program.
#pragma once

#include "recording/played_gpu.hpp"
#include "recording/step_log.hpp"

namespace wavecast::internal::recording {

// All that outlives a process.
struct Recording {
  const Gpu& gpu;
  const Host& host;
  DeviceMemory* memory;  // Null on a real GPU.
  Code code;
  LaunchFiles files;
  StepLog steps;
  Computing computing;
  std::map<std::string, int64_t> uncovered_calls;
  std::vector<std::string> warnings;
  int64_t uncomputed_reads = 0;
  int64_t launches_before_uncomputed_read = 0;
};

class Session {
 public:
  Session(Recording& recording, int socket);

  // False once the process has gone.
  bool answer_next();

 private:
  using Message = protocol::Message;
  using Status = protocol::Status;
  Status answer(protocol::Request request, Message& in, Message& out);
  Status answer_as_gpu(protocol::Request request, Message& in, Message& out);
  Status find_kernel(Message& in, Message& out);
  BufferPointer variable(Unit& unit, const std::string& name);
  Status allocate(Message& in, Message& out);
  Status copy(Message& in);
  Status fill(Message& in);
  Launch launch_of(const protocol::LaunchShape& shape);
  Status launch(Message& in);
  BufferPointer buffer_holding(uint64_t address, uint64_t bytes) const;
  void note_host_read(const Buffer& buffer);

  Recording& recording_;
  int socket_;
  std::unique_ptr<RecordedGpu> device_;
  PlayedGpu* played_ = nullptr;  // The same, unless the GPU is real.
  Buffers buffers_;
};

}  // namespace wavecast::internal::recording
