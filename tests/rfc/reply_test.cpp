// The forms of a reply that no recording shows, and replies that are wrong.
#include "rfc/native/reply.hpp"

#include <random>

#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using namespace native;
using namespace std::string_literals;
using Strings = std::vector<std::string>;
using Outputs = std::function<void(TagWriter&)>;

Call make_table_call(const Strings& sent = {}) {
  return Call{"F"}.add("DATA", Role::Table, make_text_table(4, sent)).add("ET_DATA", Role::ExportLines);
}

Reply decode(const std::string& message, const Call& call = make_table_call()) {
  std::vector<std::uint8_t> bytes(message.begin(), message.end());
  Reply reply;
  decode_reply(bytes, call, reply);
  return reply;
}

TagWriter& begin_table(TagWriter& to, std::uint32_t width, std::uint32_t count) {
  return to.write_utf16(Tag::TableName, "DATA").write_u32s(Tag::TableShape, {width, count});
}

std::string make_xml_reply(const std::string& text, std::size_t fragment_bytes = 1024) {
  return make_success_reply([&](TagWriter& to) {
    for (std::size_t at = 0; at < text.size(); at += fragment_bytes)
      to.write_text(Tag::XmlText, text.substr(at, fragment_bytes));
  });
}

Strings get_lines(const Reply& reply) {
  Strings lines(reply.lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = reply.lines[i];
  return lines;
}

TEST(Reply, PadsShortRowsAndSkipsUnknownRecords) {
  const Reply reply = decode(make_success_reply([](TagWriter& to) {
    begin_table(to.write_u32s(Tag{0x0527}, {1}), 10, 3)
        .write_utf16(Tag::Row, "abcd")
        .write_u32s(Tag{0x0399}, {});
    to.write_text(Tag::ShortRow, "e\0\x41"s).write_utf16(Tag::ShortRow, "fghij");
  }));
  EXPECT_EQ(get_column(reply["DATA"]), (Strings{"abcd", "e䅁䅁䅁", "fghi"}));
  EXPECT_EQ(reply["DATA"].width(), 10U);
}

TEST(Reply, InflatesWithEveryPrefixLength) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int round = 0; round < 40; ++round) {
    Strings values(1 + random() % 3000);
    for (std::string& value : values) value = std::to_string(random() % 10'000);
    const Reply reply = decode(make_success_reply([&](TagWriter& to) {
      write_compressed(begin_table(to, 8, values.size()).write_u32s(Tag::UsedWidth, {8}),
                       buffer_to_string(make_text_table(4, values).bytes()), round % 4);
    }));
    ASSERT_EQ(get_column(reply["DATA"]), values);
  }
}

TEST(Reply, AppliesEditsInOrder) {
  const Reply reply = decode(make_success_reply([](TagWriter& to) {
                               to.write_u32s(Tag::PutRow, {6, 1, 1})
                                   .write_utf16(Tag::EditedRow, "new", 4)
                                   .write_u32s(Tag::DeleteRow, {5, 1, 2});
                               to.write_u32s(Tag::PutRow, {7, 1, 2}).write_utf16(Tag::EditedRow, "B", 4);
                             }),
                             make_table_call({"a", "b", "c"}));
  EXPECT_EQ(get_column(reply["DATA"]), (Strings{"new", "B", "c"}));
}

TEST(Reply, ReusesBuffersAndClearsPreviousRows) {
  Reply reply;
  const std::uint8_t* first = nullptr;
  for (const std::uint32_t count : {100, 50, 0}) {
    const std::string message = make_success_reply([&](TagWriter& to) {
      if (count > 0) write_compressed(begin_table(to, 8, count), std::string(8 * count, 'x'));
    });
    std::vector<std::uint8_t> bytes(message.begin(), message.end());
    decode_reply(bytes, make_table_call(), reply);
    if (first == nullptr) first = reply["DATA"].row(0);
    EXPECT_EQ(reply["DATA"].size(), count);
    EXPECT_EQ(reply["DATA"].row(0), first);
  }
}

TEST(Reply, RejectsMalformedOrOversizedInput) {
  const auto write_compression_header = [](TagWriter& to, std::string_view size, char algorithm) {
    to.write_text(Tag::Compressed, std::string(8, '\0') + std::string(size) + algorithm + "\x1f\x9d\2...");
  };
  const struct {
    std::string_view name;
    Cause cause;
    Outputs outputs;
  } cases[] = {
      {"too few rows", Cause::Protocol,
       [](auto& to) { begin_table(to, 8, 2).write_utf16(Tag::Row, "abcd"); }},
      {"too many rows", Cause::Protocol,
       [](auto& to) { begin_table(to, 8, 1).write_utf16(Tag::Row, "abcd").write_utf16(Tag::Row, "abcd"); }},
      {"a long row", Cause::Protocol, [](auto& to) { begin_table(to, 8, 1).write_utf16(Tag::Row, "abcde"); }},
      {"an empty row", Cause::Protocol, [](auto& to) { begin_table(to, 8, 1).bytes(Tag::ShortRow); }},
      {"a row far too short", Cause::Protocol,
       [](auto& to) { begin_table(to, 1024, 1).write_utf16(Tag::Row, "a"); }},
      {"rows without width", Cause::Protocol, [](auto& to) { begin_table(to, 0, 9); }},
      {"an edit of no table", Cause::Protocol, [](auto& to) { to.write_u32s(Tag::DeleteRow, {5, 1, 1}); }},
      {"a stream that falls short", Cause::Protocol,
       [](auto& to) { write_compressed(begin_table(to, 8, 3), std::string(16, 'x')); }},
      {"a huge table", Cause::TooLarge, [](auto& to) { begin_table(to, UINT32_MAX, UINT32_MAX); }},
      {"a gigabyte of rows that are not there", Cause::Protocol,
       [](auto& to) { begin_table(to, 8, 1 << 27).write_utf16(Tag::Row, "abcd"); }},
      {"a gigabyte from three bytes", Cause::Protocol,
       [&](auto& to) { write_compression_header(begin_table(to, 8, 1 << 27), "\0\0\0\x40"s, 0x12); }},
      {"LZC", Cause::Unsupported,
       [&](auto& to) { write_compression_header(begin_table(to, 8, 1), "\10\0\0\0"s, 0x11); }},
      {"fast serialization", Cause::Unsupported, [](auto& to) { to.bytes(Tag::FastSerialized); }},
      {"basXML", Cause::Unsupported, [](auto& to) { to.bytes(Tag{0x4002}); }},
      {"more after the end", Cause::Protocol, [](auto& to) { to.end(); }},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(expect_throw<ConnectionError>([&] { decode(make_success_reply(c.outputs)); }).cause(), c.cause)
        << c.name;
  }
}

TEST(Reply, IsRejectedWhenTruncatedAtAnyOffset) {
  const std::string message = make_success_reply([](TagWriter& to) {
    write_compressed(begin_table(to, 8, 2), std::string(16, 'x'));
    to.write_text(Tag::XmlText, "<ET_DATA></ET_DATA>");
  });
  EXPECT_EQ(decode(message)["DATA"].size(), 2U);
  for (std::size_t size = 0; size < message.size(); ++size)
    EXPECT_THROW(decode(message.substr(0, size)), ConnectionError);
}

TEST(Xml, PreservesLinesAcrossChunkBoundaries) {
  const std::pair<std::string, std::string> cases[] = {
      {"<LINE>  a|b </LINE>", "  a|b "},
      {"<LINE/>", ""},
      {"\n <LINE> </LINE>\n", " "},
      {"<LINE>&#38;&lt;&#x3E;&quot;&amp;amp;</LINE>", "&<>\"&amp;"},
      {"<LINE>a\r\nb\t\1&#0;&#13;</LINE>", "a\r\nb\t\1\0\r"s},
      {"<LINE>ä€😀&#128512;&#55357;&#56832;</LINE>", "ä€😀😀😀"},
      {"<n:LINE a='>'>x<![CDATA[<&]]><!-- c -->y</n:LINE >", "x<&y"},
      {"a bare string", "a bare string"},
      {"<LINE>half &#55357;</LINE>", "half \uFFFD"},
  };
  std::string text = "<ET_DATA>";
  Strings expected;
  for (const auto& [item, line] : cases) text += "<item>" + item + "</item>", expected.push_back(line);
  for (const std::size_t fragment_bytes : {1, 7, 1024}) {
    const Reply reply = decode(make_xml_reply(text + "</ET_DATA>", fragment_bytes));
    EXPECT_EQ(get_lines(reply), expected);
  }
}

TEST(Xml, AcceptsASingleFieldOfAnyNameAndWidth) {
  const Reply reply =
      decode(make_xml_reply("<DATA><item><ZEILE> a</ZEILE></item><item><X>long</X><WA>b</WA></item>"
                            "<item><WA>wider than known</WA></item></DATA>"));
  EXPECT_EQ(get_column(reply["DATA"]), (Strings{" a", "b", "wide"}));
  EXPECT_EQ(from_utf16({reply["DATA"].row(2), 32}), "wider than known");
}

TEST(Xml, RejectsMalformedInput) {
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "<a>";
  for (const std::string& text :
       Strings{"<ET_DATA><item><LINE>a</LINE></item>", "<ET_DATA><item><LINE>a</item></LINE></ET_DATA>",
               "<ET_DATA><item>a & b</item></ET_DATA>", "<ET_DATA><item>&own;</item></ET_DATA>",
               "<ET_DATA><item><A>1</A><B>2</B></item></ET_DATA>", "<!DOCTYPE a><ET_DATA/>", deep}) {
    EXPECT_THROW(decode(make_xml_reply(text)), ConnectionError) << text.substr(0, 60);
  }
}

TEST(Rows, RoundTripEachTypeAndRejectInvalidValues) {
  const struct {
    Component component;
    std::string value, bytes, invalid_value;
  } cases[] = {
      {{"", Type::Packed, 3, 2}, "-123.45", "12345d", "1234.5"},
      {{"", Type::Packed, 2, 1}, "0.5", "005c", "0.55"},
      {{"", Type::Int2}, "-32768", "0080", "32768"},
      {{"", Type::Numc, 2}, "07", "30003700", "7a"},
      {{"", Type::Char, 2}, "😀", "3dd800de", "a😀"},
      {{"", Type::Raw, 2}, "F1A0", "f1a0", "F1A"},
  };
  for (const auto& c : cases) {
    Rows rows(Layout{c.component});
    rows.set(rows.add(), "", c.value);
    EXPECT_EQ(to_hex(buffer_to_string(rows.bytes())), c.bytes);
    EXPECT_EQ(rows.text(0), c.value);
    EXPECT_THROW(rows.set(0, "", c.invalid_value), UsageError);
  }
}

}  // namespace
}  // namespace spile::rfc::test
