// A stand-in for the CUDA runtime library. It keeps the program's own handles, and passes all that
// concerns the GPU to `wavecast record`.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <memory>
#include <mutex>

#include "runtime/connection.hpp"

namespace wavecast::runtime {

using namespace protocol;

// Work for a stream: done at once, or kept in a graph. It is given the stream to run in.
using Work = std::function<cudaError_t(uint64_t stream, bool is_in_graph)>;

struct Allocation {
  uint64_t bytes = 0;
  cudaMemoryType type = cudaMemoryTypeDevice;
  uint64_t device_address = 0;  // It differs only for host memory that was registered.
};

struct Runtime {
  Runtime();

  Connection connection;
  GpuFacts gpu{};
  int memory_file = -1;
  uint64_t memory_start = 0;
  std::map<uint64_t, Allocation> allocations;
  uint64_t next_handle = 16;  // Above the predefined streams'.

  const std::pair<const uint64_t, Allocation>* allocation_around(const void* pointer) const;
  bool is_on_device(const void* pointer) const;
};

// Holds the one lock for as long as it lives.
class Call {
 public:
  Call();
  Runtime* operator->() const;

  template <class... Fields>
  Reply ask(Request request, const Fields&... fields) const {
    return (*this)->connection.ask(request, fields...);
  }

 private:
  std::lock_guard<std::recursive_mutex> lock_;
};

// These also keep it for cudaGetLastError.
cudaError_t noted(cudaError_t error);
cudaError_t outcome(const Reply& reply);

template <class Value, class Given>
cudaError_t give(Value* to, const Given& value) {
  if (to == nullptr) return noted(cudaErrorInvalidValue);
  *to = static_cast<Value>(value);
  return cudaSuccess;
}

inline uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
template <class Pointer = void*>
Pointer pointer_to(uint64_t address) {
  return reinterpret_cast<Pointer>(address);  // NOLINT(performance-no-int-to-ptr)
}

uint64_t number_of(cudaStream_t stream);
cudaError_t submit(cudaStream_t stream, const Work& work);
// The same, and then the host waits.
cudaError_t submit_and_wait(const Work& work);

struct Rows {
  const void* start;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};
Work copy_work(Rows to, Rows from, cudaExtent extent);
Work copy_work(const cudaMemcpy3DParms& copy);
Work fill_work(Rows to, int byte, cudaExtent extent);
// It takes the arguments' values now.
Work launch_work(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                 bool is_cooperative = false, dim3 cluster = {0, 0, 0});
// Null for an unknown one.
char* symbol_address(const void* symbol);

}  // namespace wavecast::runtime
