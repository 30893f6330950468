// What `record` costs: full runs of kernels, memory, and the comparison of a long workload.
// This file is compiled without vectorisation, so its loops are scalar.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstring>
#include <ctime>
#include <random>

#include "commands/compare/command.hpp"
#include "engine/launch/context.hpp"
#include "formats/gpu/catalogue.hpp"
#include "formats/launch/launch_file.hpp"
#include "model/execute/execution.hpp"
#include "system/process.hpp"

namespace wavecast::internal {
namespace {

constexpr const char* program_source = "benchmarks/record_program.cu";

// Counts the CPU time of all this process's threads, which other load on the machine disturbs less.
void time_on_cpu(benchmark::State& state, const std::function<void()>& action) {
  while (state.KeepRunning()) {
    const std::clock_t start = std::clock();
    action();
    state.SetIterationTime(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
}

// A launch, and the same work as a loop over the same memory.
class Problem {
 public:
  template <class Element>
  std::span<Element> add_buffer(size_t count) {
    const uint64_t address = used_bytes_;
    used_bytes_ += (count * sizeof(Element) / gap_bytes + 2) * gap_bytes;
    add_parameter(address);
    return {reinterpret_cast<Element*>(&memory_.at(address)), count};
  }
  std::span<float> add_random_floats(size_t count) {
    const std::span<float> values = add_buffer<float>(count);
    for (float& value : values) value = static_cast<float>(random() % 1000) / 1000;
    return values;
  }
  template <class Scalar>
  void add_parameter(Scalar value) {
    const size_t at = (parameters_.size() + sizeof value - 1) / sizeof value * sizeof value;
    parameters_.resize(at + sizeof value);
    std::memcpy(&parameters_[at], &value, sizeof value);
  }

  // On this thread alone.
  void interpret(const execution::KernelCode& code) {
    execution::Execution(code, {.launch = launch,
                                .parameters = parameters_,
                                .global = {0, memory_.size(), memory_.data()}})
        .work([] { return false; });
  }

  std::string kernel;
  Launch launch;
  std::function<void()> loop;
  std::span<float> results;
  std::mt19937 random{1};

 private:
  static constexpr size_t gap_bytes = 512;
  std::vector<std::byte> memory_ = std::vector<std::byte>(size_t{64} << 20);
  std::vector<std::byte> parameters_;
  uint64_t used_bytes_ = gap_bytes;
};

void stencil(Problem& problem) {
  constexpr int side = 2048;
  problem.kernel = "stencil2d";
  problem.launch = {{side / 32, side / 8}, {32, 8}};
  problem.add_parameter(side);
  const float* in = problem.add_random_floats(side * side).data();
  problem.results = problem.add_buffer<float>(side * side);
  problem.loop = [in, out = problem.results.data()] {
    for (int y = 1; y < side - 1; ++y) {
      for (int at = y * side + 1; at < (y + 1) * side - 1; ++at)
        out[at] = 0.2F * (in[at] + in[at - 1] + in[at + 1] + in[at - side] + in[at + side]);
    }
  };
}

// Rows have from 4 to 28 entries, near the diagonal as in a mesh's matrix.
void sparse_product(Problem& problem) {
  constexpr int rows = 1 << 18;
  problem.kernel = "csr_product";
  problem.launch = {{rows / 256}, {256}};
  problem.add_parameter(rows);
  const std::span<int> starts = problem.add_buffer<int>(rows + 1);
  for (int row = 0; row < rows; ++row)
    starts[row + 1] = starts[row] + 4 + static_cast<int>(problem.random() % 25);
  const std::span<int> columns = problem.add_buffer<int>(starts[rows]);
  for (int row = 0; row < rows; ++row) {
    for (int at = starts[row]; at < starts[row + 1]; ++at)
      columns[at] = (row + static_cast<int>(problem.random() % 2048)) % rows;
  }
  const std::span<float> values = problem.add_random_floats(columns.size());
  const std::span<float> x = problem.add_random_floats(rows);
  problem.results = problem.add_buffer<float>(rows);
  problem.loop = [=, y = problem.results] {
    for (int row = 0; row < rows; ++row) {
      float sum = 0;
      for (int at = starts[row]; at < starts[row + 1]; ++at) sum += values[at] * x[columns[at]];
      y[row] = sum;
    }
  };
}

void reduction(Problem& problem) {
  constexpr int count = 1 << 22;
  constexpr int threads = 256;
  problem.kernel = "tree_reduce";
  problem.launch = {{count / threads}, {threads}};
  problem.launch.options.dynamic_shared_bytes = threads * sizeof(float);
  problem.add_parameter(count);
  const float* in = problem.add_random_floats(count).data();
  problem.results = problem.add_buffer<float>(1);
  // As in the kernel, the sizes are not known to the compiler.
  problem.loop = [in, sum = problem.results.data(), launch = problem.launch] {
    const int64_t size = launch.block.x;
    std::vector<float> partial(size);
    for (int64_t first = 0; first < launch.grid.x * size; first += size) {
      for (int64_t i = 0; i < size; ++i) partial[i] = first + i < count ? in[first + i] : 0;
      for (int64_t half = size / 2; half > 0; half /= 2) {
        for (int64_t i = 0; i < half; ++i) partial[i] += partial[i + half];
      }
      *sum += partial[0];
    }
  };
}

void scalar_loop(benchmark::State& state, void (*set_up)(Problem&)) {
  Problem problem;
  set_up(problem);
  time_on_cpu(state, problem.loop);
}

void full_run(benchmark::State& state, void (*set_up)(Problem&)) {
  if (!find_cuda_tool("nvcc")) return state.SkipWithError("needs nvcc");
  Problem problem;
  set_up(problem);
  static Compiler compiler;
  const auto compiled = compiler.compile({program_source, problem.kernel, "sm_90"});
  const trace::Program program = trace::read_program(compiled->ptx, program_source, problem.kernel);
  const auto code = execution::prepare(program, {}, problem.launch.block.count());
  problem.loop();
  const std::vector<float> expected(problem.results.begin(), problem.results.end());
  std::ranges::fill(problem.results, 0);
  problem.interpret(*code);
  if (!std::ranges::equal(problem.results, expected, [](float ours, float theirs) {
        return std::abs(ours - theirs) <= 1e-4F * theirs;
      }))
    return state.SkipWithError("its results are not the loop's");
  time_on_cpu(state, [&] { problem.interpret(*code); });
}

// The most that the recorder or the program held at once. Each maps the device's memory.
void record_memory(benchmark::State& state) {
  const std::optional<std::string> nvcc = find_cuda_tool("nvcc");
  if (!nvcc) return state.SkipWithError("needs nvcc");
  constexpr int side = 6144;
  constexpr double allowed_bytes = 2 * (2.0 * side * side * sizeof(float)) + (200 << 20);
  // A child of this process would start with this process's own peak.
  const std::string print_peak =
      "import resource, subprocess, sys\n"
      "subprocess.run(sys.argv[1:], check=True, capture_output=True)\n"
      "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)";
  const TemporaryFolder folder;
  const std::string program = folder.path("program");
  run_process({*nvcc, "-O2", "-arch=sm_90", "-cudart=shared", program_source, "-o", program});
  while (state.KeepRunning()) {
    const ProcessResult result =
        run_process({"/usr/bin/env", "python3", "-c", print_peak, WAVECAST_PROGRAM, "record", "-o",
                     folder.path("run"), "--gpu", "h100-sxm", "--", program, std::to_string(side)});
    if (!result.succeeded) return state.SkipWithError("it failed");
    state.counters["ratio"] = 1024 * std::stod(result.output) / allowed_bytes;
  }
}

constexpr const char* compared_gpus = "h100-sxm,b200,rtx-5090";
constexpr std::array compared_kernels = {
    "black_scholes", "ell_spmv",  "gather",      "histogram",       "saxpy",
    "softmax",       "stencil2d", "tiled_sgemm", "tiled_transpose", "tree_reduce"};

std::string launch_path(const std::string& kernel) {
  return std::filesystem::absolute("data/kernels/" + kernel + ".toml").string();
}

void for_each_distinct_launch(const std::function<void(const LaunchSpec&, const Gpu&)>& visit) {
  for (const std::string& id : split(compared_gpus, ',')) {
    const Gpu gpu = catalogue_gpu(id);
    for (const char* kernel : compared_kernels) visit(read_launch_file(launch_path(kernel)), gpu);
  }
}

// With a cache that has the compiler's results, and no traces.
void time_after_compiling(benchmark::State& state, const std::function<void()>& action) {
  if (!find_cuda_tool("nvcc")) return state.SkipWithError("needs nvcc");
  static const TemporaryFolder compiled;
  setenv("WAVECAST_CACHE", compiled.path("cache").c_str(), 1);
  Context context;
  for_each_distinct_launch(
      [&](const LaunchSpec& spec, const Gpu& gpu) { context.resolve(spec, gpu, {}); });
  const TemporaryFolder copy;
  std::filesystem::copy(compiled.path("cache"), copy.path("cache"),
                        std::filesystem::copy_options::recursive);
  setenv("WAVECAST_CACHE", copy.path("cache").c_str(), 1);
  time_on_cpu(state, action);
  setenv("WAVECAST_CACHE", "", 1);
}

void trace_distinct_launches(benchmark::State& state) {
  time_after_compiling(state, [] {
    Context context;
    for_each_distinct_launch([&](const LaunchSpec& spec, const Gpu& gpu) {
      benchmark::DoNotOptimize(context.prepare(spec, context.resolve(spec, gpu, {}), gpu, false));
    });
  });
}

void compare_launches(benchmark::State& state) {
  std::string file = text("[host]\ngraph = false\n[[step]]\nrepeat = {}\nstep = [\n",
                          state.range(0) / std::ssize(compared_kernels));
  for (const char* kernel : compared_kernels)
    file += text("{{ name = '{}', stream = 'default', launch = '{}' }},\n", kernel,
                 launch_path(kernel));
  const TemporaryFolder folder;
  const std::string path = folder.write("workload.toml", file + "]\n");
  time_after_compiling(state, [&] {
    benchmark::DoNotOptimize(run_compare({{path}, {compared_gpus}}));
  });
}

BENCHMARK_CAPTURE(scalar_loop, stencil, stencil)->UseManualTime();
BENCHMARK_CAPTURE(full_run, stencil, stencil)->UseManualTime();
BENCHMARK_CAPTURE(scalar_loop, sparse_product, sparse_product)->UseManualTime();
BENCHMARK_CAPTURE(full_run, sparse_product, sparse_product)->UseManualTime();
BENCHMARK_CAPTURE(scalar_loop, reduction, reduction)->UseManualTime();
BENCHMARK_CAPTURE(full_run, reduction, reduction)->UseManualTime();
BENCHMARK(record_memory)->UseRealTime()->Iterations(1);
BENCHMARK(trace_distinct_launches)->UseManualTime()->Iterations(1);
BENCHMARK(compare_launches)->Arg(1000)->Arg(10'000)->UseManualTime()->Iterations(1);

}  // namespace
}  // namespace wavecast::internal
