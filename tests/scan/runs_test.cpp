// What the runs of one long-lived System share, and what they do not.
#include <gtest/gtest.h>

#include <future>
#include <semaphore>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

using sandbox::Fault;
using sandbox::Profile;

TEST(Runs, AStopEndsOneRunAndLeavesTheOthers) {
  SandboxFixture fixture(Profile::Class2);
  const System system = fixture.connect({{"as-text", "*"}});
  std::counting_semaphore<> hanging(0);
  fixture.box.set_hook([&](const sandbox::ReaderCall& call) {
    if (call.table != "VBAP" || call.no_data) return Fault{};
    hanging.release();
    return Fault{Fault::Kind::Hang};
  });
  std::stop_source stop;
  const System stoppable = system.with_context({.stop = stop.get_token()});
  auto stopped = std::async(std::launch::async, [&] { drain(stoppable.read("VBAP")); });
  hanging.acquire();
  Read other = system.read("VBAK");
  stop.request_stop();
  EXPECT_THROW(stopped.get(), Cancelled);
  EXPECT_THROW(stoppable.describe("T001"), Cancelled);
  const Result result = drain(other);
  EXPECT_EQ(result.sorted(), fixture.stored("VBAK", result.columns));
}

TEST(Runs, MetadataIsCachedUntilItExpires) {
  SandboxFixture fixture(Profile::Class2);
  fixture.fill(parse_table("ZT", "*ID NUMC 4"), {{"0001"}});
  const System caching = fixture.connect();
  const System expiring = fixture.connect({{"metadata-ttl", "0s"}});
  const Read planned = expiring.read("ZT");
  EXPECT_EQ(caching.describe("ZT").fields.size(), 2);
  fixture.fill(parse_table("ZT", "*ID NUMC 4, TEXT CHAR 5"), {{"0001", "new"}});
  EXPECT_EQ(caching.describe("ZT").fields.size(), 2);
  EXPECT_EQ(drain(expiring.read("ZT")).rows, (std::vector<Texts>{{"100", "0001", "new"}}));
  EXPECT_EQ(planned.schema()->n_children, 2);  // a run keeps the metadata that it started with
}

TEST(Runs, TheConnectionLimitRecoversAfterSapHadNoneLeft) {
  auto settings = make_settings(Profile::Class2);
  settings.max_connections = 3;
  settings.latency = std::chrono::milliseconds(5);
  SandboxFixture fixture(settings);
  const System system = fixture.connect({{"page-rows", "10"}, {"connections", "3"}, {"retry-wait", "0s"}});
  const System others[] = {fixture.connect(), fixture.connect()};
  for (const System& other : others) other.identity();
  drain(system.read("VBAP"));
  ASSERT_GT(fixture.box.counters().refused_connections, 0);

  for (const System& other : others) other.cancel();
  while (fixture.box.counters().connections > 1) std::this_thread::yield();
  fixture.box.reset();
  drain(system.read("VBAP"));
  EXPECT_GT(fixture.box.counters().logons, 0);
}

}  // namespace
}  // namespace spile::testing
