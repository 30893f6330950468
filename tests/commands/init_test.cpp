// What init makes of structs, volumes and aliases, and the warning about its guesses.
#include <filesystem>

#include "tests/support/fixtures.hpp"
#include "tests/support/numbers.hpp"
#include "text/numbers.hpp"
#include "text/text_file.hpp"

namespace wavecast::internal {
namespace {

class Init : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_NVCC(); }

  std::string started(const std::string& code, const Typed& kernel = {}) const {
    std::filesystem::remove(launch);
    run_init({folder.write("k.cu", code), {kernel}, {}, launch});
    return read_text(launch).text;
  }
  Report analyzed(const std::vector<std::string>& params = {}) const {
    return run_analyze({{launch, params}, {"h100-sxm"}});
  }
  double stored_sectors() const {
    return number_of(analyzed().data["counts"]["global_store_sectors"]);
  }
  static bool warns(const Report& report) {
    return contains(join(report.warnings, " "), "still the guesses");
  }

  TemporaryFolder folder;
  std::string launch = folder.path("k.toml");
};

TEST_F(Init, AStructFromAHeaderGetsItsMembersByName) {
  folder.write("image.h", R"(template <class T> struct Image {
    T* data;
    size_t pitch;
    int width = 0, height = 0;
    __device__ T& at(int x, int y) const { return ((T*)((char*)data + y * pitch))[x]; }
  };)");
  const std::string file = started(R"(#include "image.h"
  __global__ void k(Image<unsigned char> in, Image<float> out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < in.width && y < out.height) out.at(x, y) = in.at(x, y);
  })");
  EXPECT_TRUE(
      contains(file, R"({ name = "in.data", type = "u8", count = "in_pitch * height", fill)"));
  EXPECT_TRUE(contains(file, R"({ name = "out.height", type = "i32", value = "height" })"));
  EXPECT_TRUE(contains(file, R"(out_pitch = "4 * width")"));
  EXPECT_EQ(stored_sectors(), 2048 * 2048 / 8);
}

TEST_F(Init, NestedStructsArraysAndAlignedMembersKeepTheirOffsets) {
  const std::string file = started(R"(#define TAPS 3
  typedef struct { float *x, *y; } Pair;
  struct Job { bool on; float4 tint; float taps[TAPS]; Pair pairs[2]; int n; };
  __global__ void k(Job job) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (job.on && i < job.n) job.pairs[1].y[i] = job.pairs[i & 1].x[i] * job.taps[i % 3] + job.tint.w;
  })");
  EXPECT_TRUE(contains(file, R"({ name = "job.pairs[1].y", type = "f32", count = "n")"));
  EXPECT_EQ(stored_sectors(), (1 << 20) / 8);
}

TEST_F(Init, AStructThatCannotBeReadIsLaidOutByItsLoads) {
  const std::string file = started(R"(struct Base { double unused; int n; };
  struct Job : Base { size_t step; float* out; float value; char rest[20]; };
  __global__ void k(Job job) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < job.n) job.out[i * job.step] = 2 * job.value;
  })");
  EXPECT_TRUE(contains(file, R"({ name = "job_16", type = "i64", value = "job_16" })"));
  EXPECT_TRUE(contains(file, R"({ name = "job_24", type = "f32", count = "job_8" })"));
  EXPECT_EQ(stored_sectors(), (1 << 20) / 8);
}

TEST_F(Init, AVolumeGetsThreeSides) {
  const std::string file =
      started(R"(__global__ void k(float* out, size_t nx, size_t ny, size_t nz) {
    size_t x = blockIdx.x * blockDim.x + threadIdx.x, z = blockIdx.z * blockDim.z + threadIdx.z;
    for (size_t y = blockIdx.y * blockDim.y + threadIdx.y; y < ny; y += gridDim.y * blockDim.y)
      if (x < nx && z < nz) out[(z * ny + y) * nx + x] = 1;
  })");
  EXPECT_TRUE(contains(file, R"(block = ["bx", "by", "bz"])"));
  EXPECT_TRUE(contains(file, R"(count = "nx * ny * nz")"));
  EXPECT_EQ(stored_sectors(), 256 * 256 * 256 / 8);
}

TEST_F(Init, PlanesOfBlocksAreOneThreadDeep) {
  const std::string file = started(R"(__global__ void k(float* out, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    out[(blockIdx.z * h + y) * w + x] = 1;
  })");
  EXPECT_TRUE(contains(file, R"(block = ["bx", "by", 1])"));
  EXPECT_EQ(stored_sectors(), 256 * 256 * 256 / 8);
}

TEST_F(Init, AThreadsRankInItsBlockIsNoThirdSide) {
  EXPECT_TRUE(contains(started(R"(#include <cooperative_groups.h>
  __global__ void k(float* out) {
    out[blockIdx.x * blockDim.x + cooperative_groups::this_thread_block().thread_rank()] = 1;
  })"),
                       R"(block = "threads")"));
}

TEST_F(Init, Bfloat16IsFoundBehindAliasesAndTemplates) {
  const std::string code = R"(#include <cuda_bf16.h>
  using Pair = __nv_bfloat162;
  template <class T> __global__ void fill(T* out, T value) { out[threadIdx.x] = value; }
  extern "C" __global__ void pairs(Pair* out, Pair value) { out[threadIdx.x] = value; })";
  const std::string single = started(code, "fill<__nv_bfloat16>");
  EXPECT_TRUE(contains(single, R"({ name = "out", type = "bf16", count = "n" })"));
  EXPECT_TRUE(contains(single, R"({ name = "value", type = "bf16", value = "value" })"));
  const std::string paired = started(code, "pairs");
  EXPECT_TRUE(contains(paired, R"({ name = "out", type = "bf16", count = "2 * n" })"));
  EXPECT_TRUE(contains(paired, R"(type = "bf16", value = ["value", "value"])"));
}

TEST_F(Init, GuessesAreWarnedOfUntilOneIsSet) {
  const std::string file = started(read_text("data/kernels/saxpy.cu").text);
  EXPECT_TRUE(warns(analyzed()));
  EXPECT_FALSE(warns(analyzed({"n=4M"})));
  EXPECT_TRUE(warns(run_sweep({{launch}, {"h100-sxm"}, "threads=128,256"})));
  EXPECT_FALSE(warns(run_sweep({{launch}, {"h100-sxm"}, "n=1M,2M"})));
  const auto warns_with = [&](const std::string& from, const std::string& to) {
    folder.write("k.toml", replaced(file, from, to));
    return warns(analyzed());
  };
  EXPECT_TRUE(warns_with("[params]", "# Sizes.\n\n[params]"));
  EXPECT_FALSE(warns_with("1048576", "2097152"));
  EXPECT_FALSE(warns_with("uniform", "iota"));
  EXPECT_FALSE(warns_with("# Digest", "#"));
}

}  // namespace
}  // namespace wavecast::internal
