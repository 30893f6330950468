// Captures a program on a GPU. The driver loads this library, which follows its calls through CUPTI
// and tells `wavecast record` of them. Like the stand-in runtime, it is compiled when it is needed.
#include <algorithm>

#include "measure/capture/capture.hpp"

namespace wavecast::capture {
namespace {

// This library's own calls to the driver are not the program's.
thread_local bool is_inside = false;

void CUPTIAPI lend_buffer(uint8_t** buffer, size_t* bytes, size_t* most_records) {
  *bytes = size_t{1} << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used_bytes) {
  const std::lock_guard lock(capture().times_mutex);
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used_bytes, &record) == CUPTI_SUCCESS;) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    // Later versions of this record only add to its end.
    const auto* kernel = reinterpret_cast<const CUpti_ActivityKernel9*>(record);
    capture().times.push_back({kernel->correlationId, kernel->start, kernel->end, kernel->name});
  }
  std::free(buffer);
}

void send_times() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  const std::scoped_lock locks(capture().mutex, capture().times_mutex);
  std::vector<KernelTime>& times = capture().times;
  std::sort(times.begin(), times.end(), [](const KernelTime& one, const KernelTime& other) {
    return std::tie(one.call, one.start_ns) < std::tie(other.call, other.start_ns);
  });
  for (const KernelTime& time : times)
    ask(Request::kernel_time, time.name,
        time.end_ns > time.start_ns ? time.end_ns - time.start_ns : 0);
  times.clear();
}

void CUPTIAPI on_call(void*, CUpti_CallbackDomain, CUpti_CallbackId, const void* details) {
  const auto& call = *static_cast<const CUpti_CallbackData*>(details);
  if (is_inside) return;
  const bool is_entering = call.callbackSite == CUPTI_API_ENTER;
  if (!is_entering && *static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS)
    return;
  std::string_view name = call.functionName;
  name = name.substr(0, name.find('_'));  // Versions, and the forms for a thread's own stream.
  static const auto* const before = new Handlers(launch_handlers());
  static const auto* const after = [] {
    auto* all = new Handlers(code_handlers());
    all->merge(queue_handlers());
    return all;
  }();
  const Handlers& handlers = is_entering ? *before : *after;
  const auto handler = handlers.find(name);
  if (handler == handlers.end()) return;
  const std::lock_guard lock(capture().mutex);
  is_inside = true;
  handler->second(call.functionParams);
  is_inside = false;
}

}  // namespace
}  // namespace wavecast::capture

// NOLINTNEXTLINE(readability-identifier-naming): the driver looks for this name.
extern "C" int InitializeInjection() {
  using namespace wavecast::capture;
  capture().connection.answer_question = answer;
  CUpti_SubscriberHandle subscriber = nullptr;
  const bool has_started =
      cuptiSubscribe(&subscriber, on_call, nullptr) == CUPTI_SUCCESS &&
      cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API) == CUPTI_SUCCESS &&
      cuptiActivityRegisterCallbacks(lend_buffer, take_buffer) == CUPTI_SUCCESS &&
      cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
  if (!has_started)
    ask(Request::not_covered, std::string_view("CUPTI, which another tool may be using"));
  std::atexit(send_times);
  return 1;
}
