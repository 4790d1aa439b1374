// The WebSocket RFC client against scripted servers, for what the sandbox never does.
#include <fmt/format.h>

#include "rfc/native/request.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace native;
using namespace std::string_literals;

constexpr std::uint8_t final_bit = 0x80, binary_opcode = 2, close_opcode = 8, ping_opcode = 9;

/// Runs `script` after the logon and the client's first call.
auto after_first_call(const std::function<void(ServerConnection&)>& script) {
  return [script](ServerConnection& peer) {
    peer.accept_websocket();
    peer.receive_websocket_frame();
    peer.send_websocket_frame(final_bit | binary_opcode, make_success_reply());
    peer.receive_websocket_frame();
    script(peer);
  };
}

Call make_call() { return Call{"F"}.add("TEXT", Role::Export, Rows(Layout{{"", Type::String}})); }

TEST(WebSocket, JoinsFragmentsAndMessagesAndAnswersPings) {
  const std::string text(70'000, 'x');  // its record has an extended length
  const std::string message = make_success_reply([&](TagWriter& to) {
    to.write_utf16(Tag::ParameterName, "TEXT").write_text(Tag::ParameterValue, text);
  });
  std::vector<std::string> client_frames;
  ScriptedServer server(after_first_call([&](ServerConnection& peer) {
    for (std::size_t offset = 0; offset < 100; ++offset)
      peer.send_websocket_frame(final_bit | binary_opcode, message.substr(offset, 1));
    peer.send_websocket_frame(binary_opcode, message.substr(100, 40'000));
    peer.send_websocket_frame(final_bit | ping_opcode, "alive?");
    client_frames.push_back(peer.receive_websocket_frame());
    peer.send_websocket_frame(final_bit, message.substr(40'100));
    client_frames.push_back(peer.receive_websocket_frame());
  }));
  Reply reply;
  connect(server.websocket_url(), {{"timeout", "20s"}})->call(make_call(), reply, {});
  server.finish();
  EXPECT_TRUE(reply["TEXT"].text(0, "") == text);
  EXPECT_EQ(client_frames, (std::vector{"\x8a"s + "alive?", "\x88\x03\xe8"s}));
}

TEST(WebSocket, SendsARequestLargerThanTheSocketBuffers) {
  Call call{"F"};
  call.add("T", Role::TableIn, make_text_table(500, std::vector<std::string>(8000, "row")));
  std::string request;
  ScriptedServer server([&](ServerConnection& peer) {
    peer.accept_websocket();
    for (int i = 0; i < 2; ++i) {
      request = peer.receive_websocket_frame();
      peer.send_websocket_frame(final_bit | binary_opcode, make_success_reply());
    }
  });
  Reply reply;
  connect(server.websocket_url(), {{"timeout", "20s"}})->call(call, reply, {});
  server.finish();
  Buffer expected;
  write_call(expected, call, Profile::Sdk);
  EXPECT_TRUE(request == "\x82" + buffer_to_string(expected));
}

TEST(WebSocket, ReportsEachEndOfACall) {
  const struct {
    std::uint8_t opcode;
    std::string payload;
    Cause cause;
    std::string_view message;
  } cases[] = {
      {close_opcode, "\x03\xe9RABAX_STATE:Error", Cause::Lost,
       "while calling F: code 1001, RABAX_STATE:Error"},
      {close_opcode, "\x03\xf5Too many sessions", Cause::Busy, "fewer --connections"},
      {binary_opcode, "\5\0\0\0\1\1"s, Cause::Protocol, "while calling F"},
      {binary_opcode, make_success_reply().substr(0, 8), Cause::Lost, "closed the WebSocket"},
      {3, "reserved opcode", Cause::Lost, "was cut off"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.message);
    ScriptedServer server(after_first_call(
        [&](ServerConnection& peer) { peer.send_websocket_frame(final_bit | c.opcode, c.payload); }));
    const auto connection = connect(server.websocket_url());
    Reply reply;
    const auto error = expect_throw<ConnectionError>([&] { connection->call(make_call(), reply, {}); });
    EXPECT_EQ(error.cause(), c.cause);
    EXPECT_CONTAINS(error.what(), c.message);
    EXPECT_FALSE(connection->is_usable());
  }
}

TEST(WebSocket, PingsDoNotPostponeTheTimeout) {
  int ping_count = 0;
  ScriptedServer server(after_first_call([&](ServerConnection& peer) {
    do {
      ++ping_count;
      peer.send_websocket_frame(final_bit | ping_opcode, "");
    } while (peer.receive_websocket_frame() == "\x8a");
  }));
  Reply reply;
  const auto connection = connect(server.websocket_url(), {{"timeout", "700ms"}});
  EXPECT_EQ(expect_throw<ConnectionError>([&] { connection->call(make_call(), reply, {}); }).cause(),
            Cause::Timeout);
  server.finish();
  EXPECT_GT(ping_count, 1);
}

TEST(WebSocket, ReportsAnUconRejectionAsAMissingAuthorization) {
  Buffer message;
  TagWriter(message)
      .bytes(Tag::ResultBegin)
      .write_utf16(Tag::MessageText, "UCON RFC Rejected; CPROG:spile")
      .end();
  ScriptedServer server(after_first_call([&](ServerConnection& peer) {
    peer.send_websocket_frame(final_bit | binary_opcode, buffer_to_string(message));
  }));
  Reply reply;
  EXPECT_CONTAINS(expect_throw<AuthorizationError>([&] {
                    connect(server.websocket_url())->call(make_call(), reply, {});
                  }).remedy(),
                  "UCONCOCKPIT");
}

TEST(WebSocket, ExplainsARejectedUpgradeAndSendsItOnce) {
  const std::pair<int, std::string_view> cases[] = {{401, "lock the user"},
                                                    {403, "/sap/bc/rfc to be activated"},
                                                    {302, "no redirect"},
                                                    {503, "try later"},
                                                    {200, "web port"}};
  for (const auto& [status, expected] : cases) {
    ScriptedServer server([&](ServerConnection& peer) {
      peer.receive_http();
      peer.send_raw(
          fmt::format("HTTP/1.1 {} X\r\nWWW-Authenticate: Basic realm=\"SAP\"\r\nLocation: "
                      "/other\r\nContent-Length: 2\r\n\r\nno",
                      status));
    });
    EXPECT_CONTAINS(expect_throw<Error>([&] { connect(server.websocket_url()); }).what(), expected);
    EXPECT_EQ(server.finish(), 1);
  }
}

TEST(WebSocket, CancelsAndTimesOutDuringTheUpgrade) {
  std::stop_source stop;
  ScriptedServer server(
      [&](ServerConnection& peer) { peer.receive_http(), stop.request_stop(), peer.drain(); });
  EXPECT_THROW(resolve_destination({{"sap", server.websocket_url()}}, password).connect(stop.get_token()),
               Cancelled);
  EXPECT_EQ(expect_throw<ConnectionError>([&] {
              connect(server.websocket_url(), {{"connect-timeout", "50ms"}});
            }).cause(),
            Cause::Timeout);
}

}  // namespace
}  // namespace spile::rfc::test
