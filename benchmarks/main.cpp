// Runs the benchmarks and prints each target as a ratio of two of them.
#include <benchmark/benchmark.h>

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

namespace {

struct Ratio {
  const char* what;
  const char* of;
  const char* to;
  double target;
};

constexpr std::array ratios = {
    Ratio{"occupancy call / cuda_occupancy.h", "blocks_by_wavecast", "blocks_by_header", 1},
    Ratio{"timing evaluation / cuda_occupancy.h", "time_of_grid/1000000", "blocks_by_header", 1000},
    Ratio{"timing 10^9 blocks / 10^3 blocks", "time_of_grid/1000000000", "time_of_grid/1000", 1},

    Ratio{"simulating 10^7 uneven blocks / 10^6", "simulate_uneven/10000000",
          "simulate_uneven/1000000", 10},
    Ratio{"simulating 10^9 like blocks / 10^6", "simulate_uniform/1000000000",
          "simulate_uniform/1000000", 1},
    Ratio{"100,000 steps from a file / 10,000", "simulate_steps/100000", "simulate_steps/10000",
          10},

    Ratio{"inspect libcusparse / cuobjdump -res-usage", "read_library/wavecast",
          "read_library/cuobjdump", 0.5},
    Ratio{"inspect a 500 MB trace / Python's json.load", "read_trace/wavecast", "read_trace/python",
          0.33},
    Ratio{"wavecast occupancy, measured GPU / /bin/true", "process/measured", "process/true", 5},
    Ratio{"wavecast occupancy, estimated GPU / /bin/true", "process/estimated", "process/true", 5},
    Ratio{"wavecast occupancy, driver's name / /bin/true", "process/named", "process/true", 5},
};

// Keeps each one's best run, which other load on the machine disturbs least.
class RatioReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration || run.iterations == 0 ||
          run.real_accumulated_time == 0)
        continue;
      const std::string name =
          run.run_name.function_name + (run.run_name.args.empty() ? "" : "/" + run.run_name.args);
      double& best = best_ns_.emplace(name, run.GetAdjustedRealTime()).first->second;
      best = std::min(best, run.GetAdjustedRealTime());
    }
  }

  void Finalize() override {
    for (const auto& [name, ns] : best_ns_) std::printf("%-50s %14.1f ns\n", name.c_str(), ns);
    for (const Ratio& ratio : ratios) {
      if (!best_ns_.contains(ratio.of) || !best_ns_.contains(ratio.to)) {
        std::printf("%-50s left out\n", ratio.what);
        continue;
      }
      std::printf("%-50s %14.2f (target %g)\n", ratio.what, best_ns_[ratio.of] / best_ns_[ratio.to],
                  ratio.target);
    }
    for (const char* name : {"simulate_uneven/1000000", "simulate_traced/1000000"}) {
      if (best_ns_.contains(name))
        std::printf("%-50s %14.1f million blocks a second (target 2)\n", name,
                    1e9 / best_ns_[name]);
    }
    print_spread("trace and predict / nvcc", "predict/", "nvcc/", "median 0.5, worst 3");
    print_spread("the same with advice / nvcc", "advise/", "nvcc/", "median 0.5, worst 3");
    print_spread("ten times the problem / the problem", "predict_larger/", "predict/", "worst 2");
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("%-50s %11ld MB (target 300)\n", "most memory", usage.ru_maxrss / 1000);
  }

 private:
  // Over the kernels that both families of benchmarks have.
  void print_spread(const char* what, const std::string& of, const std::string& to,
                    const char* target) {
    std::vector<double> all;
    for (const auto& [name, ns] : best_ns_) {
      if (name.starts_with(of) && best_ns_.contains(to + name.substr(of.size())))
        all.push_back(ns / best_ns_[to + name.substr(of.size())]);
    }
    std::ranges::sort(all);
    if (!all.empty())
      std::printf("%-50s median %.3f, worst %.2f (target %s)\n", what, all[all.size() / 2],
                  all.back(), target);
  }

  std::map<std::string, double> best_ns_;
};

}  // namespace

int main(int count, char** words) {
  benchmark::Initialize(&count, words);
  RatioReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
}
