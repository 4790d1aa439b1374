// Sparse layouts, and DATA in place of ET_DATA on a slow link.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "sandbox_fixture.hpp"
#include "scan/layout/link_meter.hpp"

namespace spile::testing {
namespace {

using namespace std::chrono_literals;
using sandbox::Fault;
using sandbox::Profile;
using Values = sandbox::BenchTable::Values;

Result read_exactly(const SandboxFixture& fixture, const Options& options = {}) {
  Result result = fixture.read("ZT", options);
  EXPECT_TRUE(result.sorted() == fixture.stored("ZT", result.columns));
  return result;
}

double count_passes(const Result& result) {
  return static_cast<double>(result.figures.rows_received) / static_cast<double>(result.figures.rows);
}

/// Four groups, or two passes if only TEXT and AMOUNT have values.
class SparseRows : public ::testing::Test {
 protected:
  static Texts make_row(int id) {
    return {fmt::format("{:04}", id), "text", "1.25", "", "", "", "0.00", "00000000", "000000", "0000", "0"};
  }
  void fill_table(int row_count, const std::function<void(int id, Texts&)>& change_row = {},
                  const sandbox::Storage& storage = {}) {
    std::vector<Texts> rows;
    for (int id = 0; id < row_count; ++id) {
      rows.push_back(make_row(id));
      if (change_row) change_row(id, rows.back());
    }
    fixture.fill(
        parse_table("ZT",
                    "*ID NUMC 4, TEXT CHAR 400, AMOUNT CURR 13 2, A CHAR 400, B CHAR 400, C CHAR 400, "
                    "TAX CURR 13 2, DAY DATS, HOUR TIMS, ITEM NUMC 4, COUNT INT4"),
        rows, storage);
  }

  SandboxFixture fixture{Profile::Classic};
  Options options{{"page-rows", "100"}, {"connections", "1"}};
};

TEST_F(SparseRows, TakeTwoPassesAndOnlyUnusualRowsAreReadInFull) {
  fill_table(4000, [](int id, Texts& row) { row[3 + id % 3] = id % 100 == 99 ? "rare" : ""; });
  const Result result = read_exactly(fixture, options);
  EXPECT_LT(count_passes(result), 2.5);
  EXPECT_EQ(result.figures.changed_keys + result.figures.vanished_keys, 0);
}

TEST_F(SparseRows, OmittedFieldsHaveTheirInitialValueInEachType) {
  fill_table(1000);
  const Result result = drain(fixture.connect(options).read("ZT"));
  EXPECT_HAS(result.figures.plan, "8 initial fields omitted");
  EXPECT_EQ(result.sorted().back(),
            Texts({"100", "0999", "text", "1.25", "", "", "", "0.00", "null", "0", "0000", "0"}));
}

TEST_F(SparseRows, ANullNeedsNoFurtherCall) {
  fill_table(4000);
  fixture.box.update("ZT", {}, {{"A", std::nullopt}, {"TAX", std::nullopt}, {"DAY", std::nullopt}});
  const Result result = fixture.read("ZT", options.over({{"exclude", "MANDT"}}));
  EXPECT_EQ(result.sorted().back(), make_row(3999));
  EXPECT_LT(count_passes(result), 2.5);
}

TEST_F(SparseRows, ABlankDateIsNotTakenForTheInitialOne) {
  fill_table(1000, [](int id, Texts& row) { row[7] = id == 900 ? "" : row[7]; });
  EXPECT_HAS(read_exactly(fixture, options).figures.plan, "omitted");
}

TEST_F(SparseRows, TheLayoutFollowsTheFieldsThatHaveValues) {
  fill_table(6000, [](int id, Texts& row) { std::swap(row[1], row[3 + id / 2000]); });
  const Result result = read_exactly(fixture, options);
  EXPECT_LT(count_passes(result), 3.5);
}

TEST_F(SparseRows, NoConditionNamesAnIndexedField) {
  fill_table(1000, {}, {.indexes = {{"TEXT", "ITEM"}}});
  EXPECT_HAS(read_exactly(fixture, options).figures.plan, "7 initial fields omitted");
  for (const auto& call : fixture.calls("ZT")) EXPECT_FALSE(call.condition.contains("ITEM"));
}

TEST_F(SparseRows, AreReadInFullIfSapRejectsTheCondition) {
  fill_table(1000);
  fixture.box.set_hook([](const sandbox::ReaderCall& call) {
    return call.condition.contains("TAX") ? Fault{Fault::Kind::Dump, "SAPSQL_PARSE_ERROR"} : Fault{};
  });
  read_exactly(fixture, options);
  EXPECT_EQ(fixture.box.counters().dumps, 1);
}

TEST_F(SparseRows, AKeyThatItsOwnCallMissesIsLookedForInItsRange) {
  fill_table(1000, [](int id, Texts& row) { row[4] = id == 900 ? "rare" : ""; });
  const auto row = fixture.box.rows("ZT", "ID = '0900'");
  std::atomic<int> keyed_call_count = 0;
  fixture.box.set_hook([&](const sandbox::ReaderCall& call) {
    fixture.box.upsert("ZT", row);
    if (call.condition != "ID = '0900'") return Fault{};
    ++keyed_call_count;
    fixture.box.remove("ZT", {{"ID", "0900"}});
    return Fault{};
  });
  EXPECT_EQ(fixture.read("ZT", options).rows.size(), 1000U);
  EXPECT_EQ(keyed_call_count, 1);
}

TEST_F(SparseRows, KeepTheirOrderWithSkip) {
  fill_table(1000, [](int id, Texts& row) { row[4] = id % 100 == 50 ? "rare" : ""; });
  const Result result = fixture.read("ZT", options.over({{"skip", "1"}}));
  EXPECT_EQ(result.rows.size(), 999U);
  EXPECT_TRUE(std::ranges::is_sorted(result.rows));
}

/// The update changes only digits that the slot loses and a field that no call returns.
TEST_F(SparseRows, AnUpdateAtAnyCallLeavesTheRowWhole) {
  options.set("page-rows", "20").set("exclude", "MANDT");
  const auto set_amount = [](int id, Texts& row) { row[2] = id == 70 ? "12345678901.25" : row[2]; };
  Texts old_row = make_row(70);
  set_amount(70, old_row);
  Texts new_row = old_row;
  new_row[2] = "22345678901.25";
  new_row[4] = "new";
  std::atomic<int> call_count = 1;
  for (int write_call = 1; write_call <= call_count; ++write_call) {
    fill_table(80, set_amount);
    call_count = 0;
    fixture.box.set_hook([&](const sandbox::ReaderCall& call) {
      if (call.table == "ZT" && !call.no_data && ++call_count == write_call)
        fixture.box.update("ZT", {{"ID", "0070"}}, {{"AMOUNT", new_row[2]}, {"B", new_row[4]}});
      return Fault{};
    });
    const Result result = fixture.read("ZT", options);
    fixture.box.set_hook({});
    EXPECT_HAS(result.figures.plan, "omitted");
    ASSERT_EQ(result.rows.size(), 80U);
    const Texts row = result.sorted()[70];
    EXPECT_TRUE(row == old_row || row == new_row) << "write before call " << write_call;
  }
}

SandboxFixture make_bench_fixture(Profile profile, int column_count, Values values,
                                  const std::function<void(sandbox::Settings&)>& configure) {
  auto settings = make_settings(profile);
  settings.bench_tables = {{.name = "ZT", .columns = column_count, .rows = 12'000, .values = values}};
  configure(settings);
  return SandboxFixture(settings);
}

TEST(SparseLayout, ShrinksToTheStatementsThatTheDatabaseAccepts) {
  const auto fixture = make_bench_fixture(Profile::Classic, 371, Values::Sparse,
                                          [](auto& settings) { settings.max_condition_values = 200; });
  const Result result = read_exactly(fixture, {{"connections", "1"}, {"page-rows", "500"}});
  EXPECT_LE(fixture.box.counters().dumps, 2);
  EXPECT_LT(count_passes(result), 11);
}

TEST(SlowLink, TakesCompressedDataInPlaceOfLines) {
  const auto fixture = make_bench_fixture(Profile::Class2, 55, Values::Mixed,
                                          [](auto& settings) { settings.megabits_per_second = 100; });
  const Options options{{"connections", "1"}, {"page-rows", "500"}};
  const Result result = read_exactly(fixture, options);
  const Result lines = read_exactly(fixture, options.over({{"reader-result", "ET_DATA"}}));
  EXPECT_HAS(result.figures.plan, "DATA on a slow link");
  EXPECT_LT(result.figures.bytes, lines.figures.bytes * 9 / 10);
  EXPECT_FALSE(lines.figures.plan.contains("slow link"));
}

TEST(LinkMeter, NeedsSeveralSlowRepliesAndOneFastReplyOverridesThem) {
  const rfc::Reply reply{.server_time = 500ms, .wire_bytes = 1'000'000};
  scan::LinkMeter meter;
  meter.add_reply(reply, 1000, 580ms);
  EXPECT_TRUE(meter.is_undecided());
  EXPECT_FALSE(meter.is_slow());
  meter.add_reply(reply, 1000, 900ms);
  meter.add_reply(reply, 1000, 900ms);
  EXPECT_TRUE(meter.is_slow());
  EXPECT_NEAR(meter.estimate_time(1e6, 4000, 4).count(), 0.58, 1e-6);
  meter.add_reply(reply, 1000, 505ms);
  EXPECT_FALSE(meter.is_slow());
}

TEST(LinkMeter, IgnoresSmallRepliesAndThoseWithoutServerTime) {
  scan::LinkMeter meter;
  meter.add_reply({.server_time = 1ms, .wire_bytes = 1000}, 10, 1s);
  meter.add_reply({.wire_bytes = 1'000'000}, 1000, 1s);
  EXPECT_FALSE(meter.is_undecided());
}

}  // namespace
}  // namespace spile::testing
