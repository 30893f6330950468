// The one device, and what it says of itself.
#include "runtime/runtime.hpp"

using namespace wavecast::runtime;

namespace wavecast::runtime {
namespace {

// Those that a GPU file lacks are the same on every GPU since Volta. Any other attribute is 0.
std::map<cudaDeviceAttr, int> attributes_of(const GpuFacts& gpu) {
  return {
      {cudaDevAttrMaxThreadsPerBlock, gpu.threads_per_block},
      {cudaDevAttrMaxBlockDimX, gpu.threads_per_block},
      {cudaDevAttrMaxBlockDimY, gpu.threads_per_block},
      {cudaDevAttrMaxBlockDimZ, gpu.block_z},
      {cudaDevAttrMaxGridDimX, gpu.grid_x},
      {cudaDevAttrMaxGridDimY, gpu.grid_y},
      {cudaDevAttrMaxGridDimZ, gpu.grid_z},
      {cudaDevAttrMaxSharedMemoryPerBlock, gpu.shared_per_block},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu.shared_with_opt_in},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, gpu.shared_per_sm},
      {cudaDevAttrReservedSharedMemoryPerBlock, gpu.reserved_shared},
      {cudaDevAttrMaxRegistersPerBlock, gpu.registers_per_block},
      {cudaDevAttrMaxRegistersPerMultiprocessor, gpu.registers_per_sm},
      {cudaDevAttrMaxThreadsPerMultiProcessor, gpu.threads_per_sm},
      {cudaDevAttrMaxBlocksPerMultiprocessor, gpu.blocks_per_sm},
      {cudaDevAttrMultiProcessorCount, gpu.sms},
      {cudaDevAttrComputeCapabilityMajor, gpu.major},
      {cudaDevAttrComputeCapabilityMinor, gpu.minor},
      {cudaDevAttrClockRate, gpu.clock_khz},
      {cudaDevAttrMemoryClockRate, gpu.memory_clock_khz},
      {cudaDevAttrGlobalMemoryBusWidth, gpu.bus_bits},
      {cudaDevAttrL2CacheSize, gpu.l2_bytes},
      {cudaDevAttrCooperativeLaunch, gpu.has_cooperative_launch},
      {cudaDevAttrClusterLaunch, gpu.has_clusters},
      {cudaDevAttrWarpSize, 32},
      {cudaDevAttrTotalConstantMemory, 65536},
      {cudaDevAttrMaxPitch, INT32_MAX},
      {cudaDevAttrTextureAlignment, 512},
      {cudaDevAttrSurfaceAlignment, 512},
      {cudaDevAttrTexturePitchAlignment, 32},
      {cudaDevAttrMaxTexture1DWidth, 131072},
      {cudaDevAttrMaxTexture1DLinearWidth, 1 << 28},
      {cudaDevAttrMaxTexture2DWidth, 131072},
      {cudaDevAttrMaxTexture2DHeight, 65536},
      {cudaDevAttrMaxTexture3DWidth, 16384},
      {cudaDevAttrMaxTexture3DHeight, 16384},
      {cudaDevAttrMaxTexture3DDepth, 16384},
      {cudaDevAttrAsyncEngineCount, 2},
      {cudaDevAttrGpuOverlap, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrHostRegisterSupported, 1},
      {cudaDevAttrConcurrentKernels, 1},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrStreamPrioritiesSupported, 1},
      {cudaDevAttrGlobalL1CacheSupported, 1},
      {cudaDevAttrLocalL1CacheSupported, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrConcurrentManagedAccess, 1},
      {cudaDevAttrComputePreemptionSupported, 1},
      {cudaDevAttrMemoryPoolsSupported, 1},
  };
}

int attribute(cudaDeviceAttr which) {
  static const auto* const all = new std::map(attributes_of(Call()->gpu));
  const auto found = all->find(which);
  return found == all->end() ? 0 : found->second;
}

void describe_limits(cudaDeviceProp& to, const GpuFacts& gpu) {
  const auto bytes = [](cudaDeviceAttr which) { return static_cast<size_t>(attribute(which)); };
  const auto set = [](int* sides, std::initializer_list<cudaDeviceAttr> which) {
    for (const cudaDeviceAttr one : which) *sides++ = attribute(one);
  };
  to.maxThreadsPerBlock = gpu.threads_per_block;
  to.maxThreadsPerMultiProcessor = gpu.threads_per_sm;
  to.maxBlocksPerMultiProcessor = gpu.blocks_per_sm;
  to.regsPerBlock = gpu.registers_per_block;
  to.regsPerMultiprocessor = gpu.registers_per_sm;
  set(to.maxThreadsDim,
      {cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ});
  set(to.maxGridSize, {cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ});
  set(&to.maxTexture1D, {cudaDevAttrMaxTexture1DWidth});
  set(to.maxTexture2D, {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight});
  set(to.maxSurface2D, {cudaDevAttrMaxTexture2DWidth, cudaDevAttrMaxTexture2DHeight});
  set(to.maxTexture3D,
      {cudaDevAttrMaxTexture3DWidth, cudaDevAttrMaxTexture3DHeight, cudaDevAttrMaxTexture3DDepth});
  to.sharedMemPerBlock = bytes(cudaDevAttrMaxSharedMemoryPerBlock);
  to.sharedMemPerBlockOptin = bytes(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  to.sharedMemPerMultiprocessor = bytes(cudaDevAttrMaxSharedMemoryPerMultiprocessor);
  to.reservedSharedMemPerBlock = bytes(cudaDevAttrReservedSharedMemoryPerBlock);
  to.totalConstMem = bytes(cudaDevAttrTotalConstantMemory);
  to.memPitch = bytes(cudaDevAttrMaxPitch);
  to.textureAlignment = to.surfaceAlignment = bytes(cudaDevAttrTextureAlignment);
  to.texturePitchAlignment = bytes(cudaDevAttrTexturePitchAlignment);
}

cudaError_t check_device(int device) {
  return noted(device == 0 ? cudaSuccess : cudaErrorInvalidDevice);
}

std::map<cudaLimit, size_t>& limits() {
  static auto* const all = new std::map<cudaLimit, size_t>{{cudaLimitStackSize, 1024},
                                                           {cudaLimitPrintfFifoSize, 1 << 20},
                                                           {cudaLimitMallocHeapSize, 8 << 20}};
  return *all;
}

}  // namespace
}  // namespace wavecast::runtime

extern "C" {

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (device != 0) return check_device(device);
  const GpuFacts gpu = Call()->gpu;
  cudaDeviceProp to{};
  std::memcpy(to.name, gpu.name.data(), sizeof to.name);
  to.totalGlobalMem = gpu.dram_bytes;
  to.major = gpu.major;
  to.minor = gpu.minor;
  to.multiProcessorCount = gpu.sms;
  to.l2CacheSize = gpu.l2_bytes;
  to.memoryBusWidth = gpu.bus_bits;
  to.cooperativeLaunch = gpu.has_cooperative_launch;
  to.clusterLaunch = gpu.has_clusters;
  to.warpSize = attribute(cudaDevAttrWarpSize);
  to.asyncEngineCount = attribute(cudaDevAttrAsyncEngineCount);
  to.canMapHostMemory = to.hostRegisterSupported = to.concurrentKernels = to.unifiedAddressing = 1;
  to.streamPrioritiesSupported = to.globalL1CacheSupported = to.localL1CacheSupported = 1;
  to.managedMemory = to.concurrentManagedAccess = to.computePreemptionSupported =
      to.memoryPoolsSupported = 1;
  describe_limits(to, gpu);
#if CUDART_VERSION < 13000
  to.clockRate = gpu.clock_khz;
  to.memoryClockRate = gpu.memory_clock_khz;
  to.deviceOverlap = 1;
  to.maxTexture1DLinear = attribute(cudaDevAttrMaxTexture1DLinearWidth);
#endif
  return give(properties, to);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr which, int device) {
  return device == 0 ? give(value, attribute(which)) : check_device(device);
}

cudaError_t cudaGetDeviceCount(int* count) { return give(count, 1); }
cudaError_t cudaGetDevice(int* device) { return give(device, 0); }
cudaError_t cudaSetDevice(int device) { return check_device(device); }
cudaError_t cudaInitDevice(int device, unsigned, unsigned) { return check_device(device); }
cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp*) { return give(device, 0); }
cudaError_t cudaDeviceCanAccessPeer(int* can_access, int, int) { return give(can_access, 0); }
cudaError_t cudaDriverGetVersion(int* version) { return give(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return give(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceFlags(unsigned* flags) { return give(flags, cudaDeviceMapHost); }
cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* config) {
  return give(config, cudaFuncCachePreferNone);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  constexpr int levels = 5;
  if (least != nullptr) *least = 0;
  if (greatest != nullptr) *greatest = -levels;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetLimit(size_t* value, cudaLimit limit) {
  const Call call;
  return give(value, limits()[limit]);
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
  const Call call;
  limits()[limit] = value;
  return cudaSuccess;
}

// These are hints, or concern only a real device.
cudaError_t cudaSetDeviceFlags(unsigned) { return cudaSuccess; }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }
cudaError_t cudaDeviceSetSharedMemConfig(cudaSharedMemConfig) { return cudaSuccess; }
cudaError_t cudaDeviceReset() { return cudaSuccess; }
cudaError_t cudaCtxResetPersistingL2Cache() { return cudaSuccess; }
cudaError_t cudaProfilerStart() { return cudaSuccess; }
cudaError_t cudaProfilerStop() { return cudaSuccess; }
}
