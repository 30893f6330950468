// What the capture keeps, between its handlers of the driver's calls.
#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <set>

#include "runtime/connection.hpp"

namespace wavecast::capture {

using namespace protocol;

template <class Pointer>
uint64_t number_of(Pointer pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

struct Kernel {
  CUlibrary library = nullptr;
  CUmodule module = nullptr;
  uint32_t number = 0;
  std::vector<Parameter> parameters;
};

struct KernelTime {
  uint32_t call;
  uint64_t start_ns, end_ns;
  std::string name;
};

using Launch = std::function<void(uint64_t stream)>;

struct Capture {
  std::recursive_mutex mutex;
  Connection connection;
  std::map<const void*, const void*> code;  // By library or module, as is the next.
  std::map<const void*, uint32_t> module_numbers;
  std::set<CUlibrary> libraries;
  std::map<CUfunction, Kernel> kernels;
  std::map<CUfunction, int> carveouts;
  std::map<CUgraphExec, std::vector<Launch>> graphs;
  const Kernel* launching = nullptr;

  std::mutex times_mutex;
  std::vector<KernelTime> times;
};

// Never destroyed, since the driver still calls while the program exits.
inline Capture& capture() {
  static auto* const own = new Capture;
  return *own;
}

template <class... Fields>
Reply ask(Request request, const Fields&... fields) {
  return capture().connection.ask(request, fields...);
}

inline uint64_t stream_number(CUstream stream) {
  return stream == CU_STREAM_LEGACY ? default_stream : number_of(stream);
}

inline bool is_capturing(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return stream != nullptr && cuStreamIsCapturing(stream, &status) == CUDA_SUCCESS &&
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

// By the name of a call, without its version. Each is given the call's parameters.
using Handlers = std::map<std::string_view, std::function<void(const void*)>>;
Handlers launch_handlers();  // On the way in, while its buffers are as it will find them.
Handlers code_handlers();    // These two, after a call that succeeded.
Handlers queue_handlers();

template <class Parameters>
void handle(Handlers& handlers, std::string_view name, void (*handler)(const Parameters&)) {
  handlers[name] = [handler](const void* parameters) {
    handler(*static_cast<const Parameters*>(parameters));
  };
}

Message answer(Reply& question);

}  // namespace wavecast::capture
