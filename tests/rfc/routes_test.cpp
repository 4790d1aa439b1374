// What the client sends to routers and message servers, and makes of their answers.
#include "rfc/native/ni.hpp"
#include "rfc/native/route.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace native;
using namespace std::string_literals;

std::string make_message_server_response(const std::string& body = "", char error = 0) {
  return ("**MESSAGE**\0\4"s + error).append(96, ' ') + body;
}

TEST(Route, ParsesEquivalentForms) {
  for (const char* text :
       {"/H/a/W/x/H/b/S/3298/W/y", "/H/a/S/3299/P/x/H/b/S/3298/P/y/H/", "/h/a/w/x/h/b/s/3298/w/y/"}) {
    std::vector<Hop> hops = parse_route(text);
    EXPECT_EQ(format_route(hops), "/H/a/S/3299/H/b/S/3298");
    hops.push_back({"c", "3300"});
    Buffer out;
    write_route(out, hops);
    EXPECT_EQ(to_hex(buffer_to_string(out)), to_hex("NI_ROUTE\0\2\x28\3\0\0\0\2\0\0\0\x1a\0\0\0\x09"
                                                    "a\0003299\0x\0b\0003298\0y\0c\0003300\0\0"s));
  }
}

TEST(Route, ParseErrorsDoNotQuoteTheInput) {
  for (const char* text : {"secret", "/W/secret/H/a", "/H/a/X/secret", "/H/a/W/secret/S", "/H//W/secret"}) {
    EXPECT_NOT_CONTAINS(expect_throw<UsageError>([&] { parse_route(text); }).what(), "secret");
  }
}

TEST(Route, DenialIsNotRetryable) {
  const std::vector<Hop> hops{{"a", "3299", "secret"}, {"b", "3300"}};
  const std::string answer =
      "NI_RTERR\0\x28\0\0\xff\xff\xff\xa2\0\0\0\0*ERR*\0001\0denied with secret\0-94\0"s;
  const auto error = expect_throw<ConnectionError>([&] { check_route_response(as_bytes(answer), hops); });
  EXPECT_FALSE(error.retryable());
  EXPECT_CONTAINS(error.what(), "denied with ***");
}

TEST(MessageServer, FallsBackToTheGroupList) {
  int logons[2] = {};
  ScriptedServer first([&](ServerConnection& peer) { ++logons[0], peer.log_on(), peer.drain(); });
  ScriptedServer second([&](ServerConnection& peer) { ++logons[1], peer.log_on(), peer.drain(); });
  const auto line = [](const std::string& group, const ScriptedServer& gateway) {
    return "GROUP=" + group + "|HOSTNAME=127.0.0.1|PORT=" + std::to_string(std::stoi(gateway.port()) - 100) +
           "|SNC=p:CN=X\n";
  };
  ScriptedServer message_server([&](ServerConnection& peer) {
    peer.receive(), peer.send(make_message_server_response());
    if (peer.receive().at(110) != 0x1e) return;
    peer.send(make_message_server_response("\x1e\0\1\3"s + line("ETL", first) + line("PUBLIC", first) +
                                           line("PUBLIC", second)));
    peer.drain();
  });
  const std::string url = "rfc://ETL@?client=100&mshost=127.0.0.1&msserv=" + message_server.port();
  const Destination destination = resolve_destination({{"sap", url}}, password);
  for (int i = 0; i < 4; ++i) destination.connect({});
  first.finish(), second.finish();
  EXPECT_EQ(logons[0], 2);
  EXPECT_EQ(logons[1], 2);
  EXPECT_CONTAINS(expect_throw<UsageError>([&] { connect(url + "&group=NONE"); }).remedy(), "ETL, PUBLIC");
}

TEST(MessageServer, IsAskedForTheAddressOfAnUnresolvableHost) {
  // A label of 64 characters is invalid, so the resolver fails without a query.
  const std::string host(64, 'h');
  for (const bool lists_address : {true, false}) {
    int logon_count = 0;
    ScriptedServer gateway([&](ServerConnection& peer) { ++logon_count, peer.log_on(), peer.drain(); });
    const int port = std::stoi(gateway.port()) - 100;
    ScriptedServer message_server([&](ServerConnection& peer) {
      peer.receive(), peer.send(make_message_server_response());
      const char opcode = peer.receive().at(110);
      if (opcode == 0x1e) {
        peer.send(make_message_server_response("\x1e\0\1\3GROUP=PUBLIC|HOSTNAME="s + host +
                                               "|PORT=" + std::to_string(port)));
      } else if (opcode == 5 && lists_address) {
        const std::string entry = std::string(40, ' ') + host + std::string(37, '\0') + "\x7f\0\0\1"s +
                                  static_cast<char>(port >> 8) + static_cast<char>(port) +
                                  std::string(13, '\0');
        peer.send(make_message_server_response("\5\0\4\3"s + entry));
      } else {
        return;
      }
      peer.drain();
    });
    const std::string url = message_server.url() + "&group=PUBLIC";
    if (lists_address) {
      connect(url);
    } else {
      EXPECT_CONTAINS(expect_throw<ConnectionError>([&] { connect(url); }).what(),
                      host + ", which this computer cannot resolve");
    }
    gateway.finish();
    EXPECT_EQ(logon_count, lists_address ? 1 : 0);
  }
}

TEST(Dispatcher, PortIsRecognized) {
  for (const char* query : {"", "&group=PUBLIC"}) {
    ScriptedServer dispatcher(
        [](ServerConnection& peer) { peer.receive(), peer.send("**DPTMMSG**\0"s), peer.drain(); });
    const auto error = expect_throw<ConnectionError>([&] { connect(dispatcher.url() + query); });
    EXPECT_FALSE(error.retryable());
    for (const char* part : {"SAP GUI", "33NN", "36NN"}) EXPECT_CONTAINS(error.what(), part);
  }
}

TEST(MessageServer, ReportsCauseAndStepOfFailures) {
  const std::pair<Cause, std::string> answers[] = {
      {Cause::Unsupported, make_message_server_response("", -20)},
      {Cause::Protocol, "nonsense"},
      {Cause::Timeout, std::string(ni::pong)}};
  for (const auto& [cause, answer] : answers) {
    ScriptedServer server([&](ServerConnection& peer) { peer.receive(), peer.send(answer), peer.drain(); });
    const Options options{{"connect-timeout", cause == Cause::Timeout ? "200ms" : "60s"}};
    const auto error =
        expect_throw<ConnectionError>([&] { connect(server.url() + "&group=PUBLIC", options); });
    EXPECT_EQ(error.cause(), cause);
    EXPECT_CONTAINS(error.what(), "asking the message server");
  }
}

}  // namespace
}  // namespace spile::rfc::test
