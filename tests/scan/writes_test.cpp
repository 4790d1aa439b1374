#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

using sandbox::Profile;

/// Three groups, with an amount in the first and in the last that overflows its slot.
const Table wide =
    parse_table("ZT", "*ID NUMC 2, A CHAR 400, X CURR 13 2, B CHAR 495, C CHAR 480, Y CURR 13 2, Z CHAR 90");

/// Versions 1 and 2 show the same amounts in their slots, and differ only in the digits that are lost.
Texts version(int id, int number, bool only_amounts = false) {
  const std::string text = fmt::format("{}|{}", id, only_amounts ? 1 : number);
  const std::string amount = fmt::format("{}2345678901.25", number);
  return {fmt::format("{:02}", id), text, amount, text, text, amount, text};
}

sandbox::Row with_client(const Texts& row) {
  sandbox::Row whole{"100"};
  whole.append_range(row);
  return whole;
}

enum class Write { Insert, Update, UpdateAmounts, Delete };

/// False once the read has fewer calls than `before_call`.
bool read_with_write(SandboxFixture& fixture, const Options& options, Write write, int before_call) {
  fixture.fill(wide, {version(10, 1), version(20, 1), version(30, 1)});
  const Texts changed = version(write == Write::Insert ? 15 : 20, 2, write == Write::UpdateAmounts);
  std::atomic<int> calls = 0;
  fixture.box.set_hook([&](const sandbox::ReaderCall& call) {
    if (call.table != "ZT" || call.no_data || ++calls != before_call) return sandbox::Fault{};
    if (write == Write::Delete) {
      fixture.box.remove("ZT", {{"ID", "20"}});
    } else {
      fixture.box.upsert("ZT", {with_client(changed)});
    }
    return sandbox::Fault{};
  });
  const auto rows = fixture.read("ZT", options.over({{"exclude", "MANDT"}})).sorted();
  fixture.box.set_hook({});

  std::vector<Texts> after{version(10, 1), version(30, 1)};
  if (write != Write::Delete) after.push_back(changed);
  if (write == Write::Insert) after.push_back(version(20, 1));
  std::ranges::sort(after);
  const std::vector<Texts> before{version(10, 1), version(20, 1), version(30, 1)};
  EXPECT_TRUE(rows == before || rows == after)
      << "write " << static_cast<int>(write) << " before call " << before_call;
  return calls >= before_call;
}

TEST(Writes, AtAnyCallOfAWideReadBreakNoPromise) {
  for (const Profile profile : {Profile::Classic, Profile::Class1, Profile::Hardened}) {
    SandboxFixture fixture(profile);
    for (const Write write : {Write::Insert, Write::Update, Write::UpdateAmounts, Write::Delete}) {
      int call = 1;
      while (read_with_write(fixture, {{"reader-result", "DATA"}}, write, call)) ++call;
      EXPECT_GT(call, 5);
    }
  }
}

class Meddling : public ::testing::Test {
 protected:
  /// Runs `write` before each of the first `times` calls but the very first.
  void inject_write_or_fault(int times, const std::function<void(int)>& write) {
    fixture.fill(parse_table("ZT", "*ID NUMC 2, A CHAR 400, B CHAR 400"),
                 {{"10", "a", "b"}, {"20", "a", "b"}});
    calls = 0;
    fixture.box.set_hook([=, this](const sandbox::ReaderCall& call) {
      const int number = call.table == "ZT" && !call.no_data ? ++calls : 0;
      if (number > 1 && number <= times) write(number);
      return sandbox::Fault{};
    });
  }
  void update(int number) {
    fixture.box.update("ZT", {{"ID", "10"}}, {{"A", std::to_string(number)}, {"B", std::to_string(number)}});
  }

  std::atomic<int> calls;
  SandboxFixture fixture{Profile::Classic};
};

TEST_F(Meddling, KeysThatChangeAppearOrVanishAreCounted) {
  inject_write_or_fault(2, [&](int number) {
    update(number);
    fixture.box.remove("ZT", {{"ID", "20"}});
    fixture.box.insert("ZT", {{"100", "15", "new", "new"}});
  });
  const Result result = fixture.read("ZT", {{"on-vanished", "log"}});
  EXPECT_EQ(result.sorted(), fixture.stored("ZT", result.columns));
  EXPECT_EQ(
      std::tuple(result.figures.changed_keys, result.figures.appeared_keys, result.figures.vanished_keys),
      std::tuple(1, 1, 1));
  ASSERT_EQ(result.notices.size(), 1U);
  EXPECT_EQ(result.notices[0].key, "ID = '20'");
}

TEST_F(Meddling, MayEndTheRead) {
  inject_write_or_fault(2, [&](int number) { update(number); });
  EXPECT_HAS(get_error_message<DataError>([&] { fixture.read("ZT", {{"on-changed", "fail"}}); }),
             "ID = '10': it changed");
}

TEST_F(Meddling, ARowThatKeepsChangingIsABadRow) {
  inject_write_or_fault(1000, [&](int number) { update(number); });
  const Result result = fixture.read("ZT", {{"max-errors", "1"}});
  EXPECT_EQ(result.rows, std::vector<Texts>({{"100", "20", "a", "b"}}));
  ASSERT_EQ(result.bad_rows.size(), 1U);
  EXPECT_HAS(result.bad_rows[0].faults[0].reason, "changed each of the");
}

TEST_F(Meddling, FrozenRowsAreReadOnce) {
  inject_write_or_fault(0, {});
  EXPECT_EQ(fixture.read("ZT").figures.calls, 3);
  EXPECT_EQ(fixture.read("ZT", {{"frozen", "true"}}).figures.calls, 2);
}

}  // namespace
}  // namespace spile::testing
