// The recordings of SAP's own library and servers. Each expectation is from the README that lies with them.
#include <openssl/sha.h>

#include <filesystem>

#include "common/text.hpp"
#include "rfc/native/hello.hpp"
#include "rfc/native/lzh.hpp"
#include "rfc/native/reply.hpp"
#include "rfc/native/request.hpp"
#include "rfc/native/scramble.hpp"
#include "rfc/xml/parameters.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace native;
using Strings = std::vector<std::string>;

class Captures : public testing::Test {
 protected:
  void SetUp() override {
    const char* shared = std::getenv("SPILE_SHARED");
    directory_ = std::string(shared == nullptr ? "" : shared) + "/sap/captures/";
    if (std::filesystem::is_directory(directory_)) return;
    ASSERT_EQ(std::getenv("CI"), nullptr) << "CI needs the recordings in " << directory_;
    GTEST_SKIP() << directory_ << " is missing";
  }

  /// Without the NI length that some files start with.
  std::string load(const std::string& name) const {
    const std::string bytes = read_file(directory_ + name);
    return bytes.substr(bytes.starts_with('\0') ? 4 : 0);
  }
  AppcHeader header(const std::string& name) const { return AppcHeader::parse(as_bytes(load(name))); }

  ReplyStatus decode(const std::string& name, const Call& call) {
    ReplyAssembler assembler;
    assembler.start(call.max_reply_bytes);
    assembler.add(as_bytes(load(name)));
    EXPECT_TRUE(assembler.complete());
    return decode_reply(assembler.message(), call, reply);
  }

  void expect_sent(const std::string& name, const Buffer& frames) const {
    EXPECT_EQ(to_hex(buffer_to_string(frames).substr(4)), to_hex(load(name)));
  }

  /// Compares our request with the recorded one, and decodes the recorded reply.
  void exchange(const std::string& name, const Call& call, std::uint8_t sequence = 0) {
    Buffer message, frames;
    write_call(message, call, Profile::Sdk);
    Conversation(header(name + ".client.bin")).write_message(frames, message.bytes());
    frames.data()[4 + 25] += sequence;
    expect_sent(name + ".client.bin", frames);
    EXPECT_FALSE(decode(name + ".server.bin", call).failure);
  }

  Reply reply;

 private:
  std::string directory_;
};

std::string id(const AppcHeader& header) { return {header.conversation.begin(), header.conversation.end()}; }
Rows scalar(Type type, std::size_t length = 0) { return Rows(Layout{{"", type, length}}); }

Strings fields(const Rows& rows, std::size_t row) {
  Strings values;
  for (const Component& component : rows.layout().components()) values.push_back(rows.text(row, component));
  return values;
}

TEST_F(Captures, Hello) {
  Buffer actual;
  Hello{.address = {10, 20, 30, 65}, .program = "python3", .host = "titan"}.write(actual);
  EXPECT_EQ(to_hex(buffer_to_string(actual)), to_hex(load("gateway-hello.client.bin")));

  const Hello answer = Hello::parse(as_bytes(load("gateway-hello.server.bin")));
  EXPECT_EQ(answer.code_page, "4103");
  EXPECT_EQ(answer.host, "titan");
  EXPECT_EQ(answer.gateway_flags, 0x0f);
  EXPECT_EQ(answer.capabilities, 0xfb);
  EXPECT_EQ(answer.return_code, 0U);
}

TEST_F(Captures, OpeningAConversation) {
  const AppcHeader initialized = header("initialize.server.bin"), allocated = header("allocate.server.bin");
  EXPECT_EQ(initialized.function, Function::Initialize);
  EXPECT_EQ(allocated.function, Function::Allocate);
  for (const AppcHeader& answer : {initialized, allocated}) {
    EXPECT_EQ(id(answer), "75568442");
    EXPECT_EQ(answer.index, 1);
    EXPECT_EQ(answer.return_code + answer.sap_return_code, 0U);
  }
  Buffer frames;
  Conversation(initialized).write_allocate(frames);
  expect_sent("allocate.client.bin", frames);

  const Conversation other(header("set-partner-and-allocate.client.bin"));
  frames.clear();
  other.write_set_partner(frames, "192.168.88.7");
  other.write_allocate(frames);
  expect_sent("set-partner-and-allocate.client.bin", frames);
}

TEST_F(Captures, InitializeMatchesTheGatewayEcho) {
  Buffer frames;
  write_initialize(frames, "10.20.30.1", 0, std::string(32, 'A'));
  const std::string actual = buffer_to_string(frames).substr(4);
  std::string echo = load("initialize.server.bin");
  echo[21] = 4;
  echo.replace(40, 8, 8, ' ').replace(78, 2, "\xff\xff");
  EXPECT_EQ(actual.size(), 453U);
  EXPECT_EQ(to_hex(actual.substr(0, 80)), to_hex(echo));
}

TEST_F(Captures, Cancel) {
  const AppcHeader answer = header("cancel.server.bin");
  EXPECT_EQ(answer.function, Function::Cancelled);
  EXPECT_EQ(answer.return_code, 18U);
  EXPECT_EQ(id(answer), "14517203");
  Buffer frames;
  Conversation(header("cancel.client.bin")).write_cancel(frames);
  expect_sent("cancel.client.bin", frames);
}

TEST_F(Captures, RejectedLogon) {
  const ReplyStatus outcome = decode("logon-refused.server.bin", {});
  EXPECT_FALSE(outcome.authenticated);
  EXPECT_EQ(outcome.failure.value().text, "Name or password is incorrect (repeat logon)");
  const SystemInfo& system = outcome.system;
  EXPECT_EQ((Strings{system.id, system.host, system.kernel, system.release}),
            (Strings{"A4H", "vhcala4hci_A4H_00", "793", "758"}));
}

TEST_F(Captures, RecordedRejectionThrowsLogonError) {
  ScriptedServer gateway([&](ServerConnection& peer) {
    for (const char* name : {"gateway-hello", "initialize", "", "allocate", "logon-refused"}) {
      peer.receive();
      if (*name != 0) peer.send(load(name + std::string(".server.bin")));
    }
    peer.drain();
  });
  EXPECT_CONTAINS(expect_throw<LogonError>([&] { connect(gateway.url()); }).what(),
                  "Name or password is incorrect");
}

TEST_F(Captures, AcceptedLogon) {
  Buffer message;
  message.append(load("logon-accepted-abap-caller.server.bin").substr(80).data(), 706);
  const ReplyStatus outcome = decode_reply({message.data(), message.size()}, {}, reply);
  EXPECT_TRUE(outcome.authenticated);
  EXPECT_FALSE(outcome.failure);
  const SystemInfo& system = outcome.system;
  EXPECT_EQ((Strings{system.id, system.host, system.kernel, system.release}),
            (Strings{"A4H", "examplesrv_A4H_00", "793", "758"}));
  EXPECT_EQ(reply.server_time.count(), 132);
}

TEST(Scramble, MatchesTheSdkOutput) {
  EXPECT_EQ(to_hex(scramble("x", 0x20a3c5a9)), "a9c5a320ba");
  EXPECT_EQ(to_hex(scramble("NotThePassword-1", 0x20a3c5a9)), "a9c5a3208cf3a1f3a7bb93d12e95d3eaee98e15c");
}

TEST_F(Captures, ReadTable) {
  const Layout field{{"FIELDNAME", Type::Char, 30},
                     {"OFFSET", Type::Numc, 6},
                     {"LENGTH", Type::Numc, 6},
                     {"TYPE", Type::Char, 1},
                     {"FIELDTEXT", Type::Char, 60}};
  Call call{"RFC_READ_TABLE"};
  call.add("ET_DATA", Role::ExportLines).add("DATA", Role::Table, make_text_table(512));
  call.add("FIELDS", Role::Table, Rows(field)).add("OPTIONS", Role::Table, make_text_table(72));
  exchange("rfc-read-table", call.add_text("DELIMITER", "|", 1).add_text("QUERY_TABLE", "T000", 30));

  EXPECT_EQ(reply.server_time.count(), 935'640);
  EXPECT_EQ(reply.lines.size() + reply["OPTIONS"].size(), 0U);
  EXPECT_EQ(get_column(reply["DATA"]),
            (Strings{"000|SAP SE                   |Walldorf                 |EUR  |    "
                     "      |S|2| |X| | | | | |            |00000000|",
                     "001|SAP SE                   |Walldorf                 |EUR  |    "
                     "      |D|3| | | | | | | |DEVELOPER   |20240326|A4HCLNT001"}));
  EXPECT_EQ(join(get_column(reply["FIELDS"], "FIELDNAME"), " "),
            "MANDT MTEXT ORT01 MWAER ADRNR CCCATEGORY CCCORACTIV CCNOCLIIND CCCOPYLOCK CCNOCASCAD CCSOFTLOCK "
            "CCORIGCONT CCIMAILDIS CCTEMPLOCK CHANGEUSER CHANGEDATE LOGSYS");
  EXPECT_EQ(fields(reply["FIELDS"], 0), (Strings{"MANDT", "000000", "000003", "C", "Client"}));
  EXPECT_EQ(fields(reply["FIELDS"], 15), (Strings{"CHANGEDATE", "000104", "000008", "D", "Last Changed On"}));
}

TEST_F(Captures, EtDataItems) {
  const std::string items = "<ET_DATA>" + load("et-data-items.txt") + "</ET_DATA>";
  const std::string message = make_success_reply([&](TagWriter& to) { to.write_text(Tag::XmlText, items); });
  std::vector<std::uint8_t> bytes(message.begin(), message.end());
  decode_reply(bytes, Call().add("ET_DATA", Role::ExportLines), reply);
  ASSERT_EQ(reply.lines.size(), 3U);
  EXPECT_EQ(reply.lines[0], R"(Field value of "&" <KeyWord actionCode> for SearchText "&" not supported)");
  EXPECT_EQ(reply.lines[1], "AMDP ref. &1 is not valid. Please specify in format <class>=><method>");
  EXPECT_EQ(reply.lines[2], "Unzulässiger Subjektstatus '&1'");
}

TEST_F(Captures, Exception) {
  const auto failure = decode("exception.server.bin", {}).failure.value();
  EXPECT_EQ(failure.kind, ServerError::Kind::Exception);
  EXPECT_EQ(failure.name, "EXAMPLE");
  EXPECT_EQ(failure.message_number, "000");
}

TEST_F(Captures, Connection) {
  Call call{"STFC_CONNECTION"};
  call.add("ECHOTEXT", Role::Export, scalar(Type::Char, 255))
      .add("RESPTEXT", Role::Export, scalar(Type::Char, 255));
  exchange("stfc-connection", call.add_text("REQUTEXT", "saprfc_capture_test", 255));
  EXPECT_EQ(reply["ECHOTEXT"].text(0), "saprfc_capture_test");
  EXPECT_EQ(reply["RESPTEXT"].text(0),
            "SAP R/3 Rel. 758   Sysid: A4H      Date: 20260626   Time: 111353   Logon_Data: 001/DEVELOPER/E");
}

TEST_F(Captures, Changing) {
  Rows counter = scalar(Type::Int4);
  counter.set(counter.add(), "", "1");
  Call call{"STFC_CHANGING"};
  call.add("COUNTER", Role::Changing, counter).add("RESULT", Role::Export, scalar(Type::Int4));
  exchange("stfc-changing", call.add_integer("START_VALUE", 10));
  EXPECT_EQ(reply["RESULT"].integer(0), 11);
  EXPECT_EQ(reply["COUNTER"].integer(0), 2);
}

TEST_F(Captures, Structure) {
  const Layout layout{{"F", Type::Float},  {"C1", Type::Char, 1}, {"I2", Type::Int2},
                      {"I1", Type::Int1},  {"C4", Type::Char, 4}, {"I4", Type::Int4},
                      {"X", Type::Raw, 3}, {"C2", Type::Char, 2}, {"T", Type::Time},
                      {"D", Type::Date},   {"A", Type::Char, 50}, {"B", Type::Char, 50}};
  const Strings values{"1.5",    "A", "2",      "1",        "ABCD",  "4",
                       "000000", "",  "000000", "00000000", "data1", "data2"};
  Rows input(layout);
  input.add();
  for (std::size_t i = 0; i < values.size(); ++i) input.set(0, layout.components()[i], values[i]);
  Call call{"STFC_STRUCTURE"};
  call.add("ECHOSTRUCT", Role::Export, Rows(layout)).add("RESPTEXT", Role::Export, scalar(Type::Char, 255));
  exchange("stfc-structure",
           call.add("RFCTABLE", Role::Table, Rows(layout)).add("IMPORTSTRUCT", Role::Import, input));
  EXPECT_EQ(fields(reply["ECHOSTRUCT"], 0), values);
  ASSERT_EQ(reply["RFCTABLE"].size(), 1U);
  EXPECT_EQ(fields(reply["RFCTABLE"], 0), (Strings{"2.5", "X", "3", "2", "A4H", "5", "F1F2F3", "YZ", "152316",
                                                   "20260628", "data1", "data2"}));
}

TEST_F(Captures, DeepTable) {
  // XML does not tell a string from a fixed field, and an empty XSTRING is written as empty text is.
  const auto layout = [](Type last) {
    return Layout{{"I", Type::Int4}, {"C", Type::Char, 10}, {"STR", Type::Char, 20}, {"XSTR", last, 4}};
  };
  Rows input(layout(Type::Char));
  for (const std::string number : {"1", "2", "3"}) {
    const std::size_t row = input.add();
    input.set(row, "I", number);
    input.set(row, "C", "ROW0" + number);
    input.set(row, "STR", "string" + number);
  }
  Call call{"STFC_DEEP_TABLE"};
  call.add("EXPORT_TAB", Role::ExportTable, Rows(layout(Type::Raw)))
      .add("RESPTEXT", Role::Export, scalar(Type::Char, 255));
  exchange("stfc-deep-table", call.add("IMPORT_TAB", Role::ImportTable, input));
  EXPECT_EQ(get_column(reply["EXPORT_TAB"], "C"), (Strings{"ROW01", "ROW02", "ROW03", "Appended"}));
  EXPECT_EQ(fields(reply["EXPORT_TAB"], 3), (Strings{"10", "Appended", "20260628", "DEADBEEF"}));
}

TEST_F(Captures, TableEdits) {
  for (const auto& [operation, rows] :
       {std::pair{"MIXED", Strings{"MOD1", "B", "NEW1"}}, {"SORT", {"C", "B", "A"}}}) {
    Call call{"Z_SAPRFCLIB_TABDELTA2"};
    call.add("ET_OUT", Role::Table, make_text_table(72))
        .add("IT_KEEP", Role::Table, make_text_table(72, {"K1"}));
    call.add("IT_ROWS", Role::Table, make_text_table(72, {"A", "B", "C"})).add_text("IV_OP", operation, 10);
    exchange("table-edits-" + lower(operation), call);
    EXPECT_EQ(get_column(reply["IT_ROWS"]), rows);
    EXPECT_EQ(get_column(reply["IT_KEEP"]), Strings{"K1"});
    EXPECT_EQ(get_column(reply["ET_OUT"]), (Strings{"OUT1", "OUT2"}));
  }
}

TEST_F(Captures, ResetContext) {
  // The one byte in which we differ: SAP's library set the sequence to 1 here, and to 0 in all other
  // recordings.
  exchange("reset-context", {"SYSTEM_RESET_RFC_SERVER"}, 1);
  EXPECT_EQ(reply.server_time.count(), 718);
}

TEST_F(Captures, Lzh) {
  const std::string recorded = load("lzh-stream.bin");
  std::vector<std::uint8_t> stream(recorded.begin(), recorded.end()), plain(get_inflated_size(stream)),
      digest(32);
  inflate(stream, plain);
  SHA256(plain.data(), plain.size(), digest.data());
  EXPECT_EQ(to_hex(as_text(digest)), "adab7b7bfdb9cb4e0c56d01e811e9e459d129d3aecd12c0ea77aef43467afa74");
}

}  // namespace
}  // namespace spile::rfc::test
