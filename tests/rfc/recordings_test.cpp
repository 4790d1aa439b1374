// Replies of real systems (releases 7.52 and 7.58), from the package that env/recordings.txt pins.
// The expected counts and names are those that the package documents for each recording.
#include <fmt/format.h>

#include <filesystem>

#include "common/text.hpp"
#include "rfc/native/message_server.hpp"
#include "rfc/native/reply.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace native;
using Strings = std::vector<std::string>;

class Recordings : public testing::Test {
 protected:
  void SetUp() override {
    if (const char* directory = std::getenv("SPILE_RECORDINGS")) {
      directory_ = directory;
      return;
    }
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI requires SPILE_RECORDINGS";
    GTEST_SKIP() << "SPILE_RECORDINGS is not set; ./dev test sets it";
  }

  /// Without the NI length that some files start with.
  std::string load_payload(const std::string& name) const {
    const std::string bytes = read_file(directory_ / (name + ".bin"));
    return bytes.substr(bytes.starts_with('\0') ? 4 : 0);
  }

  ReplyStatus decode_records(const Strings& names, const Call& call) {
    ReplyAssembler assembler;
    assembler.start(call.max_reply_bytes);
    for (const auto& name : names) {
      EXPECT_FALSE(assembler.complete()) << name;
      assembler.add(as_bytes(load_payload("framing/" + name)));
    }
    EXPECT_TRUE(assembler.complete());
    return decode_reply(assembler.message(), call, reply);
  }

  Reply reply;

 private:
  std::filesystem::path directory_;
};

/// A reply edits FIELDS in place if the recorded request had rows in it.
Call make_read_table_call(bool has_field_list) {
  const Layout fields{{"FIELDNAME", Type::Char, 30},
                      {"OFFSET", Type::Numc, 6},
                      {"LENGTH", Type::Numc, 6},
                      {"TYPE", Type::Char, 1},
                      {"FIELDTEXT", Type::Char, 60}};
  Call call{.function = "RFC_READ_TABLE"};
  call.add("DATA", Role::Table, make_text_table(512)).add("FIELDS", Role::Table, Rows(fields));
  if (has_field_list) call.parameters.back().rows.add();
  return call.add("ET_DATA", Role::ExportLines);
}

TEST_F(Recordings, CompressedTablesSpanSeveralRecords) {
  Strings release_752;
  for (int index = 0; index < 7; ++index)
    release_752.push_back(fmt::format("multiframe_rrt_ucon752_{:02}", index));
  const std::pair<Strings, std::size_t> cases[] = {
      {release_752, 10'000},
      {{"multiframe_read_table_part1", "multiframe_read_table_part2"}, 2000},
      {{"multiframe_boundary_split_part1", "multiframe_boundary_split_part2"}, 2000}};
  for (const auto& [names, row_count] : cases) {
    SCOPED_TRACE(names.front());
    EXPECT_FALSE(decode_records(names, make_read_table_call(false)).failure);
    const Rows& fields = reply["FIELDS"];
    const Strings rows = get_column(reply["DATA"]);
    ASSERT_EQ(rows.size(), row_count);
    ASSERT_GT(fields.size(), 1U);
    // Wrongly inflated data would not have a delimiter before every field of every row.
    for (std::size_t field = 1; field < fields.size(); ++field) {
      const auto offset = static_cast<std::size_t>(fields.integer(field, "OFFSET"));
      EXPECT_TRUE(
          std::ranges::all_of(rows, [&](const auto& row) { return to_utf16(row).at(offset - 1) == u'|'; }));
    }
  }
}

TEST_F(Recordings, OnlyTheFinalRecordEndsAReply) {
  ReplyAssembler assembler;
  assembler.start(1 << 20);
  assembler.add(as_bytes(load_payload("framing/multiframe_middle_frame")));
  EXPECT_FALSE(assembler.complete());
  assembler.add(as_bytes(load_payload("framing/multiframe_final_frame")));
  EXPECT_TRUE(assembler.complete());
}

TEST_F(Recordings, EtDataArrivesAsLines) {
  const std::tuple<const char*, std::size_t, std::size_t> cases[] = {
      {"basxml_et_data_response", 1, 5}, {"basxml_et_data_multirow_response", 10, 4}};
  for (const auto& [name, row_count, column_count] : cases) {
    SCOPED_TRACE(name);
    EXPECT_FALSE(decode_records({name}, make_read_table_call(true)).failure);
    EXPECT_EQ(reply["DATA"].size(), 0U);
    EXPECT_EQ(reply.lines.size(), row_count);
    EXPECT_EQ(std::ranges::count(buffer_to_string(reply.lines.text), '|'), row_count * (column_count - 1));
  }
}

TEST_F(Recordings, FunctionInterfacesArriveCompressedOrRowByRow) {
  const std::tuple<const char*, std::size_t, Strings> cases[] = {
      {"gfi_compressed_params_response", 44, {"ADDRESS", "ADMINDATA", "ALIAS", "COMPANY"}},
      {"gfi_uncompressed_params_response", 17, {"ET_DATA", "DELIMITER", "GET_SORTED", "NO_DATA"}}};
  Call call{.function = "RFC_GET_FUNCTION_INTERFACE"};
  call.add("PARAMS", Role::Table, Rows({{"PARAMCLASS", Type::Char, 1}, {"PARAMETER", Type::Char, 30}}));
  for (const auto& [name, row_count, first_names] : cases) {
    EXPECT_FALSE(decode_records({name}, call).failure);
    const Strings names = get_column(reply["PARAMS"], "PARAMETER");
    ASSERT_EQ(names.size(), row_count);
    EXPECT_EQ(Strings(names.begin(), names.begin() + 4), first_names);
  }
}

TEST_F(Recordings, ExceptionsKeepTheirNameAndMessage) {
  const auto raised =
      decode_records({"exception_msg_variables_response"}, {}).failure.value_or(ServerError::Details());
  EXPECT_EQ(raised.name, "FOUR_VARIABLES");
  EXPECT_EQ(raised.message_class + raised.message_number, "00398");
  EXPECT_EQ(join(raised.variables, " "), "ALPHA1 BRAVO2 CHARLIE3 DELTA4");

  const auto missing =
      decode_records({"gfi_fu_not_found_response"}, {}).failure.value_or(ServerError::Details());
  EXPECT_EQ(missing.kind, ServerError::Kind::Exception);
  EXPECT_EQ(missing.name, "FU_NOT_FOUND");
  EXPECT_EQ(missing.variables[0], "RFC_ABAP_INSTALL_AND_RUN");
}

TEST_F(Recordings, RejectedLogonsGiveTheirReason) {
  const auto rejected =
      decode_records({"signon_incomplete_752_response"}, {}).failure.value_or(ServerError::Details());
  EXPECT_EQ(rejected.name, "CALL_FUNCTION_SIGNON_INCOMPL");
  EXPECT_EQ(rejected.text, "Logon data incomplete.");
  const std::string ebcdic = load_payload("framing/cpic_logon_error_response").substr(AppcHeader::size);
  EXPECT_CONTAINS(parse_disconnect_reason(as_bytes(ebcdic)).value_or(""), "error during logon");
}

TEST_F(Recordings, RouterAcceptsOrDenies) {
  const std::vector<Hop> hops{{"router", "3299"}, {"server", "3300"}};
  EXPECT_NO_THROW(check_route_response(as_bytes(load_payload("router/ni_pong_route_accepted")), hops));
  const std::string denial = load_payload("router/ni_rterr_route_denied");
  const auto error = expect_throw<ConnectionError>([&] { check_route_response(as_bytes(denial), hops); });
  EXPECT_FALSE(error.retryable());
  EXPECT_CONTAINS(error.what(), "route permission denied");
}

TEST_F(Recordings, WebSocketSessionReplays) {
  std::string request;
  ScriptedServer server([&](ServerConnection& peer) {
    peer.accept_websocket();
    peer.receive_websocket_frame();
    peer.send_websocket_frame(0x82, load_payload("framing/wrfc_logon_accepted"));
    request = peer.receive_websocket_frame().substr(1);
    peer.send_websocket_frame(0x82, load_payload("framing/wrfc_invoke_response"));
    peer.receive_websocket_frame();
  });
  auto connection = connect(server.websocket_url());
  const SystemInfo system = connection->system();
  EXPECT_EQ((Strings{system.id, system.release, system.kernel, system.user, system.client}),
            (Strings{"TST", "758", "793", "TESTUSER1", "001"}));
  const Rows text(Layout{{"", Type::Char, 255}});
  connection->call(Call{"STFC_CONNECTION"}
                       .add("ECHOTEXT", Role::Export, text)
                       .add("RESPTEXT", Role::Export, text)
                       .add_text("REQUTEXT", "probe", 255),
                   reply, {});
  EXPECT_EQ(get_column(reply["ECHOTEXT"]), Strings{"probe"});
  connection.reset();
  server.finish();
  EXPECT_EQ(to_hex(request), to_hex(load_payload("framing/wrfc_invoke_request")));
}

TEST_F(Recordings, WebSocketLogonFailsWithItsEmbeddedCall) {
  ScriptedServer server([&](ServerConnection& peer) {
    peer.accept_websocket();
    peer.receive_websocket_frame();
    peer.send_websocket_frame(0x82, load_payload("framing/wrfc_logon_receive_error"));
  });
  EXPECT_CONTAINS(expect_throw<LogonError>([&] { connect(server.websocket_url()); }).what(),
                  "Error when receiving data for an RFC.");
}

TEST_F(Recordings, MessageServerListsGroupsAndServers) {
  const auto groups = parse_servers(as_bytes(load_payload("router/sapms_grouplist_reply")));
  ASSERT_EQ(groups.size(), 3U);
  EXPECT_EQ(groups[0].name, "PUBLIC");
  EXPECT_EQ(groups[0].dispatcher_port, 3200);
  EXPECT_FALSE(groups[0].host.empty());

  const auto servers = parse_servers(as_bytes(load_payload("router/sapms_server_list")));
  ASSERT_EQ(servers.size(), 1U);
  EXPECT_TRUE(servers[0].address.starts_with("192.168."));
  EXPECT_EQ(servers[0].dispatcher_port, 3200);

  ScriptedServer denying([&](ServerConnection& peer) {
    peer.receive(), peer.send(load_payload("router/sapms_attach_access_denied")), peer.drain();
  });
  EXPECT_CONTAINS(expect_throw<ConnectionError>([&] { connect(denying.url() + "&group=PUBLIC"); }).what(),
                  "denied access");
}

}  // namespace
}  // namespace spile::rfc::test
