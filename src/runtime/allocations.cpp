// Memory of every kind. It all lies in one mapping that wavecast shares, so that kernels can reach
// it.
#include <sys/mman.h>

#include "runtime/runtime.hpp"

using namespace wavecast::runtime;

namespace wavecast::runtime {
namespace {

using protocol::Residence;

constexpr size_t pitch_unit_bytes = 512;  // As the driver's.

#if CUDART_VERSION < 13000
using Location = int;
#else
using Location = cudaMemLocation;
#endif

cudaError_t allocate(void** pointer, size_t bytes, cudaMemoryType type) {
  if (bytes == 0) return give(pointer, nullptr);
  const Call call;
  const Residence residence = type == cudaMemoryTypeDevice ? Residence::device
                              : type == cudaMemoryTypeHost ? Residence::host
                                                           : Residence::managed;
  Reply reply = call.ask(Request::allocate, uint64_t{bytes}, residence, uint64_t{0});
  if (reply.status != Status::ok) return outcome(reply);
  const auto address = reply.take<uint64_t>();
  call->allocations[address] = {bytes, type, address};
  return give(pointer, pointer_to(address));
}

cudaError_t release(const void* pointer) {
  if (pointer == nullptr) return cudaSuccess;
  const Call call;
  if (call->allocations.erase(address_of(pointer)) == 0) return noted(cudaErrorInvalidValue);
  return outcome(call.ask(Request::release, address_of(pointer)));
}

std::pair<uint64_t, uint64_t> pages_around(const void* pointer, uint64_t bytes) {
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  const uint64_t start = address_of(pointer) / page * page;
  return {start, (address_of(pointer) + bytes + page - 1) / page * page - start};
}

// The program's own pages become a second view of shared ones, with the same contents.
cudaError_t share_with_kernels(const Call& call, uint64_t address, Allocation& allocation) {
  const auto [start, bytes] = pages_around(pointer_to(address), allocation.bytes);
  const auto page = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  Reply reply = call.ask(Request::allocate, bytes + page, Residence::host, uint64_t{0});
  if (reply.status != Status::ok) return outcome(reply);
  const uint64_t shared = (reply.take<uint64_t>() + page - 1) / page * page;
  std::memcpy(pointer_to(shared), pointer_to(start), bytes);
  if (mmap(pointer_to(start), bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
           call->memory_file, static_cast<off_t>(shared - call->memory_start)) == MAP_FAILED)
    return noted(cudaErrorMemoryAllocation);
  allocation.device_address = shared + (address - start);
  return cudaSuccess;
}

// The allocator may give these pages back to the system, and expect zeros there afterwards.
void stop_sharing(const void* pointer, const Allocation& allocation) {
  const auto [start, bytes] = pages_around(pointer, allocation.bytes);
  void* own = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (own == MAP_FAILED) return;
  std::memcpy(own, pointer_to(start), bytes);
  mremap(own, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pointer_to(start));
}

}  // namespace
}  // namespace wavecast::runtime

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return allocate(pointer, bytes, cudaMemoryTypeManaged);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) {
  return cudaMallocHost(pointer, bytes);
}
cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t) {
  return cudaMalloc(pointer, bytes);
}
cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, cudaMemPool_t, cudaStream_t) {
  return cudaMalloc(pointer, bytes);
}
cudaError_t cudaFree(void* pointer) { return release(pointer); }
cudaError_t cudaFreeHost(void* pointer) { return release(pointer); }

// What a graph frees, its next launch would allocate again.
cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return submit(stream, [=](uint64_t, bool is_in_graph) {
    return is_in_graph ? cudaSuccess : release(pointer);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t row_bytes, size_t rows) {
  *pitch = (row_bytes + pitch_unit_bytes - 1) / pitch_unit_bytes * pitch_unit_bytes;
  return cudaMalloc(pointer, *pitch * rows);
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* to, cudaExtent extent) {
  *to = {nullptr, 0, extent.width, extent.height};
  return cudaMallocPitch(&to->ptr, &to->pitch, extent.width, extent.height * extent.depth);
}

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
  const Call call;
  call->allocations.emplace(address_of(pointer), Allocation{bytes, cudaMemoryTypeHost});
  return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* pointer) {
  const Call call;
  const auto registered = call->allocations.extract(address_of(pointer));
  if (!registered) return noted(cudaErrorInvalidValue);
  if (registered.mapped().device_address != 0) stop_sharing(pointer, registered.mapped());
  return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void** on_device, void* on_host, unsigned) {
  const Call call;
  const auto* found = call->allocation_around(on_host);
  if (found == nullptr) return noted(cudaErrorInvalidValue);
  Allocation& allocation = call->allocations[found->first];
  const cudaError_t error = allocation.device_address == 0
                                ? share_with_kernels(call, found->first, allocation)
                                : cudaSuccess;
  return error != cudaSuccess
             ? error
             : give(on_device,
                    pointer_to(allocation.device_address + address_of(on_host) - found->first));
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  const Call call;
  const auto* found = call->allocation_around(pointer);
  cudaPointerAttributes own{};
  own.type = found != nullptr              ? found->second.type
             : call->is_on_device(pointer) ? cudaMemoryTypeDevice
                                           : cudaMemoryTypeUnregistered;
  if (own.type != cudaMemoryTypeDevice) own.hostPointer = const_cast<void*>(pointer);
  if (own.type != cudaMemoryTypeUnregistered) own.devicePointer = const_cast<void*>(pointer);
  return give(attributes, own);
}

cudaError_t cudaMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  const Call call;
  if (total_bytes != nullptr) *total_bytes = call->gpu.dram_bytes;
  return give(free_bytes, call.ask(Request::free_memory).take<uint64_t>());
}

// There is one pool, and managed memory never has to move.
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int) {
  return give(pool, pointer_to<cudaMemPool_t>(1));
}
cudaError_t cudaDeviceGetMemPool(cudaMemPool_t* pool, int) {
  return cudaDeviceGetDefaultMemPool(pool, 0);
}
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps*) {
  return cudaDeviceGetDefaultMemPool(pool, 0);
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t, size_t) { return cudaSuccess; }
cudaError_t cudaMemAdvise(const void*, size_t, cudaMemoryAdvise, Location) { return cudaSuccess; }
cudaError_t cudaStreamAttachMemAsync(cudaStream_t, void*, size_t, unsigned) { return cudaSuccess; }
#if CUDART_VERSION < 13000
cudaError_t cudaMemPrefetchAsync(const void*, size_t, Location, cudaStream_t) {
  return cudaSuccess;
}
#else
cudaError_t cudaMemPrefetchAsync(const void*, size_t, Location, unsigned, cudaStream_t) {
  return cudaSuccess;
}
#endif
}
