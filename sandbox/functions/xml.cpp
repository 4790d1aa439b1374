#include "sandbox/functions/xml.hpp"

#include <fmt/format.h>
#include <simdutf.h>
#include <pugixml.hpp>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"

namespace spile::sandbox {
namespace {

using rfc::Type;

void read_value(const pugi::xml_node& node, rfc::Rows& rows, std::size_t row,
                const rfc::Component& component) {
  std::string text = node.text().get();
  if (component.type == Type::Date || component.type == Type::Time) {
    std::erase_if(text, [](char c) { return c == '-' || c == ':'; });
  }
  if (component.type != Type::Char && component.type != Type::Raw) return rows.set(row, component, text);
  // Text past the field's end is lost, as on the way in by RFC.
  const std::u16string wide = decode_wtf8(text);
  const std::string bytes = component.type == Type::Raw
                                ? from_base64(text)
                                : std::string(reinterpret_cast<const char*>(wide.data()), 2 * wide.size());
  bytes.copy(rows.bytes().data<char>() + row * rows.width() + component.offset, component.bytes());
}

void read_row(const pugi::xml_node& node, rfc::Rows& rows, std::size_t row) {
  for (const auto& component : rows.layout().components()) {
    const auto value = component.name.empty() ? node : node.child(to_element_name(component.name).c_str());
    if (!value.empty()) read_value(value, rows, row, component);
  }
}

}  // namespace

void append_xml(std::string_view text, std::string& xml) {
  static constexpr auto special = [] {
    std::array<bool, 256> table{};
    std::fill_n(table.begin(), 32, true);
    for (const unsigned char c : std::string_view("&<>\"'\xED")) table[c] = true;
    return table;
  }();
  while (true) {
    const auto plain = std::ranges::find_if(text, [](unsigned char c) { return special[c]; }) - text.begin();
    xml += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return;
    const bool maybe_surrogate = text[0] == '\xED';
    if (maybe_surrogate) {
      xml += (text[1] & 0x20) != 0 ? "\xEF\xBF\xBD" : text.substr(0, 3);
    } else {
      xml += fmt::format("&#{};", static_cast<int>(text[0]));
    }
    text.remove_prefix(maybe_surrogate ? 3 : 1);
  }
}

std::string escape_xml(std::string_view text) {
  std::string xml;
  append_xml(text, xml);
  return xml;
}

void append_xml_row(const rfc::Rows& rows, std::size_t row, std::string& xml) {
  for (const auto& component : rows.layout().components()) {
    std::string text = rows.text(row, component);
    if (component.type == Type::Date && text.size() == 8) text.insert(6, "-").insert(4, "-");
    if (component.type == Type::Time && text.size() == 6) text.insert(4, ":").insert(2, ":");
    if (component.type == Type::Raw) {
      text.resize(simdutf::base64_length_from_binary(component.length));
      simdutf::binary_to_base64(reinterpret_cast<const char*>(rows.row(row)) + component.offset,
                                component.length, text.data());
    }
    xml += component.name.empty()
               ? escape_xml(text)
               : fmt::format("<{0}>{1}</{0}>", to_element_name(component.name), escape_xml(text));
  }
}

std::string format_xml_items(const rfc::Rows& rows) {
  std::string xml;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    append_xml_row(rows, row, xml += "<item>");
    xml += "</item>";
  }
  return xml;
}

std::string bind_xml_element(const pugi::xml_node& node, Invocation& call) try {
  std::string name = from_element_name(node.name());
  const Parameter* parameter = call.function.find(name);
  const bool in_tables = parameter != nullptr && parameter->direction == Parameter::Tables;
  rfc::Rows* rows = call.bind_input(name, in_tables ? Parameter::Tables : Parameter::Import);
  if (rows == nullptr || parameter == nullptr) return name;
  if (parameter->has_rows()) {
    for (const auto& item : node.children("item")) read_row(item, *rows, rows->add());
  } else {
    read_row(node, *rows, 0);
  }
  return name;
} catch (const UsageError& error) {
  throw make_dump("CX_SY_CONVERSION_ERROR", error.problem());
}

void bind_xml_inputs(const std::string& text, Invocation& call) {
  pugi::xml_document document;
  if (!text.empty() &&
      !document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_ws_pcdata_single,
                            pugi::encoding_utf8)) {
    throw make_dump("CX_SXML_PARSE_ERROR", "A parameter is no valid XML.");
  }
  for (const auto& node : document.children()) bind_xml_element(node, call);
}

std::string from_base64(std::string_view text) {
  const char* start = std::to_address(text.begin());
  std::string bytes(simdutf::maximal_binary_length_from_base64(start, text.size()), '\0');
  const auto result = simdutf::base64_to_binary(start, text.size(), bytes.data());
  bytes.resize(result.error == simdutf::SUCCESS ? result.count : 0);
  return bytes;
}

std::string to_element_name(const std::string& name) { return replace_all(name, "/", "_-"); }

std::string from_element_name(const std::string& name) {
  return replace_all(name.substr(name.find(':') + 1), "_-", "/");
}

}  // namespace spile::sandbox
