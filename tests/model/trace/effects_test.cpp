// What only a trace shows, each on the probe that isolates it.
#include "model/trace/sass/register_banks.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/numbers.hpp"

namespace wavecast::internal {
namespace {

class Effects : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_NVCC(); }

  static Report report_of(const std::string& kernel, const std::string& params,
                          const std::string& gpu = "h100-sxm") {
    return run_analyze({{"data/kernels/effects/" + kernel + ".toml", split(params, ' ')}, {gpu}});
  }
  static Value analysis(const std::string& kernel, const std::string& params,
                        const std::string& gpu = "h100-sxm") {
    return report_of(kernel, params, gpu).data;
  }
  static std::string warnings(const std::string& kernel, const std::string& params) {
    return join(report_of(kernel, params).warnings, "\n");
  }
  static double time_us(const std::string& kernel, const std::string& params,
                        const std::string& gpu = "h100-sxm") {
    return number_of(analysis(kernel, params, gpu)["time_us"]);
  }
  static bool finds(const Value& data, const std::string& cause) {
    return !finding_of(data, cause).is_null();
  }
  static Report analysis_of_source(const std::string& source, const std::string& launch) {
    const TemporaryFolder folder;
    return analyze_text(text("source = '{}'\n{}", folder.write("k.cu", source), launch));
  }
};

TEST_F(Effects, ALoneWarpWaitsTwoCyclesForEachWayOfABankConflict) {
  const double more_us =
      time_us("replays", "rounds=4000 stride=32") - time_us("replays", "rounds=4000 stride=1");
  EXPECT_NEAR(more_us * h100().clock_mhz / 4000 / 31, 2, 0.2);
  EXPECT_TRUE(finds(analysis("replays", "stride=32"), "bank_conflicts"));
}

// On an H100 it takes 2.9, 9.5, 19.3 and 56.5 µs.
TEST_F(Effects, ALookBackGrowsWithTheRootOfAWave) {
  for (const auto& [blocks, measured_us] :
       {std::pair(32, 2.9), {512, 9.5}, {2048, 19.3}, {8192, 56.5}}) {
    const Value data =
        run_analyze({{"tests/kernels/look_back.toml", {text("blocks={}", blocks)}}, {"h100-sxm"}})
            .data;
    EXPECT_NEAR(number_of(data["time_us"]) / measured_us, 1, 0.3) << blocks;
  }
}

TEST_F(Effects, InOneWaveALastAtomicAddsToTheWorkBeforeIt) {
  const auto time_of = [](int rounds, int words) {
    return number_of(analysis_of_source(
                         R"(
      __global__ void k(float* sums, int rounds, int words) {
        float sum = threadIdx.x;
        for (int i = 0; i < rounds; ++i) sum = sum * sum + 1;
        if (threadIdx.x % 32 == 0) atomicAdd(sums + blockIdx.x % words * 64, sum);
      })",
                         text("block = 256\ngrid = 528\nargs = [{{ type = 'f32', count = 65536 }}, "
                              "{{ type = 'i32', value = {} }}, {{ type = 'i32', value = {} }}]",
                              rounds, words))
                         .data["time_us"]);
  };
  const double queue_us = time_of(0, 1) - time_of(0, 528);
  EXPECT_GT(queue_us, 5);
  EXPECT_GT(time_of(2000, 528), queue_us);
  EXPECT_GT(time_of(2000, 1) - time_of(2000, 528), 0.7 * queue_us);
}

TEST_F(Effects, ATwoWayConflictIsFreeWhereAnAccessTakesTwoCyclesAnyway) {
  const auto ratio = [](const std::string& gpu) {
    const std::string busy = "blocks=9999 threads=512 batch=8 ";
    return time_us("replays", busy + "stride=2", gpu) / time_us("replays", busy + "stride=1", gpu);
  };
  EXPECT_NEAR(ratio("rtx-3090"), 1, 0.03);
  EXPECT_GT(ratio("a100-sxm-80gb"), 1.7);
}

TEST_F(Effects, IndexedConstantsAreServedOneAddressAtATime) {
  const Value data = analysis("constants", "threads=1024");
  EXPECT_EQ(data["bound"].string(), "constant_throughput");
  EXPECT_TRUE(
      contains(finding_of(data, "constant_throughput")["message"].string(), "constants.cu:"));
  EXPECT_NEAR(time_us("constants", "threads=1024 spread=4") / number_of(data["time_us"]), 4, 0.3);
}

TEST_F(Effects, ATableThatOutgrowsTheConstantCacheIsSlowerAndOneThatFitsIsNot) {
  const double small_us = time_us("tables", "words=256");
  EXPECT_NEAR(time_us("tables", "words=512") / small_us, 1, 0.01);
  EXPECT_NEAR(time_us("tables", "words=4096") / small_us, 1.5, 0.15);
}

TEST_F(Effects, AFloatSumInSharedMemoryIsTriedOnceForEachLaneOnItsWord) {
  const Value one_word = analysis("shared_sums", "threads=32 scattered=0 words=1");
  EXPECT_TRUE(
      contains(warnings("shared_sums", "threads=32 scattered=0 words=1"), "about 32 times"));
  EXPECT_GT(number_of(one_word["time_us"]),
            10 * time_us("shared_sums", "threads=32 scattered=0 words=32"));
  EXPECT_EQ(warnings("shared_sums", "threads=32 scattered=0 words=32"), "");
  EXPECT_EQ(warnings("shared_sums", "words=1 floats=0"), "");
}

TEST_F(Effects, DividingAZeroTakesTheSlowPathForTheWholeWarp) {
  const std::string kernel = "../slow_paths/slow_paths";
  const auto of = [&](const std::string& params) { return analysis(kernel, params); };
  const Value ordinary = of("rare=2");
  const Value zeros = of("rare=0 lanes=1");
  EXPECT_EQ(warnings(kernel, "rare=2"), "");
  EXPECT_TRUE(contains(warnings(kernel, "rare=0 lanes=1"), "100% of the kernel's divisions"));
  const double extra_us = number_of(zeros["time_us"]) - number_of(ordinary["time_us"]);
  EXPECT_GT(extra_us, number_of(ordinary["time_us"]));
  EXPECT_NEAR(
      (number_of(of("rare=0 period=4")["time_us"]) - number_of(ordinary["time_us"])) / extra_us,
      0.25, 0.03);
}

TEST_F(Effects, ACompareAndSwapTakesASectorInTwoHalves) {
  const std::string one_line = "spread=1 words=32 rounds=32";
  EXPECT_NEAR(time_us("global_sums", one_line + " kind=3") / time_us("global_sums", one_line), 2,
              0.05);
}

// The assembler labels two multiply-adds of this loop with one line, as if it had unrolled it.
TEST_F(Effects, OneLineThatBecomesTwoInstructionsDoesNotHalveItsLoop) {
  const auto instructions = [](const std::string& params) {
    return number_of(
        analysis("shared_sums", "threads=32 words=1 " + params)["counts"]["warp_instructions"]);
  };
  EXPECT_NEAR(instructions("scattered=1") / instructions("scattered=0"), 1, 0.05);
}

TEST_F(Effects, ABlockReadsItsOwnWritesBackFromTheCache) {
  const Value counts = analysis("rereads", "writes=1 kib=64 laps=64")["counts"];
  EXPECT_GT(number_of(counts["dram_write_bytes"]), 500e6);
  EXPECT_LT(number_of(counts["dram_read_bytes"]), 1e6);
}

TEST_F(Effects, ThreadsThatEachKeepALineInUseThrashL1) {
  const std::string walk = "blocks=264 pitch=32 lap=32 length=128 stores=3 ";
  EXPECT_TRUE(finds(analysis("own_rows", walk + "threads=1024"), "l1_capacity"));
  EXPECT_FALSE(finds(analysis("own_rows", walk + "threads=256"), "l1_capacity"));
}

TEST_F(Effects, OneBusyWarpOfTwoUsesHalfTheSubCores) {
  const Value paired = analysis("busy_warps", "blocks=8448 threads=64");
  EXPECT_EQ(paired["bound"].string(), "idle_sub_cores");
  EXPECT_FALSE(finds(paired, "load_imbalance"));
  for (const std::string threads : {"96", "128"})
    EXPECT_NEAR(
        number_of(paired["time_us"]) / time_us("busy_warps", "blocks=8448 threads=" + threads), 2,
        0.2);
}

TEST_F(Effects, StoresJoinOnlyWhileTheyFitInTheWriteBuffer) {
  const auto sent_share = [](const std::string& kernel, const std::string& params) {
    const Value counts = analysis(kernel, params)["counts"];
    return number_of(counts["l2_sectors"]) / number_of(counts["global_store_sectors"]);
  };
  EXPECT_LT(sent_share("members", "size=4 members=4"), 0.4);
  EXPECT_NEAR(sent_share("members", "size=8 members=8"), 1, 1e-6);
  EXPECT_LT(sent_share("pieces", "piece=1 sharers=4"), 0.6);
  EXPECT_NEAR(sent_share("pieces", "piece=0 sharers=5"), 1, 1e-6);
}

TEST_F(Effects, StoresToAFewLinesQueueAtTheirUnits) {
  const std::string stores = "stores=1 turns=8 lines=";
  EXPECT_GT(time_us("hot_lines", stores + "1024") / time_us("hot_lines", stores + "131072"), 1.35);
  EXPECT_TRUE(
      contains(finding_of(analysis("hot_lines", stores + "1024"), "hot_lines")["message"].string(),
               "hot_lines.cu:"));
}

TEST_F(Effects, ALoopThatOutgrowsTheInstructionCacheIsFetchedAgain) {
  const Value outgrown = analysis("long_code", "threads=128 body=4096 rounds=10");
  const Value fitting = analysis("long_code", "threads=128 body=1024 rounds=40");
  EXPECT_NEAR(number_of(outgrown["time_us"]) / number_of(fitting["time_us"]), 2.6, 0.3);
  EXPECT_TRUE(finds(outgrown, "instruction_cache"));
  EXPECT_FALSE(finds(fitting, "instruction_cache"));
}

TEST_F(Effects, ALongDivisionRunsOnceForEachWarpThatCallsIt) {
  const auto instructions = [](int rare_lanes) {
    return number_of(
        analysis_of_source(
            R"(__global__ void k(unsigned long long by, int rare_lanes, long long* out) {
  unsigned long long x = ~0ull - threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < 100; ++i) x += x % by;
  if (threadIdx.x < rare_lanes) x += x % (by + 2);
  out[threadIdx.x] = x;
})",
            text("grid = 1\nblock = 32\nargs = [{{ type = 'u64', value = 1e12 }}, {{ type = 'i32', "
                 "value = {} }}, {{ type = 'i64', count = 32 }}]",
                 rare_lanes))
            .data["counts"]["warp_instructions"]);
  };
  EXPECT_NEAR(instructions(1) / instructions(32), 1, 0.01);
}

TEST_F(Effects, APivotRowStaysCachedWhileTheRestOfItsBufferStreams) {
  const auto eliminating_us = [](const std::string& pivot) {
    return number_of(
        analysis_of_source(R"(__global__ void k(const float* a, const float* pivot, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = a[i + 256 + int(pivot[threadIdx.x])];
})",
                           text("grid = '64K'\nblock = 256\nargs = [{{ name = 'a', type = 'f32', "
                                "count = '17M' }}, {}, {{ type = 'f32', count = '16M' }}]",
                                pivot))
            .data["time_us"]);
  };
  EXPECT_NEAR(eliminating_us("{ alias = 'a' }") / eliminating_us("{ type = 'f32', count = 256 }"),
              1, 0.01);
}

TEST_F(Effects, APivotRowWithAFlatIndexHidesNoneOfItsMatrix) {
  const Report report =
      analysis_of_source(R"(__global__ void k(float* a, int n, int pivot) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  a[i] += a[i / n * n + pivot] * a[pivot * n + i % n];
})",
                         "grid = '256K'\nblock = 256\nargs = [{ type = 'f32', count = '64M' }, { "
                         "type = 'i32', value = 8192 }, { type = 'i32', value = 5 }]");
  EXPECT_NEAR(number_of(report.data["counts"]["dram_read_bytes"]) / (256 << 20), 1, 0.05);
}

TEST_F(Effects, ATableThatWasFittedToIsKeptApart) {
  const TemporaryFolder folder;
  for (const std::string name : {"constants.cu", "constants.toml"})
    folder.write(name, read_text("data/kernels/effects/" + name).text);
  const std::string table = folder.write(
      "times.csv",
      "kernel,case,time_us\nconstants,threads=1024,80\nconstants,threads=1024 spread=4,315\n");
  const std::string fitted = folder.path("gpu.toml");
  run_fit({.samples = {table}, .output = fitted, .gpu = "h200"});
  const Value data = run_validate({{table}, {fitted}}).data;
  EXPECT_LT(number_of(data["in_sample"]["mean_error"]), 0.03);
  EXPECT_TRUE(data["out_of_sample"].is_null());
}

TEST_F(Effects, AnIndexThatJumpsOverItsOwnOffsetsReadsEveryByte) {
  const Report report =
      analysis_of_source(R"(__global__ void k(const float* gates, float* out, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, at = i % width + i / width * 4 * width;
  out[i] = gates[at] + gates[at + width] + gates[at + 2 * width] + gates[at + 3 * width];
})",
                         "grid = '256K'\nblock = 64\nargs = [{ type = 'f32', count = '64M' }, { "
                         "type = 'f32', count = '16M' }, { type = 'i32', value = 2048 }]");
  EXPECT_NEAR(number_of(report.data["counts"]["dram_read_bytes"]) / (256 << 20), 1, 0.02);
}

TEST_F(Effects, SlotsThatOtherBlocksMayHaveClaimedWidenTheRange) {
  const Report report =
      analysis_of_source(R"(__global__ void k(int* slots, int count) {
  const int key = blockIdx.x * blockDim.x + threadIdx.x + 1;
  int at = key * 2654435761u % count;
  while (atomicCAS(slots + at, 0, key) != 0) at = (at + 1) % count;
})",
                         "grid = 1024\nblock = 256\nargs = [{ type = 'i32', count = '300K', reset "
                         "= true }, { type = 'i32', value = '300K' }]");
  EXPECT_TRUE(contains(join(report.warnings, " "), "as if no other had claimed anything"));
  EXPECT_GT(number_of(report.data["time_range_us"].items().back()),
            4 * number_of(report.data["time_us"]));
}

TEST_F(Effects, BlocksThatGrowAlongTheGridEndWithTheLast) {
  const auto walk_us = [](const std::string& fill) {
    return number_of(
        analysis_of_source(
            R"(__global__ void k(const int* steps, const int* next, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, end = steps[i];
  int at = 0;
#pragma unroll 1
  while (next[at] < end) ++at;
  out[i] = at;
})",
            text("grid = 128\nblock = 128\nargs = [{{ type = 'i32', count = '16K', {} }}, {{ type "
                 "= 'i32', count = '16K', fill = 'iota' }}, {{ type = 'i32', count = '16K' }}]",
                 fill))
            .data["time_us"]);
  };
  EXPECT_NEAR(walk_us("fill = 'iota'") / walk_us("fill = 'constant', value = 16383"), 1, 0.1);
}

trace::SassInstruction product(uint8_t a, uint8_t b, uint8_t c, uint8_t reuse_mask = 0) {
  return {.role = trace::Role::fp32, .sources = {a, b, c}, .reuse_mask = reuse_mask};
}

double cycles_each(const std::vector<trace::SassInstruction>& pattern) {
  constexpr uint32_t count = 1000;
  trace::Listing listing;
  for (uint32_t i = 0; i < count; ++i) listing.code.push_back(pattern[i % pattern.size()]);
  return 1 + trace::count_register_conflicts(listing, {0, count}) / count;
}

TEST(RegisterBanks, EachGivesOutOneOperandInACycle) {
  EXPECT_NEAR(cycles_each({product(0, 2, 4)}), 3, 0.01);
  EXPECT_NEAR(cycles_each({product(0, 1, 2)}), 2, 0.01);
  EXPECT_NEAR(cycles_each({product(0, 1, 2), product(1, 2, 3)}), 1.5, 0.01);
  EXPECT_EQ(cycles_each({product(0, 1, 2, 1)}), 1);
  EXPECT_EQ(cycles_each({product(0, 0, 0)}), 1);
  // Another register in its place empties the reuse cache.
  EXPECT_NEAR(cycles_each({product(0, 1, 2, 1), product(4, 1, 2, 1)}), 2, 0.01);
}

}  // namespace
}  // namespace wavecast::internal
