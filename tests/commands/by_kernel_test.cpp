// What `simulate` and `compare` say of each kernel of a workload.
#include "render/render.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/numbers.hpp"

namespace wavecast::internal {
namespace {

// `wide` fills any GPU and streams its data. `narrow` has four blocks, so more SMs do not help it.
class ByKernel : public testing::Test {
 protected:
  ByKernel() {
    folder.write("wide.toml",
                 "kernel = 'wide'\nregisters = 16\nblock = 256\ngrid = 'blocks'\n"
                 "params = { blocks = 200000 }\n"
                 "work = { memory = [{ op = 'load', bytes = 16 }] }\n");
    folder.write("narrow.toml",
                 "kernel = 'narrow'\nregisters = 16\nblock = 256\ngrid = 4\n"
                 "work = { fp32 = 50000 }\n");
  }

  std::string workload(const std::string& wide_keys = "", const std::string& head = "") const {
    return folder.write("workload.toml",
                        head + "[[step]]\nname = 'first'\nlaunch = 'narrow.toml'\n" +
                            "[[step]]\nrepeat = 3\nstep = [{ name = 'a', launch = 'wide.toml'" +
                            wide_keys + " }, { name = 'b', launch = 'narrow.toml' }]\n");
  }
  static Value row_of(const Value& data, const std::string& kernel) {
    for (const Value& row : data["kernels"].items()) {
      if (row["name"].string() == kernel) return row;
    }
    return {};
  }

  TemporaryFolder folder;
};

TEST_F(ByKernel, SimulateSumsEachKernelsLaunches) {
  const Value data = run_simulate({workload(), {"h100-sxm"}}).data;
  ASSERT_EQ(data["kernels"].items().size(), 2);
  double all_us = 0;
  for (const auto& [kernel, launches] : {std::pair("wide", 3), {"narrow", 4}}) {
    const Value alone = run_analyze({{folder.path(text("{}.toml", kernel))}, {"h100-sxm"}}).data;
    const Value row = row_of(data, kernel);
    const double total_us = number_of(row["total_us"]);
    EXPECT_EQ(number_of(row["launches"]), launches);
    EXPECT_NEAR(total_us / launches / number_of(alone["time_us"]), 1, 0.02) << kernel;
    EXPECT_NEAR(number_of(row["share"]), total_us / number_of(data["kernel_time_us"]), 1e-3);
    all_us += total_us;
  }
  EXPECT_NEAR(number_of(data["kernel_time_us"]) / all_us, 1, 1e-3);
  EXPECT_TRUE(contains(row_of(data, "wide")["bound"].string(), "dram"));
}

TEST_F(ByKernel, SimulateNamesTheKernelThatGainsLeastFromTwiceTheGpu) {
  const Report report = run_simulate({workload(), {"h100-sxm"}});
  EXPECT_NEAR(number_of(row_of(report.data, "wide")["doubled_speedup"]), 2, 0.1);
  EXPECT_NEAR(number_of(row_of(report.data, "narrow")["doubled_speedup"]), 1, 0.02);
  EXPECT_EQ(report.data["stops_scaling_first"].string(), "narrow");
  EXPECT_TRUE(contains(render_text(report, {}), "narrow stops scaling first"));
}

TEST_F(ByKernel, AKernelOfNoWeightIsNotTheOneThatStopsScaling) {
  const Value data = run_simulate({workload(", params = { blocks = 2e7 }"), {"h100-sxm"}}).data;
  EXPECT_LT(number_of(row_of(data, "narrow")["share"]), 0.02);
  EXPECT_EQ(data["stops_scaling_first"].string(), "wide");
}

TEST_F(ByKernel, EachGridOfAKernelHasItsOwnRow) {
  const Value data =
      run_simulate({workload(", params = { blocks = [1000, 2000, 1000] }"), {"h100-sxm"}}).data;
  std::map<double, double> launches;
  for (const Value& row : data["kernels"].items())
    launches[number_of(row["grid"].items().at(0))] = number_of(row["launches"]);
  EXPECT_EQ(launches, (std::map<double, double>{{4, 4}, {1000, 2}, {2000, 1}}));
}

TEST_F(ByKernel, CompareGivesSpeedUpsOverTheFirstGpu) {
  const Value data = run_compare({{workload()}, {"h100-sxm,h200"}}).data;
  const Value& first = data["gpus"].items().at(0);
  const Value& second = data["gpus"].items().at(1);
  for (const char* kernel : {"wide", "narrow"}) {
    EXPECT_EQ(number_of(row_of(first, kernel)["speedup"]), 1);
    EXPECT_NEAR(number_of(row_of(second, kernel)["speedup"]),
                number_of(row_of(first, kernel)["total_us"]) /
                    number_of(row_of(second, kernel)["total_us"]),
                1e-3);
  }
  EXPECT_GT(number_of(row_of(second, "wide")["speedup"]), 1.25);
  EXPECT_LT(number_of(second["kernel_time_us"]), number_of(first["kernel_time_us"]));
  EXPECT_TRUE(first["stops_scaling_first"].is_null());
  EXPECT_EQ(second["stops_scaling_first"].string(), "narrow");
}

TEST_F(ByKernel, AMeasuredTimeAnchorsTheOtherGpus) {
  const auto wide_on = [](const std::string& path, size_t gpu) {
    return row_of(run_compare({{path}, {"h100-sxm,h200"}}).data["gpus"].items().at(gpu), "wide");
  };
  const double speedup = number_of(wide_on(workload(), 1)["speedup"]);
  const std::string measured = workload(", measured_us = 400", "measured_on = 'h100-sxm'\n");
  EXPECT_NEAR(number_of(wide_on(measured, 0)["total_us"]), 1200, 12);
  EXPECT_NEAR(number_of(wide_on(measured, 1)["total_us"]), 1200 / speedup, 12);
}

}  // namespace
}  // namespace wavecast::internal
