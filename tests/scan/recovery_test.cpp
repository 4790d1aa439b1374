// The recovery of truncated numbers, and the calls that it takes.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

/// The calls for 6,000 rows, of which every tenth has an amount that starts with its prefix.
std::int64_t count_calls(const std::function<std::string(int index)>& get_prefix) {
  SandboxFixture fixture(sandbox::Profile::Classic);
  std::vector<Texts> rows;
  rows.reserve(6000);
  for (int id = 0; id < 6000; ++id)
    rows.push_back({fmt::format("{:04}", id),
                    id % 10 == 0 ? fmt::format("{}{:09}.25", get_prefix(id / 10), id) : "1.00"});
  fixture.fill(parse_table("ZT", "*ID NUMC 4, AMOUNT CURR 13 2"), rows);
  const Result result = fixture.read("ZT", {{"connections", "1"}});
  EXPECT_TRUE(result.sorted() == fixture.stored("ZT", result.columns));
  return result.figures.calls;
}

constexpr int search_call_count = 7;

TEST(Recovery, EachFrequentPrefixCostsOneCallForAPage) {
  const std::int64_t clean_count = count_calls([](int) { return "0"; });
  EXPECT_LE(count_calls([](int) { return "12"; }), 2 * clean_count + search_call_count);
  EXPECT_LE(count_calls([](int index) { return index % 2 == 0 ? "12" : "87"; }),
            3 * clean_count + 2 * search_call_count);
}

TEST(Recovery, OneSearchServesTheRowsOfAPageWhateverTheirPrefixes) {
  const std::int64_t clean_count = count_calls([](int) { return "0"; });
  const auto get_prefix = [](int index) {
    return fmt::format("{}{}", index % 7 == 0 ? "-" : "", 10 + index * 37 % 90);
  };
  EXPECT_LE(count_calls(get_prefix), clean_count * (search_call_count + 8));
}

TEST(Recovery, ANullIsZeroWhereZeroDoesNotFitItsSlot) {
  SandboxFixture fixture(sandbox::Profile::Classic);
  fixture.fill(parse_table("ZT", "*ID NUMC 2, RATE DEC 3 2"), {{"01", "1.50"}});
  fixture.box.insert("ZT", {{"100", "02", std::nullopt}});
  EXPECT_EQ(fixture.read("ZT").sorted(), std::vector<Texts>({{"100", "01", "1.50"}, {"100", "02", "0.00"}}));
}

TEST(Recovery, ALostMinusIsRecoveredBeforeALeadingZero) {
  for (const int negative_count : {3, 97}) {
    SandboxFixture fixture(sandbox::Profile::Class1);
    std::vector<Texts> rows;
    rows.reserve(400);
    for (int id = 0; id < 400; ++id)
      rows.push_back({fmt::format("{:03}", id), id % 100 < negative_count ? "-0.06" : "0.06"});
    fixture.fill(parse_table("ZT", "*ID NUMC 3, RATE DEC 3 2"), rows);
    const Result result = fixture.read("ZT", {{"reader-result", "DATA"}, {"page-rows", "100"}});
    EXPECT_TRUE(result.sorted() == fixture.stored("ZT", result.columns));
  }
}

}  // namespace
}  // namespace spile::testing
