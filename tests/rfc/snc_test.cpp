// The SNC client against scripted servers, with a fake library. The expected header fields are those that the
// saprfclib project documents from recordings of SAP's own client.
#include <fmt/format.h>

#include "rfc/snc/frame.hpp"
#include "rfc/snc/provider.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace native;
using namespace std::string_literals;
using snc::Frame;
using snc::FrameType;
using Strings = std::vector<std::string>;

std::string make_url(const ScriptedServer& server, const std::string& keys) {
  return server.url() + "&transport=native&snc_lib=" FAKE_GSS_LIBRARY "&snc_partnername=p:" + keys;
}

Frame parse_frame(const std::string& record) {
  return Frame::parse(as_bytes(record).subspan(AppcHeader::size));
}

/// The fake library's encryption and decryption.
std::string invert_bytes(std::string_view input) {
  std::string text(input);
  for (char& c : text) c = static_cast<char>(~c);
  return text;
}

void send_frame(ServerConnection& peer, const Frame& frame) {
  Buffer body;
  frame.write(body);
  peer.send_record({.vector = 0x0c}, buffer_to_string(body));
}

void send_accept(ServerConnection& peer, std::string_view token, std::uint16_t flags = 0x7e) {
  send_frame(peer, {.type = FrameType::Accept, .flags = flags, .token = as_bytes(token)});
}

void send_success(ServerConnection& peer) {
  send_frame(peer, {.type = FrameType::Sealed, .token = as_bytes(invert_bytes(make_success_reply()))});
}

/// Up to the client's logon, which it returns.
std::string accept_two_tokens(ServerConnection& peer) {
  peer.open();
  peer.receive();
  send_accept(peer, "1");
  return peer.receive();
}

TEST(Snc, SendsTheHeadersOfSapsClient) {
  const std::tuple<int, int, int> cases[] = {
      {1, 0x3a, 0x7a}, {2, 0x5c, 0x7c}, {3, 0x7e, 0x7e}, {9, 0x7e, 0x7e}};
  for (const auto& [snc_qop, first_flags, second_flags] : cases) {
    Strings records;
    ScriptedServer server([&](ServerConnection& peer) {
      peer.open();
      for (const char* token : {"3", "1"}) records.push_back(peer.receive()), send_accept(peer, token);
      records.push_back(peer.receive()), send_success(peer), peer.drain();
    });
    connect(make_url(server, fmt::format("tokens=4&snc_qop={}", snc_qop)));
    server.finish();
    ASSERT_EQ(records.size(), 3U);
    const Frame first = parse_frame(records[0]), second = parse_frame(records[1]),
                logon = parse_frame(records[2]);
    EXPECT_EQ((std::vector<int>{first.flags, second.flags, logon.flags}),
              (std::vector{first_flags, second_flags, 0}));
    EXPECT_EQ(as_text(first.extension), "\0\0\0\1\0\x13\0\3"s + "exported tokens=4");
    EXPECT_TRUE(second.extension.empty());
    EXPECT_EQ(logon.type, FrameType::Sealed);
    EXPECT_EQ(to_hex(records[1].substr(AppcHeader::size + 8, 14)), "0206001800000001000000310003");
    for (const std::string& record : records) {
      const bool is_handshake = &record != &records.back();
      EXPECT_EQ(record[10], is_handshake ? 0x28 : 0x08);
      EXPECT_EQ(Cursor(as_bytes(record)).skip(48).u32(), is_handshake ? 0x8500U : 0U);
      EXPECT_EQ(to_hex(record.substr(record.size() - 8)),
                fmt::format("{:08x}00008500", record.size() - AppcHeader::size - 8));
    }
  }
}

TEST(Snc, ProtectsEachFragmentOfALongRequest) {
  Strings records;
  ScriptedServer server([&](ServerConnection& peer) {
    accept_two_tokens(peer), send_success(peer);
    for (int i = 0; i < 3; ++i) records.push_back(peer.receive());
    send_success(peer), peer.drain();
  });
  Reply reply;
  connect(make_url(server, "tokens=2"))->call(Call{"F"}.add_text("T", "", 20'000), reply, {});
  server.finish();
  EXPECT_EQ(parse_frame(records[0]).token.size(), max_fragment_bytes);
  for (const std::string& record : records) {
    const bool is_last = &record == &records.back();
    EXPECT_EQ(AppcHeader::parse(as_bytes(record)).function,
              is_last ? Function::Receive : Function::AsyncSendData);
    EXPECT_EQ(record[10], is_last ? 0 : 0x08);
    EXPECT_EQ(Cursor(as_bytes(record)).skip(48).u32(), is_last ? 0x8500 : record.size() - AppcHeader::size);
  }
}

TEST(Snc, SendsThePasswordOnlyWithoutSingleSignOn) {
  for (const bool uses_single_sign_on : {true, false}) {
    std::string logon;
    ScriptedServer server([&](ServerConnection& peer) {
      logon = invert_bytes(as_text(parse_frame(accept_two_tokens(peer)).token));
      send_success(peer), peer.drain();
    });
    connect(make_url(server, uses_single_sign_on ? "tokens=2" : "tokens=2&snc_sso=0"));
    server.finish();
    std::vector<Tag> tags;
    for (TagReader in(as_bytes(logon).subspan(logon_magic.size())); in.peek() != Tag::LogonEnd;)
      tags.push_back(in.next().tag);
    tags.erase(tags.begin(), std::ranges::find(tags, Tag::User));
    const std::vector with_password{Tag::User, Tag::Password, Tag::Language, Tag::SncPasswordLogon};
    EXPECT_EQ(tags, (uses_single_sign_on ? std::vector{Tag::User, Tag::Language} : with_password));
  }
}

TEST(Snc, SendsNoLogonAfterAFaultyHandshake) {
  const struct {
    std::string partner;
    std::function<void(ServerConnection&)> respond;
    std::string_view message;
  } cases[] = {
      {"one-sided=2", [](auto& peer) { send_accept(peer, "1"); }, "has not proved its identity"},
      {"unencrypted=2", [](auto& peer) { send_accept(peer, "1"); }, "cannot provide level 3"},
      {"wraps-in-clear=2", [](auto& peer) { send_accept(peer, "1"); }, "did not encrypt"},
      {"tokens=2", [](auto& peer) { send_accept(peer, "garbage"); }, "fake failure"},
      {"tokens=2", [](auto& peer) { send_accept(peer, "1", 0); }, "invalid protection levels"},
      {"tokens=2", [](auto& peer) { send_accept(peer, "1", 0x2a); }, "at most level 1"},
      {"tokens=1", [](auto& peer) { send_accept(peer, "1"); }, "rejected SNC"},
      {"tokens=2", [](auto& peer) { peer.send_message(make_success_reply()); }, "holds no SNC frame"},
      {"tokens=2", [](auto& peer) { peer.send_record({.return_code = 19}); }, "SNC enabled on this port"},
      {"tokens=4",
       [](auto& peer) {
         for (;; peer.receive()) send_accept(peer, "9");
       },
       "did not complete"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.message);
    Strings later_records;
    ScriptedServer server([&](ServerConnection& peer) {
      peer.open(), peer.receive(), c.respond(peer), later_records = peer.drain();
    });
    EXPECT_CONTAINS(expect_throw<ConnectionError>([&] { connect(make_url(server, c.partner)); }).what(),
                    c.message);
    server.finish();
    EXPECT_EQ(later_records, Strings{});
  }
}

TEST(Snc, TakesNoReplyFromOutsideItsProtection) {
  const std::pair<std::uint32_t, std::string_view> cases[] = {
      {0, "holds no SNC frame"}, {AppcHeader::return_code_peer_closed, "ended the conversation"}};
  for (const auto& [return_code, message] : cases) {
    ScriptedServer server([&](ServerConnection& peer) {
      accept_two_tokens(peer), send_success(peer);
      peer.receive(), peer.send_message(make_success_reply(), return_code);
    });
    Reply reply;
    EXPECT_CONTAINS(expect_throw<ConnectionError>([&] {
                      connect(make_url(server, "tokens=2"))->call({"F"}, reply, {});
                    }).what(),
                    message);
  }
  ScriptedServer server([](ServerConnection& peer) { accept_two_tokens(peer), send_success(peer); });
  EXPECT_CONTAINS(
      expect_throw<ConnectionError>([&] { connect(make_url(server, "receives-clear=2")); }).what(),
      "was not encrypted");
}

TEST(Snc, MayReconnectAfterItsContextHasExpired) {
  ScriptedServer server(accept_two_tokens);
  EXPECT_TRUE(expect_throw<ConnectionError>([&] { connect(make_url(server, "expired=2")); }).retryable());
}

TEST(Snc, NamesLoseTheirPrefixAndQuotes) {
  const std::tuple<std::string, std::string, bool> cases[] = {{"p:CN=A, O=B:C", "CN=A, O=B:C", false},
                                                              {"\"P/krb5:SAP/prd@X\"", "SAP/prd@X", false},
                                                              {"s:sap@host", "sap@host", true},
                                                              {"SAP/prd:1@X", "SAP/prd:1@X", false},
                                                              {"p", "p", false}};
  for (const auto& [text, expected, is_service] : cases) {
    EXPECT_EQ(snc::parse_name(text).text, expected);
    EXPECT_EQ(snc::parse_name(text).is_host_based_service, is_service);
  }
}

}  // namespace
}  // namespace spile::rfc::test
