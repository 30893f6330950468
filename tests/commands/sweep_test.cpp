#include "render/render.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/numbers.hpp"

namespace wavecast::internal {
namespace {

using Breaks = std::vector<std::pair<double, std::string>>;

Breaks breaks_of(const Report& report) {
  Breaks breaks;
  for (const Value& one : report.data["breaks"].items())
    breaks.emplace_back(number_of(one["at"]), one["cause"].string());
  return breaks;
}

TEST(Sweep, SmallBlocksOfSaxpyAreBoundByDispatch) {
  const Report report = sweep_text(described("saxpy"), "threads=32:1024:x2");
  const std::vector<Value>& points = report.data["points"].items();
  ASSERT_EQ(points.size(), 6U);
  EXPECT_EQ(points.front()["bound"].string(), "block_dispatch");
  EXPECT_EQ(points.back()["bound"].string(), "dram_bandwidth");
  EXPECT_EQ(breaks_of(report).at(0).second, "block_dispatch");
}

TEST(Sweep, EachNewWaveOfLoneBlocksIsABreak) {
  const std::string launch =
      "registers = 32\nblock = 256\ndynamic_shared = '200K'\ngrid = 'blocks'\nparams.blocks = "
      "1\nwork.fp32 = 1e5";
  const Report report = sweep_text(launch, "blocks=1:300:1");
  EXPECT_EQ(breaks_of(report), (Breaks{{133, "tail_wave"}, {265, "tail_wave"}}));
  EXPECT_TRUE(contains(render_text(report, {}), "^2"));
}

TEST(Sweep, FindsWhereATableOutgrowsTheCache) {
  const Breaks breaks = breaks_of(sweep_text(described("gather"), "entries=1M:256M:x2"));
  const auto overflow = std::ranges::find(breaks, "cache_capacity", &Breaks::value_type::second);
  ASSERT_NE(overflow, breaks.end());
  EXPECT_GT(4 * overflow->first, 16e6);
  EXPECT_LT(4 * overflow->first, 100e6);
}

TEST(Sweep, ALargerTableIsTheSameWorkAndOutgrowsEachCache) {
  SKIP_WITHOUT_NVCC();
  const Report report = run_sweep({{"data/kernels/gather.toml"}, {"h200"}, "entries=64K:256M:x2"});
  EXPECT_NEAR(number_of(report.data["points"].items().back()["relative_work"]), 1, 0.01);
  for (const double entries : {1 << 17, 1 << 24})
    EXPECT_EQ(std::ranges::count(breaks_of(report), Breaks::value_type(entries, "cache_capacity")),
              1)
        << entries;
  EXPECT_FALSE(contains(render_text(report, {}), "fits in L1 from here"));
  EXPECT_EQ(std::ranges::count(breaks_of(report), "uncoalesced", &Breaks::value_type::second), 0);
}

TEST(Sweep, MoreStepsOnTheSameDataAreMoreWork) {
  SKIP_WITHOUT_NVCC();
  const Report report =
      run_sweep({{"data/kernels/register_pressure.toml"}, {"h200"}, "steps=64,128"});
  EXPECT_NEAR(number_of(report.data["points"].items()[1]["relative_work"]), 2, 0.1);
  EXPECT_TRUE(breaks_of(report).empty());
}

TEST(Sweep, RejectsABadPointAlone) {
  const Report report =
      sweep_text("require = 'threads % 32 == 0'\n" + described("saxpy"), "threads=0,100,256,2048");
  const std::vector<Value>& points = report.data["points"].items();
  EXPECT_FALSE(points[0]["rejected"].is_null());
  EXPECT_TRUE(contains(points[1]["rejected"].string(), "requirement"));
  EXPECT_TRUE(points[1]["time_us"].is_null());
  EXPECT_GT(number_of(points[2]["time_us"]), 0);
  EXPECT_EQ(breaks_of(report), (Breaks{{2048, "cannot_launch"}}));
  EXPECT_EQ(points[0].keys(), points[2].keys());
}

TEST(Sweep, VariesTheGpuOrAKeyOfTheLaunch) {
  const std::vector<Value> by_sms =
      sweep_text(described("fp64_chain"), "sms=10,20").data["points"].items();
  EXPECT_NEAR(number_of(by_sms[0]["time_us"]) / number_of(by_sms[1]["time_us"]), 2, 0.05);
  const std::vector<Value> by_registers =
      sweep_text(described("saxpy"), "registers=32,33").data["points"].items();
  EXPECT_EQ(by_registers[1]["blocks_per_sm"].integer(), 6);
}

std::string tiled(const std::string& block) {
  return text(
      "registers = 32\nblock = {}\ngrid = ['4096 / tx', '4096 / ty']\n"
      "params = {{ tx = 16, ty = 16 }}\nwork.fp32 = 1000",
      block);
}

TEST(Sweep, ShapesSetTheParametersOfABlockAndTheGridFollows) {
  const Report report = sweep_text(tiled("['tx', 'ty']"), "block=32x8,8x32,128,64x32");
  const std::vector<Value>& points = report.data["points"].items();
  EXPECT_EQ(points.at(0)["value"].string(), "32x8");
  EXPECT_EQ(points.at(0)["grid"].items().at(0).integer(), 128);
  EXPECT_EQ(points.at(1)["grid"].items().at(0).integer(), 512);
  EXPECT_EQ(points.at(2)["value"].string(), "128x1");
  EXPECT_EQ(report.data["breaks"].items().back()["at"].string(), "64x32");
  EXPECT_TRUE(report.warnings.empty());
  EXPECT_TRUE(contains(render_text(report, {}), "fastest at block=32x8"));
  EXPECT_EQ(report.figures(report.data).at(0).title, "Time by block");
}

TEST(Sweep, AShapeThatTheParametersCannotMakeIsRejected) {
  for (const char* block : {"['tx', 'tx']", "[16, 'ty']"}) {
    const Report report = sweep_text(tiled(block), "block=16x16,32x8,16x16x2");
    const std::vector<Value>& points = report.data["points"].items();
    EXPECT_TRUE(points.at(0)["rejected"].is_null());
    EXPECT_TRUE(contains(points.at(1)["rejected"].string(), "make 'block' 32x8"));
    EXPECT_TRUE(contains(points.at(2)["rejected"].string(), "make 'block' 16x16x2"));
  }
}

TEST(Sweep, AShapeReplacesAFormula) {
  const Report grids = sweep_text(tiled("['tx', 'ty']"), "grid=8x8,4x4x4");
  EXPECT_EQ(grids.data["points"].items().at(1)["grid"].items().at(2).integer(), 4);
  const Report blocks = sweep_text(tiled("['2 * tx', 'ty']"), "block=32x8,16x16");
  EXPECT_TRUE(contains(blocks.warnings.at(0), "The grid does not follow"));
}

TEST(Sweep, OnlyBlocksAndGridsTakeShapesAndNumbersStayNumbers) {
  EXPECT_TRUE(
      contains(error_of([] { sweep_text(tiled("256"), "tx=32x8"); }), "Only block and grid"));
  const Report report = sweep_text(tiled("256"), "block=32:64:x2,max(1,128)");
  EXPECT_EQ(report.data["points"].items().at(2)["value"].integer(), 128);
}

TEST(Sweep, NoticesUnequalWork) {
  const Report report = sweep_text(described("saxpy"), "n=64M,128M");
  EXPECT_DOUBLE_EQ(number_of(report.data["points"].items()[1]["relative_work"]), 2);
  EXPECT_TRUE(contains(report.warnings.at(0), "unequal work"));
  EXPECT_TRUE(breaks_of(report).empty());
}

TEST(Sweep, AMisspeltNameGetsASuggestion) {
  EXPECT_TRUE(contains(error_of([] { sweep_text(described("saxpy"), "thraeds=1,2"); }),
                       "Did you mean 'threads'"));
}

}  // namespace
}  // namespace wavecast::internal
