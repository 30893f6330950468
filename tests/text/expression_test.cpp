#include "text/expression.hpp"

#include "tests/support/fixtures.hpp"
#include "text/lines.hpp"
#include "text/value_list.hpp"

namespace wavecast::internal {
namespace {

TEST(Expression, WorksOutWhatLaunchFilesWrite) {
  const Names names = {{"n", 1000}, {"gpu.sms", 132}};
  const std::vector<std::pair<std::string, Number>> cases = {
      {"ceil(n / 256)", 4},
      {"2 + 3 * 4 - -1", 15},
      {"min(n, gpu.sms * 2) % 100", 64},
      {"n % 8 == 0", 1},
      {"(n > 5) + (n <= 5)", 1},
      {"48K", 49152},
      {"n\u00a0+ 1", 1001},
      {"48KiB", 49152},
      {"1e3", 1000},
      {"9007199254740993 + 2", 9007199254740995.0L},
      {"n / 3 * 3", 1000},
  };
  for (const auto& [expression, value] : cases)
    EXPECT_EQ(evaluate(expression, names), value) << expression;
}

TEST(Expression, RefusesWhatHasNoValue) {
  for (const std::string& expression :
       std::vector<std::string>{"", "1 +", "(1", "1 / 0", "1 % 0", "ceil()", "1 2", "1e99999",
                                std::string(100000, '(')}) {
    EXPECT_NE(error_of([&] { evaluate(expression); }), "no error") << expression.substr(0, 20);
  }
  EXPECT_TRUE(contains(error_of([] {
                         evaluate("thread", {{"threads", 1}});
                       }),
                       "Did you mean 'threads'"));
}

TEST(Shapes, ReadInEachSpelling) {
  for (const char* shape : {"32x8", "32,8", "32 X 8", "(32, 8, 1)"})
    EXPECT_EQ(parse_shape(shape, "block"), (Shape{32, 8})) << shape;
  for (const char* shape : {"0", "-1", "1.5", "1x2x3x4", "32x", "99999999999999999999"}) {
    EXPECT_NE(error_of([&] { parse_shape(shape, "block"); }), "no error") << shape;
  }
}

TEST(Excerpts, EndBetweenLetters) {
  EXPECT_EQ(start_of("aµs", 2), "a");
  EXPECT_EQ(start_of("aµs", 3), "aµ");
  EXPECT_EQ(start_of("aµs", 9), "aµs");
}

TEST(ValueLists, IncludeTheirUpperEnd) {
  EXPECT_EQ(parse_values("32:128:32"), (std::vector<Number>{32, 64, 96, 128}));
  EXPECT_EQ(parse_values("1K:4K:x2, min(5, 7)"), (std::vector<Number>{1024, 2048, 4096, 5}));
  EXPECT_EQ(parse_values("0.1:0.3:0.1").size(), 3U);
  for (const char* values : {"5:1:1", "1:5:0", "0:5:x2", "1:5:x1", "1:1e15:1", "1:2:3:4", ","}) {
    EXPECT_NE(error_of([&] { parse_values(values); }), "no error") << values;
  }
}

}  // namespace
}  // namespace wavecast::internal
