// The driver's calls that allocate, copy and wait. Where several calls share one handler, their
// parameters start alike.
#include "measure/capture/capture.hpp"

namespace wavecast::capture {
namespace {

using protocol::Residence;

void allocated(uint64_t address, uint64_t bytes, Residence residence = Residence::device) {
  ask(Request::allocate, bytes, residence, address);
}

// 0 for the host's own memory.
uint64_t on_device(CUdeviceptr address) {
  CUmemorytype type = CU_MEMORYTYPE_HOST;
  cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address);
  return type == CU_MEMORYTYPE_HOST ? 0 : address;
}

// Without a stream, the host waits for it.
void copied(const Copy& copy, std::optional<CUstream> stream) {
  if (copy.bytes() == 0 || (copy.to.address | copy.from.address) == 0 ||
      (stream && is_capturing(*stream)))
    return;
  ask(Request::copy, stream_number(stream.value_or(nullptr)), copy);
  if (!stream) ask(Request::synchronize, default_stream);
}

void copied(uint64_t to, uint64_t from, uint64_t bytes,
            std::optional<CUstream> stream = std::nullopt) {
  copied({{to, 0, 0}, {from, 0, 0}, bytes, 1, 1, false}, stream);
}

template <class Box>
void copied_box(const Box& box, uint64_t slices, std::optional<CUstream> stream = std::nullopt) {
  const auto address = [](CUmemorytype type, CUdeviceptr pointer) {
    return type == CU_MEMORYTYPE_DEVICE || type == CU_MEMORYTYPE_UNIFIED ? on_device(pointer) : 0;
  };
  copied(address(box.dstMemoryType, box.dstDevice), address(box.srcMemoryType, box.srcDevice),
         box.WidthInBytes * box.Height * slices, stream);
}

void filled(uint64_t to, uint64_t bytes, CUstream stream = nullptr) {
  if (bytes > 0 && !is_capturing(stream))
    ask(Request::fill, stream_number(stream), Copy{{to, 0, 0}, {}, bytes, 1, 1, false}, uint8_t{0});
}

void add_allocations(Handlers& all) {
  for (const char* name : {"cuMemAlloc", "cuMemAllocAsync", "cuMemAllocFromPoolAsync"})
    handle(
        all, name, +[](const cuMemAlloc_v2_params& call) { allocated(*call.dptr, call.bytesize); });
  handle(
      all, "cuMemAllocManaged", +[](const cuMemAlloc_v2_params& call) {
        allocated(*call.dptr, call.bytesize, Residence::managed);
      });
  for (const char* name : {"cuMemAllocHost", "cuMemHostAlloc"})
    handle(
        all, name, +[](const cuMemAlloc_v2_params& call) {
          allocated(*call.dptr, call.bytesize, Residence::host);
        });
  handle(
      all, "cuMemAllocPitch", +[](const cuMemAllocPitch_v2_params& call) {
        allocated(*call.dptr, *call.pPitch * call.Height);
      });
  handle(
      all, "cuMemMap", +[](const cuMemMap_params& call) { allocated(call.ptr, call.size); });
  for (const char* name : {"cuMemFree", "cuMemFreeAsync", "cuMemFreeHost", "cuMemUnmap"})
    handle(
        all, name,
        +[](const cuMemFree_v2_params& call) { ask(Request::release, uint64_t{call.dptr}); });
}

void add_copies(Handlers& all) {
  for (const char* name : {"cuMemcpy", "cuMemcpyHtoD", "cuMemcpyDtoH", "cuMemcpyDtoD"})
    handle(
        all, name, +[](const cuMemcpy_params& call) {
          copied(on_device(call.dst), on_device(call.src), call.ByteCount);
        });
  for (const char* name :
       {"cuMemcpyAsync", "cuMemcpyHtoDAsync", "cuMemcpyDtoHAsync", "cuMemcpyDtoDAsync"})
    handle(
        all, name, +[](const cuMemcpyAsync_params& call) {
          copied(on_device(call.dst), on_device(call.src), call.ByteCount, call.hStream);
        });
  for (const char* name : {"cuMemcpy2D", "cuMemcpy2DUnaligned"})
    handle(
        all, name, +[](const cuMemcpy2D_v2_params& call) { copied_box(*call.pCopy, 1); });
  handle(
      all, "cuMemcpy2DAsync",
      +[](const cuMemcpy2DAsync_v2_params& call) { copied_box(*call.pCopy, 1, call.hStream); });
  handle(
      all, "cuMemcpy3D",
      +[](const cuMemcpy3D_v2_params& call) { copied_box(*call.pCopy, call.pCopy->Depth); });
  handle(
      all, "cuMemcpy3DAsync", +[](const cuMemcpy3DAsync_v2_params& call) {
        copied_box(*call.pCopy, call.pCopy->Depth, call.hStream);
      });
  handle(
      all, "cuMemsetD8", +[](const cuMemsetD8_v2_params& call) { filled(call.dstDevice, call.N); });
  handle(
      all, "cuMemsetD32",
      +[](const cuMemsetD32_v2_params& call) { filled(call.dstDevice, call.N * sizeof call.ui); });
  handle(
      all, "cuMemsetD8Async",
      +[](const cuMemsetD8Async_params& call) { filled(call.dstDevice, call.N, call.hStream); });
  handle(
      all, "cuMemsetD32Async", +[](const cuMemsetD32Async_params& call) {
        filled(call.dstDevice, call.N * sizeof call.ui, call.hStream);
      });
  handle(
      all, "cuMemsetD2D8", +[](const cuMemsetD2D8_v2_params& call) {
        filled(call.dstDevice, call.Width * call.Height);
      });
  handle(
      all, "cuMemsetD2D8Async", +[](const cuMemsetD2D8Async_params& call) {
        filled(call.dstDevice, call.Width * call.Height, call.hStream);
      });
}

}  // namespace

Handlers queue_handlers() {
  Handlers all;
  add_allocations(all);
  add_copies(all);
  all["cuCtxSynchronize"] = [](const void*) { ask(Request::synchronize, every_stream); };
  handle(
      all, "cuStreamSynchronize", +[](const cuStreamSynchronize_params& call) {
        ask(Request::synchronize, stream_number(call.hStream));
      });
  handle(
      all, "cuStreamCreateWithPriority", +[](const cuStreamCreateWithPriority_params& call) {
        ask(Request::add_stream, stream_number(*call.phStream), call.priority);
      });
  for (const char* name : {"cuEventRecord", "cuEventRecordWithFlags"}) {
    handle(
        all, name, +[](const cuEventRecord_params& call) {
          if (!is_capturing(call.hStream))
            ask(Request::record_event, stream_number(call.hStream), number_of(call.hEvent));
        });
  }
  handle(
      all, "cuEventSynchronize", +[](const cuEventSynchronize_params& call) {
        ask(Request::await_event, every_stream, number_of(call.hEvent));
      });
  handle(
      all, "cuStreamWaitEvent", +[](const cuStreamWaitEvent_params& call) {
        if (!is_capturing(call.hStream))
          ask(Request::await_event, stream_number(call.hStream), number_of(call.hEvent));
      });
  return all;
}

}  // namespace wavecast::capture
