// A program to record. Its argument names a scene, and it fails if any result is wrong.
#include <cooperative_groups.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#define CHECK(condition)                                                          \
  if (!(condition)) {                                                             \
    std::fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition); \
    std::exit(1);                                                                 \
  }
#define CUDA(call) CHECK((call) == cudaSuccess)

constexpr int count = 1000, threads = 128, blocks = 8;

__constant__ int weights[2];
__device__ int total = 5;

extern "C" __global__ void add(int n, int amount, int* values) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] += amount;
}

extern "C" __global__ void halve(int n, int* values, int* changed) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n || values[i] == 0) return;
  values[i] /= 2;
  *changed = 1;
}

extern "C" __global__ void weigh(int n, const int* values) {
  __shared__ int partial[threads];
  int i = blockIdx.x * threads + threadIdx.x;
  partial[threadIdx.x] = i < n ? values[i] * weights[i % 2] : 0;
  for (int half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(&total, partial[0]);
}

extern "C" __global__ void sample(cudaTextureObject_t image, int* values) {
  values[threadIdx.x] = tex2D<float>(image, 0.5f * threadIdx.x, 1.5f);
}

extern "C" __global__ void reverse(int n, int* values) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int other = i < n ? values[n - 1 - i] : 0;
  cooperative_groups::this_grid().sync();
  if (i < n) values[i] = other;
}

extern "C" __global__ void greet(int number) { printf("thread %d of %d\n", threadIdx.x, number); }

// It is there only if something stands in for cuBLAS.
extern "C" __attribute__((weak)) int cublasCreate_v2(void** handle);

int* upload_indexes() {
  std::vector<int> indexes(count);
  std::iota(indexes.begin(), indexes.end(), 0);
  int* values;
  CUDA(cudaMalloc(&values, count * sizeof(int)));
  CUDA(cudaMemcpy(values, indexes.data(), count * sizeof(int), cudaMemcpyHostToDevice));
  return values;
}

void check_line(const int* values, int start, int slope) {
  std::vector<int> results(count);
  CUDA(cudaMemcpy(results.data(), values, count * sizeof(int), cudaMemcpyDefault));
  for (int i = 0; i < count; ++i) CHECK(results[i] == start + slope * i);
}

// 999 has ten bits, and one more launch finds nothing to change.
void converge(int* values) {
  int* flag;
  CUDA(cudaMalloc(&flag, sizeof(int)));
  for (int changed = 1; changed != 0;) {
    CUDA(cudaMemset(flag, 0, sizeof(int)));
    halve<<<blocks, threads>>>(count, values, flag);
    CUDA(cudaMemcpy(&changed, flag, sizeof(int), cudaMemcpyDeviceToHost));
  }
  check_line(values, 0, 0);
}

void ignore_results(int* values) {
  int* unread = upload_indexes();
  for (int i = 0; i < 50; ++i) add<<<blocks, threads>>>(count, i, unread);
  add<<<blocks, threads>>>(count, 3, values);
  CUDA(cudaDeviceSynchronize());
  check_line(values, 3, 1);
}

// The launch must see what its buffer held then, however late it is run.
void overwrite_input(int* values) {
  const int ones[] = {1, 1}, zeros[count] = {};
  CUDA(cudaMemcpyToSymbol(weights, ones, sizeof ones));
  weigh<<<blocks, threads>>>(count, values);
  CUDA(cudaMemcpy(values, zeros, sizeof zeros, cudaMemcpyHostToDevice));
  CUDA(cudaMemcpyToSymbol(weights, zeros, sizeof ones));
  CUDA(cudaFree(values));
  int sum = 0;
  CUDA(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  CHECK(sum == 5 + 499500);
}

void use_streams(int* values) {
  const int own_weights[] = {2, -1};
  CUDA(cudaMemcpyToSymbol(weights, own_weights, sizeof own_weights));
  cudaStream_t first, second;
  cudaEvent_t added;
  CUDA(cudaStreamCreate(&first));
  CUDA(cudaStreamCreate(&second));
  CUDA(cudaEventCreate(&added));
  add<<<blocks, threads, 0, first>>>(count, 1, values);
  CUDA(cudaEventRecord(added, first));
  CUDA(cudaStreamWaitEvent(second, added));
  weigh<<<blocks, threads, 0, second>>>(count, values);
  CUDA(cudaStreamSynchronize(second));
  int sum = 0;
  CUDA(cudaMemcpyFromSymbol(&sum, total, sizeof sum));
  CHECK(sum == 5 + 2 * 250000 - 250500);
}

void replay_graph(int* values) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  CUDA(cudaStreamCreate(&stream));
  CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  add<<<blocks, threads, 0, stream>>>(count, 1, values);
  add<<<blocks, threads, 0, stream>>>(count, 10, values);
  CUDA(cudaStreamEndCapture(stream, &graph));
  CUDA(cudaGraphInstantiate(&ready, graph, 0));
  for (int i = 0; i < 3; ++i) CUDA(cudaGraphLaunch(ready, stream));
  CUDA(cudaStreamSynchronize(stream));
  check_line(values, 33, 1);
}

void read_texture(int* values) {
  const float texels[2][4] = {{0, 0, 0, 0}, {10, 20, 40, 80}};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource = {cudaResourceTypeArray};
  CUDA(cudaMallocArray(&resource.res.array.array, &format, 4, 2));
  CUDA(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, sizeof texels[0],
                           sizeof texels[0], 2, cudaMemcpyHostToDevice));
  cudaTextureDesc how = {{cudaAddressModeClamp, cudaAddressModeClamp}, cudaFilterModeLinear};
  cudaTextureObject_t image;
  CUDA(cudaCreateTextureObject(&image, &resource, &how, nullptr));
  sample<<<1, 10>>>(image, values);
  std::vector<int> results(10);
  CUDA(cudaMemcpy(results.data(), values, 10 * sizeof(int), cudaMemcpyDeviceToHost));
  CHECK(results == std::vector<int>({10, 10, 15, 20, 30, 40, 60, 80, 80, 80}));
}

void cooperate(int* values) {
  int n = count;
  void* arguments[] = {&n, &values};
  CUDA(cudaLaunchCooperativeKernel((void*)reverse, blocks, threads, arguments));
  check_line(values, count - 1, -1);
}

void share_with_host() {
  int *managed, *pinned;
  CUDA(cudaMallocManaged(&managed, count * sizeof(int)));
  CUDA(cudaHostAlloc(&pinned, count * sizeof(int), cudaHostAllocMapped));
  for (int* values : {managed, pinned}) {
    std::iota(values, values + count, 0);
    add<<<blocks, threads>>>(count, 7, values);
    CUDA(cudaDeviceSynchronize());
    CHECK(values[0] == 7 && values[count - 1] == count + 6);
  }
}

void ask_about_device(int* values) {
  cudaDeviceProp device;
  CUDA(cudaGetDeviceProperties(&device, 0));
  CHECK(device.major == 9 && device.multiProcessorCount == 132);
  int resident = 0;
  CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, add, 256, 0));
  CHECK(resident == 8);
  add<<<1, 2048>>>(count, 1, values);
  CHECK(cudaGetLastError() != cudaSuccess);
  add<<<blocks, threads>>>(count, 1, values);
  CUDA(cudaGetLastError());
  check_line(values, 1, 1);
}

// The first loop's rounds all end alike, and the second's never do.
void repeat_for_timing(int* values) {
  for (int i = 0; i < 100; ++i) {
    CUDA(cudaMemset(values, 0, (count - 1) * sizeof(int)));
    add<<<blocks, threads>>>(count - 1, count - 1, values);
  }
  check_line(values, count - 1, 0);
  for (int i = 0; i < 20; ++i) add<<<blocks, threads>>>(count, 1, values);
  check_line(values, count + 19, 0);
}

void work_on_host_memory() {
  constexpr int many = 1 << 20;
  int* pinned;
  CUDA(cudaHostAlloc(&pinned, many * sizeof(int), cudaHostAllocMapped));
  add<<<many / threads, threads>>>(many, 7, pinned);
}

void crash(int* values) {
  for (int i = 0; i < 3; ++i) add<<<blocks, threads>>>(count, 1, values);
  CUDA(cudaDeviceSynchronize());
  const rlimit no_core = {};
  setrlimit(RLIMIT_CORE, &no_core);
  std::abort();
}

int main(int, char** words) {
  const std::string scene = words[1];
  int* values = upload_indexes();
  if (scene == "converge") converge(values);
  if (scene == "unread") ignore_results(values);
  if (scene == "overwrite") overwrite_input(values);
  if (scene == "streams") use_streams(values);
  if (scene == "graph") replay_graph(values);
  if (scene == "texture") read_texture(values);
  if (scene == "cooperate") cooperate(values);
  if (scene == "shared") share_with_host();
  if (scene == "device") ask_about_device(values);
  if (scene == "crash") crash(values);
  if (scene == "timing") repeat_for_timing(values);
  if (scene == "in place") work_on_host_memory();
  if (scene == "null") add<<<blocks, threads>>>(count, 1, nullptr);
  if (scene == "print") greet<<<1, 2>>>(42);
  if (scene == "library") {
    void* handle = nullptr;
    CHECK(cublasCreate_v2 != nullptr);
    cublasCreate_v2(&handle);
    add<<<blocks, threads>>>(count, 1, values);
  }
  CUDA(cudaDeviceSynchronize());
}
