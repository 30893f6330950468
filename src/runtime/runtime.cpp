#include "runtime/runtime.hpp"

#include <fcntl.h>
#include <sys/mman.h>

namespace wavecast::runtime {
namespace {

thread_local cudaError_t last_error = cudaSuccess;

struct KnownError {
  Status status;
  cudaError_t error;
  const char* name;
  const char* words;
};
constexpr std::array<KnownError, 11> known_errors = {{
    {Status::ok, cudaSuccess, "cudaSuccess", "no error"},
    {Status::invalid_value, cudaErrorInvalidValue, "cudaErrorInvalidValue", "invalid argument"},
    {Status::out_of_memory, cudaErrorMemoryAllocation, "cudaErrorMemoryAllocation",
     "out of memory"},
    {Status::invalid_configuration, cudaErrorInvalidConfiguration, "cudaErrorInvalidConfiguration",
     "invalid configuration argument"},
    {Status::too_many_resources, cudaErrorLaunchOutOfResources, "cudaErrorLaunchOutOfResources",
     "too many resources requested for launch"},
    {Status::too_many_blocks, cudaErrorCooperativeLaunchTooLarge,
     "cudaErrorCooperativeLaunchTooLarge", "too many blocks in cooperative launch"},
    {Status::no_code, cudaErrorNoKernelImageForDevice, "cudaErrorNoKernelImageForDevice",
     "no kernel image is available for execution on the device"},
    {Status::kernel_fault, cudaErrorLaunchFailure, "cudaErrorLaunchFailure",
     "unspecified launch failure"},
    {Status::wants_bytes, cudaErrorNotSupported, "cudaErrorNotSupported",
     "operation not covered by wavecast record"},
    {Status::wants_bytes, cudaErrorInvalidDevice, "cudaErrorInvalidDevice",
     "invalid device ordinal"},
    {Status::wants_bytes, cudaErrorInvalidSymbol, "cudaErrorInvalidSymbol",
     "invalid device symbol"},
}};

const KnownError* find_error(cudaError_t error) {
  for (const KnownError& known : known_errors) {
    if (known.error == error) return &known;
  }
  return nullptr;
}

// Never destroyed, since a program's own destructors may still call the runtime.
std::recursive_mutex& the_mutex() {
  static auto* const mutex = new std::recursive_mutex;
  return *mutex;
}

}  // namespace

Runtime::Runtime() {
  Reply facts = connection.ask(Request::describe_gpu);
  gpu = facts.take<GpuFacts>();
  memory_file = open(std::string(facts.take_text()).c_str(), O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, memory_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                      memory_file, 0);
  if (memory == MAP_FAILED) {
    std::fputs(connection.is_open()
                   ? "wavecast: the program cannot map the GPU's memory. Lift 'ulimit -v'.\n"
                   : "wavecast: only one process at a time can be recorded.\n",
               stderr);
    std::_Exit(EXIT_FAILURE);
  }
  madvise(memory, memory_bytes, MADV_DONTDUMP);
  memory_start = address_of(memory);
  connection.ask(Request::use_memory, memory_start);
}

const std::pair<const uint64_t, Allocation>* Runtime::allocation_around(const void* pointer) const {
  auto found = allocations.upper_bound(address_of(pointer));
  if (found == allocations.begin()) return nullptr;
  --found;
  return address_of(pointer) - found->first < found->second.bytes ? &*found : nullptr;
}

bool Runtime::is_on_device(const void* pointer) const {
  const auto* found = allocation_around(pointer);
  return address_of(pointer) - memory_start < memory_bytes &&
         (found == nullptr || found->second.type != cudaMemoryTypeHost);
}

Call::Call() : lock_(the_mutex()) {}

Runtime* Call::operator->() const {
  static auto* const runtime = new Runtime;
  // The recording has ended, as by Ctrl-C, so nothing more that the program does can count.
  if (!runtime->connection.is_open()) {
    std::fflush(nullptr);
    std::_Exit(EXIT_FAILURE);
  }
  return runtime;
}

cudaError_t noted(cudaError_t error) {
  if (error != cudaSuccess) last_error = error;
  return error;
}

cudaError_t outcome(const Reply& reply) {
  for (const KnownError& known : known_errors) {
    if (known.status == reply.status) return noted(known.error);
  }
  return noted(cudaErrorUnknown);
}

}  // namespace wavecast::runtime

using namespace wavecast::runtime;

extern "C" {

// The functions that are not covered all lead here. A library's call succeeds, so that the program
// goes on and the rest of it is recorded.
int wavecast_not_covered(const char* name, int is_of_runtime) {
  Call().ask(Request::not_covered, std::string_view(name));
  return is_of_runtime != 0 ? noted(cudaErrorNotSupported) : 0;
}

cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetLastError() {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

const char* cudaGetErrorName(cudaError_t error) {
  return find_error(error) == nullptr ? "cudaErrorUnknown" : find_error(error)->name;
}

const char* cudaGetErrorString(cudaError_t error) {
  return find_error(error) == nullptr ? "unknown error" : find_error(error)->words;
}
}
