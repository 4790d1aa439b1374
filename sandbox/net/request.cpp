#include <algorithm>

#include "sandbox/functions/xml.hpp"
#include "sandbox/net/messages.hpp"

namespace spile::sandbox {

using namespace rfc::native;

Request::Request(Bytes message, bool is_logon_message) : is_logon(is_logon_message) {
  TagReader in(message);
  const auto name = [this](Bytes bytes) {
    return std::string(decode_padded_field(as_bytes(is_logon ? from_latin1(bytes) : from_utf16(bytes))));
  };
  const auto table = [this]() -> InputTable& {
    if (tables.empty()) throw_protocol_error("rows come before the name of their table");
    return tables.back();
  };
  for (TagRecord record = in.next(); record.tag != Tag::End; record = in.next()) {
    switch (record.tag) {
      case Tag::Requested:
        requested_outputs.push_back(name(record.value));
        break;
      case Tag::ParameterName:
        values.emplace_back(name(record.value), in.expect(Tag::ParameterValue));
        break;
      case Tag::TableName:
        tables.push_back({name(record.value)});
        break;
      case Tag::TableId:
        table().id = Cursor(record.value).u32();
        break;
      case Tag::TableShape:
        table().width = Cursor(record.value).u32();
        break;
      case Tag::Row:
      case Tag::ShortRow:
        if (record.value.empty()) throw_protocol_error("a row is empty");
        table().rows.push_back(record);
        break;
      case Tag::XmlText:
        xml += as_text(record.value);
        break;
      case Tag::Compressed:
        throw_protocol_error("the sandbox takes no compressed tables");
      default:
        records[record.tag] = record.value;
    }
  }
}

std::string Request::text(Tag tag) const {
  const auto found = records.find(tag);
  if (found == records.end()) return "";
  return std::string(
      decode_padded_field(as_bytes(is_logon ? from_latin1(found->second) : from_utf16(found->second))));
}

// As in ABAP, overlong values are silently truncated, and missing ones stay initial.
void Request::bind_input(Invocation& call) const {
  for (const auto& [name, value] : values) {
    rfc::Rows* rows = call.bind_input(name, Parameter::Import);
    if (rows == nullptr || value.empty()) continue;
    if (rows->layout().is_string()) rows->resize(1, value.size());
    std::ranges::copy(value.first(std::min(value.size(), rows->width())), rows->bytes().data());
  }
  bind_xml_inputs(xml, call);
  for (const auto& table : tables) {
    rfc::Rows* rows = call.bind_input(table.name, Parameter::Tables);
    if (rows == nullptr) continue;
    for (const auto& [tag, value] : table.rows) {
      const std::size_t start = rows->add() * rows->width();
      std::uint8_t* row = rows->bytes().data() + start;
      if (tag == Tag::ShortRow && value.size() < table.width)
        std::memset(row, value.back(), std::min(table.width, rows->width()));
      std::ranges::copy(value.first(std::min(value.size(), rows->width())), row);
    }
  }
}

}  // namespace spile::sandbox
