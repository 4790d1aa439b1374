#include <gtest/gtest.h>

#include <thread>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

using sandbox::Fault;
using sandbox::Profile;

void expect_exact(const SandboxFixture& fixture, const Result& result, std::string_view where = "") {
  EXPECT_EQ(result.sorted(), fixture.stored("VBAP", result.columns, where));
}

void fail_with(SandboxFixture& fixture, const Fault& fault, int every) {
  fixture.box.set_hook([=, calls = std::make_shared<std::atomic<int>>()](const sandbox::ReaderCall& call) {
    return call.table == "VBAP" && !call.no_data && ++*calls % every == 0 ? fault : Fault{};
  });
}

TEST(Faults, ALostConnectionCostsOnlyItsPage) {
  SandboxFixture fixture(Profile::Class2);
  fail_with(fixture, {Fault::Kind::DropMidReply}, 3);
  const Result result = fixture.read("VBAP", {{"page-rows", "50"}, {"connections", "1"}});
  expect_exact(fixture, result);
  EXPECT_GE(result.figures.retries, 5);
  EXPECT_LT(result.figures.rows_received, 650);
}

TEST(Faults, RetriesComeToAnEnd) {
  SandboxFixture fixture(Profile::Class2);
  fail_with(fixture, {Fault::Kind::Drop}, 1);
  EXPECT_THROW(fixture.read("VBAP"), ConnectionError);
  EXPECT_EQ(fixture.box.counters().logons, 5);
}

TEST(Faults, AnUnknownDumpIsNotRepeated) {
  SandboxFixture fixture(Profile::Class2);
  fail_with(fixture, {Fault::Kind::Dump, "GETWA_NOT_ASSIGNED"}, 1);
  EXPECT_HAS(get_error_message<ServerError>([&] { fixture.read("VBAP"); }), "GETWA_NOT_ASSIGNED");
  EXPECT_EQ(fixture.box.counters().dumps, 1);
}

TEST(Faults, AMemoryDumpShrinksThePage) {
  for (const Profile profile : all_profiles) {
    auto settings = make_settings(profile);
    settings.session_bytes = 60'000;
    SandboxFixture fixture(settings);
    expect_exact(fixture, fixture.read("VBAP"));
    EXPECT_GT(fixture.box.counters().dumps, 0);
    EXPECT_LT(fixture.box.counters().dumps, 10);
  }
}

TEST(Faults, ATimeOutNarrowsTheRangeOfAConditionThatNoIndexServes) {
  for (const Profile profile : all_profiles) {
    auto settings = make_settings(profile);
    settings.max_examined_rows = 100;
    SandboxFixture fixture(settings);
    expect_exact(fixture, fixture.read("VBAP", {{"where", "KWMENG = 250"}}), "KWMENG = '250'");
    EXPECT_GT(fixture.box.counters().dumps, 0);
  }
}

TEST(Faults, AListThatTheDatabaseRefusesIsHalved) {
  for (const Profile profile : {Profile::Classic, Profile::Class2}) {
    auto settings = make_settings(profile);
    settings.max_condition_values = 60;
    SandboxFixture fixture(settings);
    std::string list = "1";
    for (int number = 2; number <= 200; ++number) list += "," + std::to_string(number);
    expect_exact(fixture, fixture.read("VBAP", {{"where", "VBELN IN (" + list + ")"}}),
                 "VBELN <= '0000000200'");
  }
}

TEST(Faults, TheReadGoesOnWithTheConnectionsThatSapAllows) {
  auto settings = make_settings(Profile::Class2);
  settings.max_connections = 2;
  settings.latency = std::chrono::milliseconds(10);
  SandboxFixture fixture(settings);
  expect_exact(fixture, fixture.read("VBAP", {{"page-rows", "20"}, {"connections", "8"}, {"retries", "0"}}));
  EXPECT_GT(fixture.box.counters().refused_connections, 0);
}

TEST(Faults, ReadsOfOneSystemShareItsConnections) {
  auto settings = make_settings(Profile::Class2);
  settings.latency = std::chrono::milliseconds(5);
  SandboxFixture fixture(settings);
  const System system = fixture.connect({{"page-rows", "20"}, {"connections", "3"}, {"as-text", "*"}});
  {
    const auto read = [&] { expect_exact(fixture, drain(system.read("VBAP"))); };
    const std::jthread others[] = {std::jthread(read), std::jthread(read), std::jthread(read)};
  }
  EXPECT_EQ(fixture.box.counters().peak_connections, 3);
}

TEST(Faults, AWrongPasswordCostsOneAttempt) {
  const SandboxFixture fixture(Profile::Class2);
  const System system = connect({{"sap", fixture.box.url()}, {"connections", "8"}}, "wrong");
  EXPECT_THROW(system.read("VBAP"), LogonError);
  EXPECT_THROW(system.read("VBAK"), LogonError);
  EXPECT_EQ(fixture.box.counters().failed_logons, 1);
}

TEST(Faults, AMissingRightIsNamed) {
  auto settings = make_settings(Profile::Class2);
  settings.denied_tables = {"VBAP"};
  EXPECT_HAS(get_error_message<AuthorizationError>([&] { SandboxFixture(settings).read("VBAP"); }),
             "S_TABU_NAM with activity 03 (ACTVT) and TABLE VBAP");
  EXPECT_THROW(SandboxFixture(settings).connect().count("VBAP"), AuthorizationError);
  settings.denied_functions = {"SDTX"};
  EXPECT_HAS(get_error_message<AuthorizationError>([&] { SandboxFixture(settings).read("VBAK"); }),
             "RFC_TYPE FUGR and RFC_NAME SDTX");
}

TEST(Faults, CancellingStopsTheCallInSap) {
  SandboxFixture fixture(Profile::Class2);
  Read read = fixture.connect().read("VBAP");
  fixture.box.set_hook([&](const sandbox::ReaderCall&) {
    read.cancel();
    return Fault{Fault::Kind::Hang};
  });
  EXPECT_THROW(read.next(), Cancelled);
  for (int i = 0; i < 1000 && fixture.box.counters().cancelled_calls == 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(fixture.box.counters().cancelled_calls, 1);
}

TEST(Faults, ASlowReaderHoldsTheWorkersBack) {
  SandboxFixture fixture(Profile::Class2);
  Read read = fixture.connect({{"page-rows", "10"}, {"connections", "2"}}).read("VBAP");
  ASSERT_TRUE(read.next());
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  EXPECT_LE(read.figures().rows_received, 60);
}

}  // namespace
}  // namespace spile::testing
