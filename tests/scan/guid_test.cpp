// Tables with a RAW key, of which DATA carries only half.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

using sandbox::Order;
using sandbox::Profile;

/// A third are random, a third share their first half as one server's do, and a third count up.
std::vector<Texts> rows_with_guids(int count) {
  std::mt19937_64 random(count);  // NOLINT(bugprone-random-generator-seed): the same rows each time
  std::vector<Texts> rows{{std::string(32, '0'), "first", "a", "b"},
                          {std::string(32, 'F'), "last", "a", "b"}};
  for (int i = 0; i < count; ++i) {
    const std::uint64_t high = i % 3 == 0 ? random() : 0x005056A51FD11EDB + i % 3;
    const std::uint64_t low = i % 3 == 2 ? i : random();
    rows.push_back({fmt::format("{:016X}{:016X}", high, low), std::to_string(i), "a", "b"});
  }
  return rows;
}

Texts key_columns(const Read& read) {
  const Schema schema = read.schema();
  Texts names;
  for (const ArrowSchema* column : std::span(schema->children, schema->n_children)) {
    const char* at = column->metadata;
    const auto number = [&] {
      std::int32_t value = 0;
      std::memcpy(&value, std::exchange(at, at + sizeof value), sizeof value);
      return value;
    };
    for (int texts = 2 * number(); texts > 0; --texts) {
      const std::int32_t size = number();
      if (std::string_view(std::exchange(at, at + size), size) == metadata::key)
        names.emplace_back(column->name);
    }
  }
  return names;
}

TEST(GuidKeys, DivideATableThatIsReadWithoutThem) {
  for (const Profile profile : {Profile::Classic, Profile::Class2}) {
    for (const Order order : {Order::Key, Order::Shuffled}) {
      auto settings = make_settings(profile);
      settings.order = order;
      SandboxFixture fixture(settings);
      fixture.fill(parse_table("ZT", "*GUID RAW 16, NAME CHAR 9, A CHAR 1, B CHAR 1"), rows_with_guids(9000));
      const Result result =
          fixture.read("ZT", {{"exclude", "GUID"}, {"page-rows", "50"}, {"reader-result", "DATA"}});
      EXPECT_EQ(result.sorted(), fixture.stored("ZT", result.columns));
      EXPECT_LT(result.figures.rows_received, 3 * 9000);
      for (const auto& call : fixture.calls("ZT")) EXPECT_TRUE(call.row_count > 0 && call.row_count <= 51);
    }
  }
}

TEST(GuidKeys, AreNeverDeliveredNorTakenForAKey) {
  SandboxFixture fixture(Profile::Classic);
  fixture.fill(parse_table("ZT", "*GUID RAW 16, *NAME CHAR 9, A CHAR 1, B CHAR 1"), rows_with_guids(30));
  const System system = fixture.connect({{"exclude", "GUID"}});
  EXPECT_HAS(get_error_message<UsageError>([&] { fixture.read("ZT"); }), "16 of its 32 hex digits");
  EXPECT_HAS(get_error_message<UsageError>([&] { system.read("ZT", {{"skip", "1"}}); }),
             "--skip needs the order");
  EXPECT_EQ(key_columns(system.read("ZT")), Texts{});
  EXPECT_EQ(key_columns(system.read("ZT", {{"key", "guid,name"}})), Texts{});
  EXPECT_EQ(key_columns(system.read("ZT", {{"key", ""}})), Texts{});
  EXPECT_EQ(key_columns(system.read("ZT", {{"key", "name"}})), Texts({"MANDT", "NAME"}));
}

TEST(GuidKeys, SelectRowsByALongList) {
  SandboxFixture fixture(Profile::Classic);
  const auto rows = rows_with_guids(1500);
  fixture.fill(parse_table("ZT", "*GUID RAW 16, NAME CHAR 9, A CHAR 1, B CHAR 1"), rows);
  std::string list;
  for (std::size_t i = 0; i < 1200; ++i) list += fmt::format("{}'{}'", i == 0 ? "" : " , ", rows[i][0]);
  const Result result = fixture.read("ZT", {{"fields", "NAME"}, {"where", "GUID IN ( " + list + " )"}});
  EXPECT_EQ(result.rows.size(), 1200U);
}

TEST(GuidKeys, WideRowsThatChangeComeOnce) {
  SandboxFixture fixture(Profile::Classic);
  auto rows = rows_with_guids(600);
  fixture.fill(parse_table("ZT", "*GUID RAW 16, *NAME CHAR 9, A CHAR 400, B CHAR 400"), rows);
  // Two rows that no reply tells apart, and that lie in different ranges.
  const Texts twins{"005056A51FD11EDC0000000000000001", "005056A51FD11EDCFFFFFFFFFFFFFFFE"};
  for (const auto& guid : twins) fixture.box.insert("ZT", {{"100", guid, "twin", "a", "b"}});
  int version = 0;
  fixture.box.set_hook([&](const sandbox::ReaderCall& call) {
    if (call.table == "ZT" && std::ranges::contains(call.fields, "B") && !call.condition.contains("'twin'")) {
      const std::string text = std::to_string(++version);
      fixture.box.update("ZT", {{"NAME", "twin"}}, {{"A", text}, {"B", text}});
    }
    return sandbox::Fault{};
  });
  const Result result =
      fixture.read("ZT", {{"fields", "NAME,A,B"}, {"page-rows", "25"}, {"connections", "1"}});
  EXPECT_EQ(result.rows.size(), rows.size() + twins.size());
  EXPECT_EQ(result.figures.changed_keys, 2);
  for (const Texts& row : result.rows) EXPECT_TRUE(row[0] != "twin" || row[1] == row[2]);
}

}  // namespace
}  // namespace spile::testing
