// Streams and events. Work is done in the order in which it is queued, which every stream allows.
#include <chrono>

#include "runtime/graph.hpp"

using namespace wavecast::runtime;

namespace wavecast::runtime {
namespace {

// A place in a graph that is being captured.
struct Capture {
  cudaGraph_t graph = nullptr;
  std::vector<size_t> last_nodes;
};

struct Stream {
  unsigned flags = 0;
  int priority = 0;
  Capture capture;
};

struct Event {
  std::chrono::steady_clock::time_point recorded;
  Capture capture;
};

struct Queues {
  std::map<uint64_t, Stream> streams;
  std::map<uint64_t, Event> events;
};

Queues& queues() {
  static auto* const all = new Queues;
  return *all;
}

Stream& stream_of(cudaStream_t stream) { return queues().streams[number_of(stream)]; }

}  // namespace

uint64_t number_of(cudaStream_t stream) {
  thread_local uint64_t own_stream = 0;
  if (stream != cudaStreamPerThread)
    return stream == cudaStreamLegacy ? default_stream : address_of(stream);
  if (own_stream == 0) own_stream = Call()->next_handle++;
  return own_stream;
}

cudaError_t submit(cudaStream_t stream, const Work& work) {
  const Call call;
  Capture& capture = stream_of(stream).capture;
  if (capture.graph == nullptr) return work(number_of(stream), false);
  capture.last_nodes = {capture.graph->add(work, capture.last_nodes)->index};
  return cudaSuccess;
}

cudaError_t submit_and_wait(const Work& work) {
  const Call call;
  const cudaError_t error = work(default_stream, false);
  return error != cudaSuccess ? error : cudaStreamSynchronize(nullptr);
}

}  // namespace wavecast::runtime

extern "C" {

cudaError_t cudaDeviceSynchronize() {
  return outcome(Call().ask(Request::synchronize, every_stream));
}
cudaError_t cudaThreadSynchronize() { return cudaDeviceSynchronize(); }
cudaError_t cudaThreadExit() { return cudaSuccess; }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return outcome(Call().ask(Request::synchronize, number_of(stream)));
}
// It answers that the stream is done, which is as good as waiting for it.
cudaError_t cudaStreamQuery(cudaStream_t stream) { return cudaStreamSynchronize(stream); }

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  const Call call;
  const uint64_t number = call->next_handle++;
  queues().streams[number] = {flags, priority, {}};
  call.ask(Request::add_stream, number, priority);
  return give(stream, pointer_to<cudaStream_t>(number));
}
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, 0);
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return cudaStreamCreateWithFlags(stream, 0); }
cudaError_t cudaStreamSetAttribute(cudaStream_t, cudaStreamAttrID, const cudaStreamAttrValue*) {
  return cudaSuccess;
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return give(id, number_of(stream));
}
#if CUDART_VERSION >= 12080
cudaError_t cudaStreamGetDevice(cudaStream_t, int* device) { return give(device, 0); }
#endif

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const Call call;
  queues().streams.erase(number_of(stream));
  return cudaSuccess;
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  const Call call;
  return give(flags, stream_of(stream).flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  const Call call;
  return give(priority, stream_of(stream).priority);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return submit(stream, [=](uint64_t, bool) {
    function(data);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned) {
  callback(stream, cudaSuccess, data);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return give(event, pointer_to<cudaEvent_t>(Call()->next_handle++));
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  const Call call;
  queues().events.erase(address_of(event));
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Call call;
  const Capture& capture = stream_of(stream).capture;
  queues().events[address_of(event)] = {std::chrono::steady_clock::now(), capture};
  return capture.graph != nullptr
             ? cudaSuccess
             : outcome(call.ask(Request::record_event, number_of(stream), address_of(event)));
}
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned) {
  return cudaEventRecord(event, stream);
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return outcome(Call().ask(Request::await_event, every_stream, address_of(event)));
}
cudaError_t cudaEventQuery(cudaEvent_t event) { return cudaEventSynchronize(event); }

// This is the host's time between the two calls, and says nothing of any GPU.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  const Call call;
  const auto time_of = [](cudaEvent_t event) {
    return queues().events[address_of(event)].recorded;
  };
  return give(milliseconds,
              std::chrono::duration<float, std::milli>(time_of(end) - time_of(start)).count());
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  const Call call;
  const Capture& awaited = queues().events[address_of(event)].capture;
  if (awaited.graph == nullptr)
    return outcome(call.ask(Request::await_event, number_of(stream), address_of(event)));
  Capture& capture = stream_of(stream).capture;
  capture.graph = awaited.graph;
  capture.last_nodes.insert(capture.last_nodes.end(), awaited.last_nodes.begin(),
                            awaited.last_nodes.end());
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  const Call call;
  stream_of(stream).capture = {new CUgraph_st, {}};
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  const Call call;
  *graph = stream_of(stream).capture.graph;
  const auto leave = [&](auto& members) {
    for (auto& [number, member] : members) {
      if (member.capture.graph == *graph) member.capture = {};
    }
  };
  leave(queues().streams);
  leave(queues().events);
  return noted(*graph == nullptr ? cudaErrorInvalidValue : cudaSuccess);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const Call call;
  return give(status, stream_of(stream).capture.graph == nullptr ? cudaStreamCaptureStatusNone
                                                                 : cudaStreamCaptureStatusActive);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode*) { return cudaSuccess; }
}
