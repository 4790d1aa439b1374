// The native client against a scripted gateway, which fails at each step.
#include <atomic>
#include <filesystem>
#include <future>

#include "rfc/native/ni.hpp"
#include "rfc/native/scramble.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace native;
using namespace std::string_literals;

Function get_function(const std::string& record) { return AppcHeader::parse(as_bytes(record)).function; }

std::map<Tag, std::string> parse_records(std::string_view message) {
  std::map<Tag, std::string> records;
  TagReader in(as_bytes(message.substr(message.starts_with(logon_magic) ? logon_magic.size() : 0)));
  for (TagRecord record; (record = in.next()).tag != Tag::End;) records[record.tag] += as_text(record.value);
  return records;
}

std::string make_failure_reply(std::initializer_list<std::pair<Tag, std::string_view>> records) {
  Buffer message;
  TagWriter to(message);
  to.bytes(Tag::ResultBegin);
  for (const auto& [tag, text] : records) text.empty() ? to.write_u32s(tag, {0}) : to.write_utf16(tag, text);
  to.end();
  return buffer_to_string(message);
}

void call(Connection& connection, const std::stop_token& stop = {}) {
  Reply reply;
  connection.call({"RFC_READ_TABLE"}, reply, stop);
}

/// Acts as the gateway until the client waits in step number `step`.
void run_until_step(ServerConnection& peer, int step) {
  if (step > 0) peer.exchange_hello();
  if (step > 1) peer.acknowledge_setup();
  if (step > 2) peer.acknowledge_setup();
  if (step > 3) peer.receive_message(), peer.send_message(make_success_reply());
  if (step == 2) peer.receive();
  peer.receive();
  if (step > 4) peer.send_record({.function = Function::SapSend}, make_success_reply().substr(0, 9));
}
constexpr std::string_view step_names[] = {"greeting the gateway",   "opening a conversation",
                                           "opening a conversation", "logging on",
                                           "calling RFC_READ_TABLE", "calling RFC_READ_TABLE"};

TEST(Client, LogsOnInEitherProfileAndLogsOff) {
  for (const bool plain : {false, true}) {
    std::string logon;
    std::vector<std::string> last, completed_steps;
    ScriptedServer gateway([&](ServerConnection& peer) { logon = peer.log_on(), last = peer.drain(); });
    const Options options{{"sap", gateway.url() + (plain ? "&no_compression=1&lang=es" : "&lang=ES")}};
    const SystemInfo system =
        resolve_destination(options, "Größe",
                            [&](const ConnectStep& step) { completed_steps.push_back(step.name); })
            .connect({})
            ->system();
    gateway.finish();

    auto records = parse_records(logon);
    EXPECT_EQ(records[Tag::User] + records[Tag::Client] + records[Tag::Language], "ETL100S");
    EXPECT_EQ(unscramble(as_bytes(records[Tag::Password])), "Gr\366\337e");
    EXPECT_EQ(to_hex(records[Tag::Flags]), plain ? "00000e09" : "00000e0b");
    EXPECT_EQ(records.contains(Tag::NoEdits), plain);
    EXPECT_EQ(system.id + system.release, "TST752");
    EXPECT_EQ(completed_steps, (std::vector<std::string>{"network", "gateway", "conversation", "logon"}));
    EXPECT_EQ(get_function(last.at(0)), Function::Deallocate);
  }
}

TEST(Client, ReportsPeerAndStepOfEachFailure) {
  const struct {
    Cause cause;
    std::function<void(ServerConnection&)> inject;
  } faults[] = {
      {Cause::Lost, [](ServerConnection&) {}},
      {Cause::Lost, [](ServerConnection& peer) { peer.send_raw("\0\0\0\x50half"s); }},
      {Cause::Lost, [](ServerConnection& peer) { peer.send("*ERR*\0001\0partner not reached\0-10\0"s); }},
      {Cause::Busy,
       [](ServerConnection& peer) { peer.send("*ERR*\0001\0max no of 100 conversations exceeded\0-1\0"s); }},
      {Cause::Timeout, [](ServerConnection& peer) { peer.drain(); }},
      {Cause::Protocol, [](ServerConnection& peer) { peer.send("nonsense"); }},
      {Cause::Protocol, [](ServerConnection& peer) { peer.send_raw("HTTP/1.1 400 Bad Request\r\n"); }},
  };
  for (int step = 0; step < std::ssize(step_names); ++step) {
    for (const auto& fault : faults) {
      ScriptedServer gateway([&](ServerConnection& peer) { run_until_step(peer, step), fault.inject(peer); });
      const Options options{{"timeout", fault.cause == Cause::Timeout ? "400ms" : "60s"}};
      const auto error = expect_throw<ConnectionError>([&] { call(*connect(gateway.url(), options)); });
      EXPECT_EQ(error.cause(), fault.cause) << error.what();
      EXPECT_CONTAINS(error.what(), "127.0.0.1:" + gateway.port());
      EXPECT_CONTAINS(error.what(), step_names[step]);
    }
  }
}

TEST(Client, CancelsAtEachStepAndAbortsTheCallInSap) {
  for (int step = 0; step < std::ssize(step_names); ++step) {
    std::stop_source stop;
    std::vector<std::string> after;
    ScriptedServer gateway([&](ServerConnection& peer) {
      run_until_step(peer, step), stop.request_stop(), after = peer.drain();
    });
    const Destination destination = resolve_destination({{"sap", gateway.url()}}, password);
    EXPECT_THROW(call(*destination.connect(stop.get_token()), stop.get_token()), Cancelled);
    gateway.finish();
    EXPECT_EQ(!after.empty() && get_function(after[0]) == Function::Cancel, step >= 4);
  }
}

TEST(Client, ReportsARefusedTcpConnection) {
  ScriptedServer gateway([](ServerConnection&) {});
  gateway.finish();
  const auto error = expect_throw<ConnectionError>([&] { connect(gateway.url()); });
  EXPECT_TRUE(error.retryable());
  EXPECT_CONTAINS(error.what(), gateway.port() + " could not be reached");
}

TEST(Client, SendsNoPasswordToASystemOfAnotherCodePage) {
  std::vector<std::string> after{"unset"};
  ScriptedServer gateway([&](ServerConnection& peer) { peer.exchange_hello("4102"), after = peer.drain(); });
  const auto error = expect_throw<ConnectionError>([&] { connect(gateway.url()); });
  gateway.finish();
  EXPECT_EQ(error.cause(), Cause::Unsupported);
  for (const char* part : {"4102", "SDK", "SOAP"}) EXPECT_CONTAINS(error.what(), part);
  EXPECT_TRUE(after.empty());
}

TEST(Client, AttemptsARejectedLogonOnceAcrossThreads) {
  for (const std::string& refusal :
       {make_failure_reply({{Tag::ErrorText, "Name or password is incorrect"}}),
        make_failure_reply(
            {{Tag::ErrorText, "Password logon no longer possible - too many failed attempts"}}),
        make_failure_reply({{Tag::RuntimeError, "CALL_FUNCTION_SIGNON_INCOMPL"}}),
        "\xc6\xd9\xc5\xc5\x40\xf1\x40\x85\x99\x99\x96\x99"s}) {
    ScriptedServer gateway(
        [&](ServerConnection& peer) { peer.open(), peer.receive(), peer.send_message(refusal, 18); });
    const Destination destination = resolve_destination({{"sap", gateway.url()}}, password);
    std::vector<std::future<std::unique_ptr<Connection>>> logons(6);
    for (auto& logon : logons) logon = std::async(std::launch::async, destination.connect, std::stop_token());
    for (auto& logon : logons) EXPECT_THROW(logon.get(), LogonError);
    EXPECT_EQ(gateway.finish(), 1);
  }
}

TEST(Client, LogsOnWithoutRfcpingAuthorization) {
  ScriptedServer gateway([](ServerConnection& peer) {
    peer.open(), peer.receive();
    peer.send_message(make_failure_reply({{Tag::ReturnCode, ""}, {Tag::RuntimeError, "RFC_NO_AUTHORITY"}}));
    peer.receive();
    peer.send_message(make_failure_reply({{Tag::RuntimeError, "RFC_NO_AUTHORITY"}}));
    peer.drain();
  });
  const auto connection = connect(gateway.url());
  const auto error = expect_throw<AuthorizationError>([&] { call(*connection); });
  for (const char* part : {"S_RFC", "RFC_READ_TABLE", "SDTX"}) EXPECT_CONTAINS(error.remedy(), part);
}

TEST(Client, StaysUsableAfterAnExceptionButNotADump) {
  ScriptedServer gateway([](ServerConnection& peer) {
    peer.log_on(), peer.receive();
    peer.send_message(make_failure_reply(
        {{Tag::MessageClass, "DA"}, {Tag::Variable1, "NOPE"}, {Tag::Exception, "TABLE_NOT_AVAILABLE"}}));
    peer.receive();
    peer.send_message(make_failure_reply({{Tag::ErrorText, "No more memory"},
                                          {Tag::RuntimeError, "TSV_TNEW_PAGE_ALLOC_FAILED"}}),
                      18);
  });
  const auto connection = connect(gateway.url());
  const auto raised = expect_throw<ServerError>([&] { call(*connection); }).details();
  EXPECT_EQ(raised.kind, ServerError::Kind::Exception);
  EXPECT_EQ(raised.name + raised.variables[0], "TABLE_NOT_AVAILABLENOPE");
  EXPECT_TRUE(connection->is_usable());
  const auto dumped = expect_throw<ServerError>([&] { call(*connection); }).details();
  EXPECT_EQ(dumped.kind, ServerError::Kind::Dump);
  EXPECT_EQ(dumped.name, "TSV_TNEW_PAGE_ALLOC_FAILED");
  EXPECT_FALSE(connection->is_usable());
  EXPECT_THROW(call(*connection), ConnectionError);
}

TEST(Client, FragmentsRequestsAndReassemblesReplies) {
  for (const auto& [count, fragment_bytes] : {std::pair{3, 1}, {186, 7001}, {187, 28000}, {9000, 28000}}) {
    std::vector<std::string> values(count);
    for (int i = 0; i < count; ++i) values[i] = "row " + std::to_string(i);
    std::string ping_response;
    ScriptedServer gateway([&](ServerConnection& peer) {
      peer.log_on();
      const std::string rows = parse_records(peer.receive_message())[Tag::Row];
      peer.send(ni::ping), ping_response = peer.receive();
      peer.send(ni::pong), peer.send_record({.function = Function::SapPing});
      peer.send_message(make_success_reply([&](TagWriter& to) {
                          to.write_utf16(Tag::TableName, "DATA")
                              .write_u32s(Tag::TableShape, {144, std::uint32_t(rows.size() / 144)});
                          write_compressed(to, rows);
                        }),
                        0, fragment_bytes);
      peer.drain();
    });
    Reply reply;
    connect(gateway.url())
        ->call(Call{"ECHO"}
                   .add("IN", Role::TableIn, make_text_table(72, values))
                   .add("DATA", Role::Table, make_text_table(72)),
               reply, {});
    gateway.finish();
    EXPECT_EQ(get_column(reply["DATA"]), values);
    EXPECT_EQ(ping_response, ni::pong);
  }
}

TEST(Client, StopsReceivingAReplyPastItsLimit) {
  ScriptedServer gateway([](ServerConnection& peer) {
    peer.log_on(), peer.receive();
    for (int i = 0; i < 100; ++i)
      peer.send_record({.function = Function::Receive}, std::string(max_fragment_bytes, 'x'));
    peer.drain();
  });
  Reply reply;
  const auto error =
      expect_throw<ConnectionError>([&] { connect(gateway.url())->call({"BIG", {}, 100'000}, reply, {}); });
  EXPECT_EQ(error.cause(), Cause::TooLarge);
}

TEST(Client, OmitsSecretsFromTheTrace) {
  const std::string path = testing::TempDir() + "trace-" + std::to_string(::getpid());
  std::string logon;
  ScriptedServer router([&](ServerConnection& peer) {
    peer.receive(), peer.send(ni::pong), logon = peer.log_on(), peer.receive();
  });
  const Options options{
      {"sap", "rfc://ETL@127.0.0.1?sysnr=0&client=100&saprouter=/H/127.0.0.1/S/" + router.port()},
      {"trace", path}};
  ::setenv("SAP_SAPROUTER_PASSWD", "route-secret", 1);
  EXPECT_THROW(call(*resolve_destination(options, password).connect({})), ConnectionError);
  ::unsetenv("SAP_SAPROUTER_PASSWD");
  router.finish();

  std::string trace = read_file(path);
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0600));
  std::filesystem::remove(path);
  EXPECT_CONTAINS(trace, "closed the connection while calling RFC_READ_TABLE");
  std::erase_if(trace, [](char c) { return c == ' ' || c == '\n'; });
  for (const char* shown : {"NI_ROUTE", "RFCPING", "ETL"}) EXPECT_CONTAINS(trace, to_hex(shown));
  for (const std::string& secret :
       {std::string(password), "route-secret"s, parse_records(logon)[Tag::Password].substr(4)}) {
    EXPECT_NOT_CONTAINS(trace, secret);
    EXPECT_NOT_CONTAINS(trace, to_hex(secret));
  }
}

}  // namespace
}  // namespace spile::rfc::test
