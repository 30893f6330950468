// The registration calls that nvcc's code makes, launches, and questions about kernels.
#include "runtime/runtime.hpp"

using namespace wavecast::runtime;

namespace wavecast::runtime {
namespace {

struct Module {
  const void* code;
  std::optional<uint32_t> number;  // It is sent only once it is used.

  uint32_t sent(const Call& call) {
    if (!number) number = call->connection.add_module(code);
    return *number;
  }
};

struct Kernel {
  Module* module;
  std::string name;
  std::optional<KernelFacts> facts;
  std::vector<Parameter> parameters;
  std::optional<int> most_dynamic_shared_bytes;
  int carveout_pct = -1;
};

struct Variable {
  Module* module;
  std::string name;
  size_t bytes;
  uint64_t address = 0;
};

// By the host's addresses for them.
struct Registry {
  std::map<const void*, Kernel> kernels;
  std::map<const void*, Variable> variables;
};

Registry& registry() {
  static auto* const all = new Registry;
  return *all;
}

struct Configuration {
  dim3 grid, block;
  size_t shared_bytes;
  cudaStream_t stream;
};
thread_local std::vector<Configuration> configurations;

Module* module_of(void** handle) { return reinterpret_cast<Module*>(handle); }

// Null if it has no code that wavecast can read.
Kernel* find_kernel(const Call& call, const void* function) {
  const auto found = registry().kernels.find(function);
  if (found == registry().kernels.end()) return nullptr;
  Kernel& kernel = found->second;
  if (kernel.facts) return &kernel;
  Reply reply = call.ask(Request::find_kernel, kernel.module->sent(call), kernel.name);
  if (reply.status != Status::ok) return nullptr;
  kernel.facts = reply.take<KernelFacts>();
  while (!reply.is_used_up()) kernel.parameters.push_back(reply.take<Parameter>());
  return &kernel;
}

int most_dynamic_shared_bytes(const Call& call, const Kernel& kernel) {
  return kernel.most_dynamic_shared_bytes.value_or(call->gpu.shared_per_block -
                                                   kernel.facts->static_shared_bytes);
}

LaunchShape shape_of(const Kernel& kernel, dim3 grid, dim3 block, size_t shared_bytes, dim3 cluster,
                     bool is_cooperative = false) {
  const auto sides = [](dim3 shape) { return std::array<uint32_t, 3>{shape.x, shape.y, shape.z}; };
  return {kernel.facts->kernel, sides(grid),         sides(block),  sides(cluster),
          shared_bytes,         kernel.carveout_pct, is_cooperative};
}

const cudaLaunchAttributeValue* find_attribute(const cudaLaunchConfig_t& config,
                                               cudaLaunchAttributeID id) {
  for (unsigned i = 0; i < config.numAttrs; ++i) {
    if (config.attrs[i].id == id) return &config.attrs[i].val;
  }
  return nullptr;
}

dim3 cluster_of(const cudaLaunchConfig_t& config) {
  const cudaLaunchAttributeValue* value =
      find_attribute(config, cudaLaunchAttributeClusterDimension);
  return value == nullptr ? dim3(0, 0, 0)
                          : dim3(value->clusterDim.x, value->clusterDim.y, value->clusterDim.z);
}

// Blocks on an SM, and clusters on the chip.
std::optional<std::array<int, 2>> resident(const void* function, dim3 block, size_t shared_bytes,
                                           dim3 cluster) {
  const Call call;
  const Kernel* kernel = find_kernel(call, function);
  if (kernel == nullptr) return std::nullopt;
  if (shared_bytes > static_cast<size_t>(most_dynamic_shared_bytes(call, *kernel)))
    return std::array{0, 0};
  return call.ask(Request::occupancy, shape_of(*kernel, cluster, block, shared_bytes, cluster))
      .take<std::array<int, 2>>();
}

}  // namespace

Work launch_work(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                 bool is_cooperative, dim3 cluster) {
  const Call call;
  const Kernel* kernel = find_kernel(call, function);
  if (kernel == nullptr ||
      shared_bytes > static_cast<size_t>(most_dynamic_shared_bytes(call, *kernel)))
    return [error = kernel == nullptr ? cudaErrorNoKernelImageForDevice : cudaErrorInvalidValue](
               uint64_t, bool) { return noted(error); };
  std::string bytes;
  for (const Parameter& parameter : kernel->parameters) {
    bytes.resize(parameter.offset);
    bytes.append(static_cast<const char*>(*arguments++), parameter.bytes);
  }
  // A kernel may be given the host's own address of memory that was registered.
  for (size_t at = 0; at + sizeof(void*) <= bytes.size(); at += sizeof(void*)) {
    void* pointer = nullptr;
    std::memcpy(&pointer, &bytes[at], sizeof pointer);
    if (call->allocation_around(pointer) != nullptr &&
        cudaHostGetDevicePointer(&pointer, pointer, 0) == cudaSuccess)
      std::memcpy(&bytes[at], &pointer, sizeof pointer);
  }
  return [shape = shape_of(*kernel, grid, block, shared_bytes, cluster, is_cooperative), bytes](
             uint64_t stream, bool is_in_graph) {
    return outcome(Call().ask(Request::launch, stream, shape, is_in_graph, bytes));
  };
}

char* symbol_address(const void* symbol) {
  const Call call;
  const auto found = registry().variables.find(symbol);
  // The host names a managed variable by its place on the device.
  if (found == registry().variables.end())
    return call->is_on_device(symbol) ? pointer_to<char*>(address_of(symbol)) : nullptr;
  Variable& variable = found->second;
  if (variable.address == 0)
    variable.address =
        call.ask(Request::find_variable, variable.module->sent(call), variable.name, false)
            .take<uint64_t>();
  // One that no kernel uses may have been left out of the code.
  void* spare = nullptr;
  if (variable.address == 0 && cudaMalloc(&spare, variable.bytes) == cudaSuccess)
    variable.address = address_of(spare);
  return pointer_to<char*>(variable.address);
}

}  // namespace wavecast::runtime

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the toolkit's headers
// name these.
extern "C" {

void** __cudaRegisterFatBinary(void* code) {
  return reinterpret_cast<void**>(new Module{code, std::nullopt});
}
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}

void __cudaRegisterFunction(void** module, const char* function, char*, const char* name, int,
                            uint3*, uint3*, dim3*, dim3*, int*) {
  const Call call;
  registry().kernels.emplace(function, Kernel{module_of(module), name});
}

void __cudaRegisterVar(void** module, char* variable, char*, const char* name, int, size_t bytes,
                       int, int) {
  const Call call;
  registry().variables.emplace(variable, Variable{module_of(module), name, bytes});
}

void __cudaRegisterManagedVar(void** module, void** pointer, char*, const char* name, int,
                              size_t bytes, int, int) {
  const Call call;
  const auto address =
      call.ask(Request::find_variable, module_of(module)->sent(call), std::string_view(name), true)
          .take<uint64_t>();
  *pointer = address == 0 ? std::calloc(bytes, 1) : pointer_to(address);
}

char __cudaInitModule(void**) { return 1; }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  if (configurations.empty()) return noted(cudaErrorMissingConfiguration);
  const Configuration& last = configurations.back();
  std::tie(*grid, *block, *shared_bytes, *static_cast<cudaStream_t*>(stream)) =
      std::tie(last.grid, last.block, last.shared_bytes, last.stream);
  configurations.pop_back();
  return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void** kernel, const void* function) {
  return give(kernel, function);
}

cudaError_t __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return submit(stream, launch_work(function, grid, block, arguments, shared_bytes));
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return submit(stream, launch_work(function, grid, block, arguments, shared_bytes, true));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                void** arguments) {
  const cudaLaunchAttributeValue* value = find_attribute(*config, cudaLaunchAttributeCooperative);
  return submit(
      config->stream,
      launch_work(function, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes,
                  value != nullptr && value->cooperative != 0, cluster_of(*config)));
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  *address = symbol_address(symbol);
  return noted(*address == nullptr ? cudaErrorInvalidSymbol : cudaSuccess);
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  const Call call;
  const auto found = registry().variables.find(symbol);
  return found == registry().variables.end() ? noted(cudaErrorInvalidSymbol)
                                             : give(bytes, found->second.bytes);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  const Call call;
  const Kernel* kernel = find_kernel(call, function);
  if (kernel == nullptr) return noted(cudaErrorNoKernelImageForDevice);
  const KernelFacts& facts = *kernel->facts;
  cudaFuncAttributes own{};
  own.sharedSizeBytes = static_cast<size_t>(facts.static_shared_bytes);
  own.localSizeBytes = static_cast<size_t>(facts.local_bytes);
  own.maxThreadsPerBlock = facts.most_threads;
  own.numRegs = facts.registers;
  own.ptxVersion = facts.ptx_architecture;
  own.binaryVersion = 10 * call->gpu.major + call->gpu.minor;
  own.maxDynamicSharedSizeBytes = most_dynamic_shared_bytes(call, *kernel);
  own.preferredShmemCarveout = kernel->carveout_pct;
  own.requiredClusterWidth = facts.cluster[0];
  own.requiredClusterHeight = facts.cluster[1];
  own.requiredClusterDepth = facts.cluster[2];
  return give(attributes, own);
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  const Call call;
  Kernel* kernel = find_kernel(call, function);
  if (kernel == nullptr) return noted(cudaErrorNoKernelImageForDevice);
  if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) kernel->carveout_pct = value;
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return cudaSuccess;
  if (value < 0 || value > call->gpu.shared_with_opt_in - kernel->facts->static_shared_bytes)
    return noted(cudaErrorInvalidValue);
  kernel->most_dynamic_shared_bytes = value;
  return cudaSuccess;
}

cudaError_t cudaFuncSetCacheConfig(const void*, cudaFuncCache) { return cudaSuccess; }
cudaError_t cudaFuncSetSharedMemConfig(const void*, cudaSharedMemConfig) { return cudaSuccess; }

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned) {
  const auto counts = resident(function, static_cast<unsigned>(threads), shared_bytes, {0, 0, 0});
  return counts ? give(blocks, counts->front()) : noted(cudaErrorNoKernelImageForDevice);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, 0);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  const auto counts =
      resident(function, config->blockDim, config->dynamicSmemBytes, cluster_of(*config));
  return counts ? give(clusters, counts->back()) : noted(cudaErrorNoKernelImageForDevice);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                 const cudaLaunchConfig_t* config) {
  constexpr unsigned portable_blocks = 8;
  unsigned size = portable_blocks;
  while (size > 0 && resident(function, config->blockDim, config->dynamicSmemBytes, size)
                             .value_or(std::array{0, 0})
                             .back() == 0)
    --size;
  return give(blocks, size);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* function,
                                                      int blocks, int threads) {
  size_t fits = 0;
  for (size_t step = size_t{1} << 20; step > 0; step /= 2) {
    if (resident(function, static_cast<unsigned>(threads), fits + step, {0, 0, 0})
            .value_or(std::array{0, 0})
            .front() >= blocks)
      fits += step;
  }
  return give(bytes, fits);
}
}
