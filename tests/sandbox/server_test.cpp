// Logon, faults, counters and compression.

#include <future>
#include <thread>

#include "harness.hpp"
#include "rfc/native/lzh.hpp"
#include "sandbox/data/random.hpp"
#include "sandbox/net/lzh.hpp"

namespace spile::sandbox {
namespace {

using namespace std::chrono_literals;
using Role = rfc::Parameter::Role;

rfc::Call make_read_call(std::string_view table) {
  rfc::Call call{"RFC_READ_TABLE"};
  return call.add_text("QUERY_TABLE", table, 30)
      .add("DATA", Role::Table, rfc::Rows({{"WA", rfc::Type::Char, 512}}));
}

void wait_until(const std::function<bool()>& condition) {
  for (int i = 0; i < 6000 && !condition(); ++i) std::this_thread::sleep_for(5ms);
  ASSERT_TRUE(condition());
}

TEST(Lzh, RandomRowsRoundTrip) {
  Random random(7);
  for (int round = 0; round < 600; ++round) {
    const std::size_t width =
        round < 40 ? round + 1 : random.pick(std::array{129, 130, 131, 512, 8061, 8062, 30'000});
    const std::size_t used = random.bernoulli(30) ? width : random.next_below(width + 1);
    const std::int64_t alphabet = random.pick(std::array{1, 2, 90, 0xFFE0});
    LzhWriter writer(width);
    std::u16string row(used, u' '), all;
    for (std::int64_t rows = 1 + random.next_below(4); rows > 0; --rows) {
      for (std::size_t at = 0; at < used; at += 1 + (random.bernoulli(90) ? 0 : random.next_below(300)))
        row[at] = u' ' + random.next_below(alphabet);
      writer.add(row);
      all += row + std::u16string(width - used, u' ');
    }
    Buffer stream = writer.finish();
    std::u16string inflated(all.size(), 0);
    rfc::native::inflate({stream.data(), stream.size()},
                         {reinterpret_cast<std::uint8_t*>(inflated.data()), 2 * all.size()});
    ASSERT_TRUE(inflated == all) << "round " << round;
  }
}

TEST(Server, BothProfilesCarryTheSameRows) {
  SandboxHarness harness({.demo_rows = 400});
  rfc::Reply small, large;
  harness.connect("sandbox", true)->call(make_read_call("VBAP"), small, {});
  harness.connect("sandbox", false)->call(make_read_call("VBAP"), large, {});
  ASSERT_EQ(small["DATA"].size(), 400U);
  EXPECT_TRUE(std::ranges::equal(small["DATA"].bytes().bytes(), large["DATA"].bytes().bytes()));
  EXPECT_LT(small.wire_bytes * 4, large.wire_bytes);
}

TEST(Server, ConsecutiveFailedLogonsLockTheUser) {
  SandboxHarness harness({.max_failed_logons = 2});
  EXPECT_THROW(harness.connect("wrong"), LogonError);
  harness.connect();
  EXPECT_THROW(harness.connect("wrong", false), LogonError);
  EXPECT_THROW(harness.connect("Sandbox"), LogonError);
  EXPECT_THROW(harness.connect(), LogonError);
  EXPECT_EQ(harness.counters().logons, 1);
  EXPECT_EQ(harness.counters().failed_logons, 4);
}

TEST(Server, RefusesConnectionsPastItsLimit) {
  SandboxHarness harness({.max_connections = 2});
  auto first = harness.connect(), second = harness.connect();
  try {
    harness.connect();
    ADD_FAILURE() << "a third connection was accepted";
  } catch (const ConnectionError& error) {
    EXPECT_EQ(error.cause(), ConnectionError::Cause::Busy);
  }
  first.reset();
  wait_until([&] { return harness.counters().connections == 1; });
  harness.connect();
  EXPECT_EQ(harness.counters().peak_connections, 2);
  EXPECT_EQ(harness.counters().refused_connections, 1);
}

TEST(Server, InjectsFaultsAndLogsThem) {
  using enum Fault::Kind;
  for (const Profile profile : {Profile::Classic, Profile::Class2}) {
    SandboxHarness harness({.profile = profile, .demo_rows = 2000});
    harness.set_hook([](const ReaderCall& call) {
      return Fault{
          std::array{Drop, DropMidReply, DropMidReply, Dump, DatabaseError, None}.at(call.number - 1),
          "BANG"};
    });
    for (const char* table : {"T001", "T001", "VBAP"})
      EXPECT_THROW(harness.read({.table = table}), ConnectionError);
    EXPECT_EQ(harness.read({.table = "T001"}).failure, "!BANG");
    EXPECT_EQ(harness.read({.table = "T001"}).failure,
              profile == Profile::Classic ? "!DBIF_RSQL_SQL_ERROR" : "OPTION_NOT_VALID");
    EXPECT_EQ(harness.read({.table = "T001", .where = {"BUKRS >", "'1000'"}}).rows.size(), 3U);
    const auto log = harness.log();
    ASSERT_EQ(log.size(), 6U);
    EXPECT_EQ(log[3].failure, "BANG");
    EXPECT_EQ(log[5].condition, "BUKRS >\n'1000'");
    EXPECT_EQ(log[5].rows_returned, 3);
    EXPECT_EQ(harness.counters().dumps, profile == Profile::Classic ? 2 : 1);
  }
}

TEST(Server, AHookMayWriteBeforeTheRead) {
  SandboxHarness harness;
  harness.set_hook([&](const ReaderCall& call) {
    if (call.number == 1) harness.update("T001", {{"BUKRS", "1000"}}, {{"BUKRS", "9000"}});
    if (call.number == 2) harness.remove("T001", {{"WAERS", "JPY"}});
    return Fault{};
  });
  EXPECT_EQ(harness.read({.table = "T001", .fields = {"BUKRS"}}).rows,
            (Strings{"2000", "3000", "4000", "9000"}));
  EXPECT_EQ(harness.read({.table = "T001", .fields = {"BUKRS"}}).rows, (Strings{"2000", "4000", "9000"}));
}

TEST(Server, ATableMayBeReplacedWhileItIsRead) {
  SandboxHarness harness;
  harness.create_test_table({}, {{}});
  const std::jthread replacing([&](const std::stop_token& stop) {
    for (bool wide = true; !stop.stop_requested(); wide = !wide) {
      wide ? harness.create_test_table({make_field("A", "CHAR", 1)}, {{"a"}})
           : harness.create_test_table({}, {{}});
    }
  });
  for (int i = 0; i < 300; ++i) {
    const ReadResult response = harness.read({});
    for (const auto& row : response.rows) EXPECT_EQ(row, response.fields.size() == 2 ? "0001|a" : "0001");
  }
}

TEST(Server, CancelEndsAHangingOrThrottledCall) {
  for (const bool paced : {false, true}) {
    SandboxHarness harness({.time_per_row = paced ? 1h : 0h});
    if (!paced) harness.set_hook([](const ReaderCall&) { return Fault{Fault::Kind::Hang}; });
    std::stop_source stop;
    auto call = std::async([&] {
      rfc::Reply reply;
      harness.connect()->call(make_read_call("T001"), reply, stop.get_token());
    });
    wait_until([&] { return harness.counters().reader_calls == 1; });
    EXPECT_EQ(harness.counters().running_calls, 1);
    stop.request_stop();
    EXPECT_THROW(call.get(), Cancelled);
    wait_until([&] { return harness.counters().running_calls == 0; });
    EXPECT_EQ(harness.counters().cancelled_calls, 1);
  }
}

TEST(Server, CanBeDestroyedDuringACall) {
  std::optional<SandboxHarness> harness(std::in_place);
  harness->set_hook([](const ReaderCall&) { return Fault{Fault::Kind::Hang}; });
  auto call = std::async([connection = harness->connect()] {
    rfc::Reply reply;
    connection->call(make_read_call("T001"), reply, {});
  });
  wait_until([&] { return harness->counters().reader_calls == 1; });
  harness.reset();
  EXPECT_THROW(call.get(), ConnectionError);
}

TEST(Server, CallsThatDoNotMatchTheInterfaceFail) {
  const auto failure = [](Guesses guesses, const rfc::Call& call) -> std::string {
    try {
      SandboxHarness({.profile = Profile::Classic, .guesses = guesses}).call(call);
      return "";
    } catch (const ServerError& error) {
      return error.details().name;
    }
  };
  EXPECT_EQ(failure({}, {"NONE"}), "FU_NOT_FOUND");
  EXPECT_EQ(failure({.missing_function_dumps = true}, {"NONE"}), "CALL_FUNCTION_NOT_FOUND");
  EXPECT_EQ(failure({}, {"RFC_READ_TABLE"}), "CALL_FUNCTION_PARM_MISSING");
  EXPECT_EQ(failure({}, make_read_call("T001").add_text("OPTIONS", "", 72)), "CALL_FUNCTION_ILLEGAL_P_TYPE");
  EXPECT_EQ(failure({}, make_read_call("T001").add_text("GET_SORTED", "X", 1)), "");
  EXPECT_EQ(failure({.unknown_parameter_dumps = true}, make_read_call("T001").add_text("GET_SORTED", "X", 1)),
            "CALL_FUNCTION_PARM_UNKNOWN");
}

TEST(Dictionary, FollowsTheTables) {
  SandboxHarness harness;
  const ReadRequest fields{.table = "DD03L",
                           .fields = {"FIELDNAME", "DATATYPE", "INTTYPE"},
                           .where = {"TABNAME = 'ZT'"},
                           .et_data = true};
  EXPECT_EQ(harness.read(fields).rows, Strings{});
  harness.create_test_table({make_field("N", "INT4"), make_field("S", "SSTRING", 9)}, {}, "",
                            {.indexes = {{"n"}}});
  EXPECT_EQ(harness.read(fields).rows, (Strings{"ID|NUMC|N", "N|INT4|X", "S|SSTR|g"}));
  EXPECT_EQ(harness.rows("DD17S", "SQLTAB = 'ZT' AND FIELDNAME = 'N'").size(), 1U);
  EXPECT_EQ(harness.rows("DD03L", "TABNAME = 'BSEG' AND FIELDNAME LIKE '.%'").size(), 1U);
}

}  // namespace
}  // namespace spile::sandbox
