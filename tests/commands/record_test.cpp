// `record` with no GPU, from a program to the commands that read what it writes.
#include "commands/record/command.hpp"
#include "formats/workload/workload_file.hpp"
#include "render/render.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/numbers.hpp"
#include "text/text_file.hpp"

namespace wavecast::internal {
namespace {

class Record : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_NVCC();
    if (built != nullptr) return;
    auto own = std::make_unique<TemporaryFolder>();
    const ProcessResult result =
        run_process({*find_cuda_tool("nvcc"), "-arch=sm_90", "-cudart=shared",
                     "tests/kernels/whole_program.cu", "-o", own->path("program")});
    ASSERT_TRUE(result.succeeded) << result.output;
    built = std::move(own);
  }
  static void TearDownTestSuite() { built.reset(); }

  Report record(const std::string& scene, const Typed& budget = {}) const {
    return run_record({{built->path("program"), scene}, run, {"h100-sxm"}, budget});
  }
  // The program checks its own results.
  Value record_rightly(const std::string& scene, int launches) const {
    const Report report = record(scene);
    EXPECT_EQ(number_of(report.data["exit_status"]), 0);
    EXPECT_EQ(json_line(report.data["results_computed"]), "true");
    EXPECT_EQ(join(report.warnings, "\n"), "");
    EXPECT_EQ(number_of(report.data["launches"]), launches);
    EXPECT_EQ(simulated_launches(run), launches);
    return report.data;
  }

  static double simulated_launches(const std::string& recording) {
    const Value data = run_simulate({recording + "/workload.toml", {"h100-sxm"}}).data;
    EXPECT_GT(number_of(data["kernel_time_us"]), 0);
    double launches = 0;
    for (const Value& kernel : data["kernels"].items()) launches += number_of(kernel["launches"]);
    return launches;
  }
  Workload workload() const {
    return WorkloadFile(run + "/workload.toml").outline({}, h100()).workload;
  }

  static inline std::unique_ptr<TemporaryFolder> built;
  TemporaryFolder folder;
  std::string run = folder.path("run");
};

TEST_F(Record, ALoopRunsUntilTheDeviceClearsItsFlag) {
  EXPECT_EQ(number_of(record_rightly("converge", 11)["launches_run"]), 11);
  EXPECT_TRUE(contains(read_text(run + "/workload.toml").text, "repeat = "));
}

TEST_F(Record, LaunchesWhoseResultsNothingNeedsAreNotRun) {
  EXPECT_EQ(number_of(record_rightly("unread", 51)["launches_run"]), 1);
}

TEST_F(Record, ALaunchThatIsPutOffSeesItsInputsAsTheyWere) {
  EXPECT_EQ(number_of(record_rightly("overwrite", 1)["launches_run"]), 1);
}

TEST_F(Record, AnEventOrdersTwoStreams) {
  record_rightly("streams", 2);
  const std::vector<Step> steps = workload().steps;
  const auto add = std::ranges::find(steps, "add", &Step::name);
  const auto weigh = std::ranges::find(steps, "weigh", &Step::name);
  ASSERT_TRUE(add != steps.end() && weigh != steps.end());
  EXPECT_NE(add->stream, weigh->stream);
  EXPECT_EQ(weigh->after, std::vector{static_cast<uint32_t>(add - steps.begin())});
  EXPECT_EQ(steps.front().bytes, 4000);
  EXPECT_EQ(steps.front().direction, Direction::to_device);
}

TEST_F(Record, AGraphRunsWhenItIsLaunchedAndNotWhenItIsCaptured) {
  record_rightly("graph", 6);
  EXPECT_TRUE(workload().as_graph);
}

TEST_F(Record, ATextureIsInterpolatedAndClamped) { record_rightly("texture", 1); }

TEST_F(Record, ACooperativeLaunchPassesItsGridBarrier) {
  record_rightly("cooperate", 1);
  EXPECT_TRUE(contains(read_text(run + "/reverse.toml").text, "cooperative = true"));
}

TEST_F(Record, TheHostSeesManagedAndMappedMemoryWithoutACopy) {
  const Report report = record("shared");
  EXPECT_TRUE(report.passed);
  EXPECT_EQ(number_of(report.data["launches_run"]), 2);
  EXPECT_TRUE(contains(join(report.warnings, "\n"), "managed memory"));
}

TEST_F(Record, AKernelThatWorksOnTheHostsMemoryGetsNoTime) {
  EXPECT_TRUE(record("in place").passed);
  const Report report = run_simulate({run + "/workload.toml", {"h100-sxm"}});
  EXPECT_TRUE(report.data["kernel_time_us"].is_null());
  EXPECT_TRUE(contains(join(report.warnings, "\n"), "4 MiB of the host's memory"));
}

TEST_F(Record, ALoopIsCutShortOnlyOnceItsRoundsChangeNothing) {
  EXPECT_EQ(number_of(record_rightly("timing", 120)["launches_run"]), 2 + 20);
}

TEST_F(Record, AWriteThroughANullPointerFailsAsOnAGpu) {
  const Report report = record("null");
  EXPECT_FALSE(report.passed);
  EXPECT_TRUE(contains(join(report.warnings, "\n"), "outside the GPU's memory"));
}

TEST_F(Record, OnThisGpuItFindsTheSameLaunchesAndTheirTimes) {
  SKIP_WITHOUT_GPU();
  const Report report = run_record({{built->path("program"), "converge"}, run});
  EXPECT_TRUE(report.passed);
  EXPECT_GT(number_of(report.data["measured_kernel_time_us"]), 5);
  EXPECT_EQ(simulated_launches(run), 11);
}

TEST_F(Record, TheProgramFindsTheNamedGpuAndItsLimits) {
  const Value data = record("device").data;
  EXPECT_EQ(number_of(data["exit_status"]), 0);
  EXPECT_EQ(number_of(data["launches"]), 1);
}

TEST_F(Record, WhatAKernelPrintsIsShown) {
  const ProcessResult result = run_process(
      {std::filesystem::path(own_binary_path()).replace_filename("wavecast").string(), "record",
       "-o", run, "--gpu", "h100-sxm", "--", built->path("program"), "print"});
  EXPECT_TRUE(result.succeeded);
  EXPECT_TRUE(contains(result.output, "thread 0 of 42\nthread 1 of 42\n"));
}

TEST_F(Record, ACallIntoAnotherLibraryIsReported) {
  const Report report = record("library");
  EXPECT_EQ(json_line(report.data["uncovered_calls"]), R"(["cublasCreate_v2"])");
  EXPECT_EQ(json_line(report.data["results_computed"]), "false");
  EXPECT_TRUE(contains(join(report.warnings, "\n"), "cublasCreate_v2"));
}

TEST_F(Record, ACrashKeepsWhatCameBefore) {
  const Report report = record("crash");
  EXPECT_FALSE(report.passed);
  EXPECT_TRUE(report.data["exit_status"].is_null());
  EXPECT_FALSE(report.warnings.empty());
  EXPECT_EQ(simulated_launches(run), 3);
}

TEST_F(Record, ResultsBeyondTheBudgetAreSaidToBeMissing) {
  const Report report = record("converge", "0");
  EXPECT_EQ(number_of(report.data["launches_run"]), 0);
  EXPECT_EQ(json_line(report.data["results_computed"]), "false");
  EXPECT_TRUE(contains(join(report.warnings, "\n"), "--budget"));
  const Report later = run_simulate({run + "/workload.toml", {"h100-sxm"}});
  EXPECT_TRUE(contains(join(later.warnings, "\n"), "--budget"));
}

TEST_F(Record, ARecordingCanBeMoved) {
  record("converge");
  const std::string moved = folder.path("somewhere else");
  std::filesystem::rename(run, moved);
  EXPECT_EQ(simulated_launches(moved), 11);
}

TEST_F(Record, TuneChangesOnlyABlockThatIsSafeToChange) {
  const Value data = record("streams").data;
  std::map<std::string, std::string> tunable;
  for (const Value& file : data["files"].items())
    tunable[file["file"].string()] = json_line(file["tunable"]);
  EXPECT_EQ(tunable, (decltype(tunable){{"add.toml", "true"}, {"weigh.toml", "false"}}));
  const Value tuned = run_tune({{run + "/add.toml"}, {"h100-sxm"}}).data;
  EXPECT_GT(tuned["candidates"].items().size(), 3);
  EXPECT_GE(number_of(tuned["choice"]["threads"]), 32);
  EXPECT_TRUE(contains(error_of([&] {
                         run_tune({{run + "/weigh.toml"}, {"h100-sxm"}});
                       }),
                       "share memory"));
}

TEST_F(Record, AProgramThatLaunchesNothingLeavesNoFolder) {
  EXPECT_TRUE(contains(error_of([&] { record("nothing"); }), "no kernel"));
  EXPECT_FALSE(std::filesystem::exists(run));
}

TEST_F(Record, SourcesAreBuiltWithTheirFlagsAndGivenTheirArguments) {
  const Report report =
      run_record({{"tests/kernels/least_program.cu", "4"}, run, {"h100-sxm"}, {}, {"-DSTATUS=3"}});
  EXPECT_EQ(number_of(report.data["launches"]), 4);
  EXPECT_EQ(number_of(report.data["exit_status"]), 3);
  EXPECT_FALSE(report.passed);
}

TEST_F(Record, AStaticallyLinkedProgramIsToldTheFlag) {
  const std::string program = folder.path("static");
  ASSERT_TRUE(run_process({*find_cuda_tool("nvcc"), "-DSTATUS=0", "tests/kernels/least_program.cu",
                           "-o", program})
                  .succeeded);
  EXPECT_TRUE(contains(error_of([&] {
                         run_record({{program, "1"}, run, {"h100-sxm"}});
                       }),
                       "-cudart shared"));
  EXPECT_FALSE(std::filesystem::exists(run));
}

TEST_F(Record, AKernelBesideOneThatCallsAnotherModuleIsPredicted) {
  const std::string own = folder.write("own.cu", R"(
      __device__ int twice(int);
      __global__ void calls(int* x) { *x = twice(*x); }
      __global__ void plain(int* x) { *x = 1; }
      int main() { int* x; cudaMalloc(&x, 4); plain<<<1, 1>>>(x); })");
  const std::string other =
      folder.write("other.cu", "__device__ int twice(int x) { return 2 * x; }");
  EXPECT_TRUE(run_record({{own, other}, run, {"h100-sxm"}, {}, {"-rdc=true"}}).passed);
  EXPECT_EQ(simulated_launches(run), 1);
}

TEST(RecordOptions, AFolderThatHasFilesIsLeftAlone) {
  const TemporaryFolder folder;
  std::filesystem::create_directory(folder.path("data"));
  const std::string own = folder.write("data/own.txt", "mine");
  EXPECT_TRUE(contains(error_of([&] {
                         run_record({{"true"}, folder.path(""), {"h100-sxm"}});
                       }),
                       "already"));
  EXPECT_EQ(read_text(own).text, "mine");
}

TEST(RecordOptions, AMistakeIsNamedBeforeAnythingIsWritten) {
  const TemporaryFolder folder;
  const std::string run = folder.path("run");
  const auto refusal = [](const RecordRequest& request) {
    return error_of([&] { run_record(request); });
  };
  EXPECT_TRUE(contains(refusal({{}, run, {"h100-sxm"}}), "no program"));
  EXPECT_TRUE(contains(refusal({{"true"}, run, {"mi210"}}), "NVIDIA"));
  EXPECT_TRUE(contains(refusal({{"true"}, run, {"h100-sxm"}, "soon"}), "--budget"));
  EXPECT_TRUE(contains(refusal({{"true"}, run, {"h100-sxm"}, {}, {"-O3"}}), "--flags"));
  EXPECT_FALSE(std::filesystem::exists(run));
}

}  // namespace
}  // namespace wavecast::internal
