// The contract of rfc::Connection, which every transport must keep alike.
#include <fmt/format.h>

#include "sandbox/sandbox.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace std::string_literals;
using sandbox::Fault;
using Strings = std::vector<std::string>;

class Transports : public testing::TestWithParam<std::string> {
 protected:
  static sandbox::Settings settings() {
    sandbox::Settings settings{.password = std::string(password), .demo_tables = false, .http_port = 0};
    settings.denied_functions = {"DDIF_FIELDINFO_GET"};
    settings.snc_name = "p:tokens=3";
    settings.snc_library = FAKE_GSS_LIBRARY;
    return settings;
  }

  Transports() {
    Table table{.name = "ZT", .fields = {make_field("K", "CHAR", 8), make_field("V", "CHAR", 300)}};
    table.fields[0].key = true;
    sap.create(table);
  }

  std::string url() const {
    if (GetParam() == "soap")
      return fmt::format("http://DEMO@127.0.0.1:{}?client=100", sap.addresses().http_port);
    if (GetParam() == "snc") return sap.url("snc") + "&snc_sso=0&transport=native";
    if (GetParam() == "websocket") return sap.url("ws");
    if (GetParam() == "sdk") return sap.url() + "&transport=sdk&sdk_home=" FAKE_SDK_HOME;
    return sap.url() + (GetParam() == "plain" ? "&no_compression=1" : "");
  }

  static Call read(const std::string& table = "ZT") {
    return Call{"RFC_READ_TABLE"}
        .add_text("QUERY_TABLE", table, 30)
        .add_text("DELIMITER", "|", 1)
        .add("DATA", Role::Table, make_text_table(512));
  }

  sandbox::Sandbox sap{settings()};
  Reply reply;
};

INSTANTIATE_TEST_SUITE_P(, Transports, testing::Values("native", "plain", "snc", "websocket", "soap", "sdk"),
                         [](const auto& each) { return each.param; });

TEST_P(Transports, PreserveEveryCharacterInRowsAndLines) {
  const Strings values{"  leading", "<a href='x'>&amp;\"]]>", "a\r\nb\tc\0d\1"s, "äß€日本😀",
                       "",          std::string(300, 'x')};
  Strings rows, lines;
  for (std::size_t i = 0; i < 600; ++i) {
    const std::string key = fmt::format(" {:07}", i), &value = values[i % values.size()];
    sap.insert("ZT", {{key, value}});
    rows.push_back(key + "|" + value);
  }
  const auto connection = connect(url());
  EXPECT_EQ(connection->system().id + connection->system().user, "SBXDEMO");
  connection->call(read(), reply, {});
  EXPECT_EQ(get_column(reply["DATA"]), rows);
  connection->call(read().add_text("USE_ET_DATA_4_RETURN", "X", 1).add("ET_DATA", Role::ExportLines), reply,
                   {});
  for (std::size_t i = 0; i < reply.lines.size(); ++i) lines.emplace_back(reply.lines[i]);
  EXPECT_EQ(lines, rows);
  EXPECT_EQ(reply["DATA"].size(), 0U);
}

TEST_P(Transports, PreserveALoneSurrogateInACondition) {
  sap.insert("ZT", {{"a\xed\xa0\xbd", "half"}, {"a\uFFFD", "replacement"}});
  Rows condition(Layout{{"TEXT", Type::Char, 72}});
  condition.set(condition.add(), "TEXT", "K = 'a?'");
  condition.bytes().data<char16_t>()[6] = 0xd83d;
  connect(url())->call(read().add("OPTIONS", Role::TableIn, condition), reply, {});

  EXPECT_EQ(get_column(reply["DATA"]), Strings{"a\uFFFD      |half"});
}

TEST_P(Transports, ReportTheSameFailures) {
  const auto connection = connect(url());
  const auto raised = expect_throw<ServerError>([&] { connection->call(read("NONE"), reply, {}); }).details();
  EXPECT_EQ(raised.kind, ServerError::Kind::Exception);
  EXPECT_EQ(raised.name, "TABLE_NOT_AVAILABLE");
  EXPECT_TRUE(connection->is_usable());
  EXPECT_EQ(expect_throw<ServerError>([&] { connection->call({"Z_NONE"}, reply, {}); }).details().name,
            "FU_NOT_FOUND");
  EXPECT_CONTAINS(
      expect_throw<AuthorizationError>([&] { connection->call({"DDIF_FIELDINFO_GET"}, reply, {}); }).remedy(),
      "SDIFRUNTIME");

  sap.set_hook([](const auto&) { return Fault{Fault::Kind::Dump, "TSV_TNEW_PAGE_ALLOC_FAILED"}; });
  const auto dumped = expect_throw<ServerError>([&] { connect(url())->call(read(), reply, {}); }).details();
  EXPECT_EQ(dumped.kind, ServerError::Kind::Dump);
  EXPECT_EQ(dumped.name, "TSV_TNEW_PAGE_ALLOC_FAILED");
}

TEST_P(Transports, DetectATruncatedReply) {
  sap.generate("ZT", 2000);
  for (const auto kind : {Fault::Kind::Drop, Fault::Kind::DropMidReply}) {
    sap.set_hook([=](const auto&) { return Fault{kind}; });
    const auto connection = connect(url());
    EXPECT_EQ(expect_throw<ConnectionError>([&] { connection->call(read(), reply, {}); }).cause(),
              Cause::Lost);
    EXPECT_FALSE(connection->is_usable());
  }
}

TEST_P(Transports, EnforceMaxReplyBytes) {
  sap.generate("ZT", 200);
  Call call = read();
  call.max_reply_bytes = 100'000;
  EXPECT_EQ(expect_throw<ConnectionError>([&] { connect(url())->call(call, reply, {}); }).cause(),
            Cause::TooLarge);
}

TEST_P(Transports, AbortAHangingCallOnCancelAndOnTimeout) {
  std::stop_source stop;
  sap.set_hook([&](const auto&) { return stop.request_stop(), Fault{Fault::Kind::Hang}; });
  EXPECT_THROW(connect(url())->call(read(), reply, stop.get_token()), Cancelled);
  const auto error =
      expect_throw<ConnectionError>([&] { connect(url(), {{"timeout", "700ms"}})->call(read(), reply, {}); });
  EXPECT_EQ(error.cause(), Cause::Timeout);
  EXPECT_CONTAINS(error.what(), "calling RFC_READ_TABLE");
  for (int i = 0; i < 1000 && sap.counters().cancelled_calls < 2; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_EQ(sap.counters().cancelled_calls, 2);
}

TEST_P(Transports, TryAWrongPasswordOnce) {
  const Destination destination = resolve_destination({{"sap", url()}}, "wrong-secret");
  for (int i = 0; i < 3; ++i)
    EXPECT_NOT_CONTAINS(expect_throw<LogonError>([&] { destination.connect({}); }).what(), "secret");
  EXPECT_EQ(sap.counters().failed_logons, 1);
}

}  // namespace
}  // namespace spile::rfc::test
