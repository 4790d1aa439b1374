#include "rfc/xml/parameters.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include "common/text.hpp"
#include "rfc/native/bytes.hpp"

namespace spile::rfc::xml {
namespace {

using native::throw_protocol_error;
using Role = Parameter::Role;

bool is_table(Role role) { return role != Role::Import && role != Role::Export && role != Role::Changing; }

/// A lone surrogate is written as a character reference. A server may reject that, but U+FFFD would change
/// the value.
void write_escaped(std::string& out, std::u16string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char16_t unit = text[at];
    const auto character = text.substr(at, unit >> 10 == 0xd800 >> 10 ? 2 : 1);
    if (unit < ' ' || std::u16string_view(u"&<>\"'").contains(unit) ||
        !simdutf::validate_utf16le(character.data(), character.size())) {
      out += fmt::format("&#{};", int{unit});
    } else {
      out += unit < 0x80 ? std::string(1, static_cast<char>(unit)) : to_utf8(character);
      at += character.size() - 1;
    }
  }
}

std::u16string encode_base64(const std::uint8_t* bytes, std::size_t size) {
  std::string text(simdutf::base64_length_from_binary(size), '\0');
  simdutf::binary_to_base64(reinterpret_cast<const char*>(bytes), size, text.data());
  return to_utf16(text);
}

std::u16string format_value(const Rows& rows, std::size_t row, const Component& component) {
  if (component.type == Type::Raw) return encode_base64(rows.row(row) + component.offset, component.length);
  if (component.type == Type::XString) return encode_base64(rows.row(0), rows.bytes().size());
  std::u16string text = rows.units(row, component);
  if (component.type == Type::Date && text.size() == 8) text.insert(6, u"-").insert(4, u"-");
  if (component.type == Type::Time && text.size() == 6) text.insert(4, u":").insert(2, u":");
  return text;
}

void write_row(std::string& out, const Rows& rows, std::size_t row) {
  for (const Component& component : rows.layout().components()) {
    const std::string name = to_element_name(component.name);
    if (!name.empty()) out += "<" + name + ">";
    write_escaped(out, format_value(rows, row, component));
    if (!name.empty()) out += "</" + name + ">";
  }
}

/// Decodes rows from their XML elements. CHAR, the type of DATA, has a fast path.
class RowReader {
 public:
  RowReader(Rows& rows, ResponseSizeLimit& size_limit)
      : rows_(rows), size_limit_(size_limit), components_(rows.layout().components()) {
    for (const Component& component : components_) names_.push_back(to_element_name(component.name));
    Rows initial(rows.layout());
    initial.add();
    initial_ = std::move(initial.bytes());
  }

  /// Adds a row from the current element, and leaves that.
  void read(Reader& in) {
    size_limit_.consume(rows_.width());
    if (!rows_.layout().is_string()) rows_.bytes().append(initial_.data(), initial_.size());
    if (rows_.layout().is_scalar()) {
      put(components_[0], in.text());
      return in.leave();
    }
    if (components_.size() == 1 && !rows_.layout().is_string()) return read_single_component(in);
    std::size_t next = 0;
    while (const auto name = in.enter()) {
      if (next >= names_.size() || names_[next] != *name)
        next = std::ranges::find(names_, *name) - names_.begin();
      if (next < names_.size()) put(components_[next++], in.text());
      in.leave();
    }
  }

 private:
  /// As in a binary row, a single component maps to the first field unless another field has its name.
  void read_single_component(Reader& in) {
    if (const std::string_view item_text = in.text(); !trim(item_text).empty())
      put(components_[0], item_text);
    for (bool first = true; const auto name = in.enter(); first = false) {
      if (!first && *name == names_[0])
        std::memcpy(get_component_data(components_[0]), initial_.data(), rows_.width());
      if (first || *name == names_[0]) put(components_[0], in.text());
      in.leave();
    }
  }

  std::uint8_t* get_component_data(const Component& component) {
    return rows_.bytes().data() + rows_.bytes().size() - rows_.width() + component.offset;
  }

  void put(const Component& component, std::string_view text) {
    if (component.bytes() == 0) size_limit_.consume(text.size());
    if (component.type == Type::Raw || component.type == Type::XString) return put_bytes(component, text);
    if (component.type == Type::Char) return put_chars(component, text);
    if (component.type == Type::Date || component.type == Type::Time) {
      std::string digits(text);
      if (digits.size() == component.bytes() / 2 + 2) {
        digits.erase(digits.size() - 3, 1).erase(digits.size() - 5, 1);
      }
      return put_chars(component, digits);
    }
    if (component.type == Type::Numc && text.size() == component.length) return put_chars(component, text);
    try {
      rows_.set(std::max<std::size_t>(rows_.size(), 1) - 1, component, text);
    } catch (const UsageError& error) {
      throw_protocol_error(sanitize_message(error.problem()));
    }
  }

  void put_bytes(const Component& component, std::string_view text) {
    std::string bytes(simdutf::maximal_binary_length_from_base64(text.data(), text.size()), '\0');
    const auto result = simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
    const bool fixed = component.type == Type::Raw;
    if (result.error != simdutf::SUCCESS || (fixed && result.count > component.length)) {
      throw_protocol_error(component.name + " is not valid base64 of the expected length");
    }
    std::copy_n(bytes.data(), result.count,
                fixed ? get_component_data(component) : rows_.resize(1, result.count));
  }

  void put_chars(const Component& component, std::string_view text) {
    if (text.empty()) return;
    if (text.size() > units_.size()) units_.resize(text.size());
    std::u16string_view units(units_.data(),
                              simdutf::convert_utf8_to_utf16le(text.data(), text.size(), units_.data()));
    if (units.empty()) units = units_ = to_utf16_lenient(text);
    const bool last = &component == &components_.back() && component.type == Type::Char;
    const std::size_t capacity = last ? rows_.width() - component.offset : component.bytes();
    if (2 * units.size() > capacity) {
      if (!last) throw_protocol_error(component.name + " is longer than its type allows");
      widen(std::max(component.offset + 2 * units.size(), 2 * rows_.width()));
    }
    std::memcpy(get_component_data(component), units.data(), 2 * units.size());
  }

  /// Grows all rows to `width`: a reader's row may be wider than the layout, and XML does not declare widths.
  void widen(std::size_t width) {
    const std::size_t count = rows_.size(), old = rows_.width();
    size_limit_.consume(count * (width - old));
    while (initial_.size() < width) initial_.append(u" ", 2);
    std::uint8_t* start = rows_.resize(count, width);
    for (std::size_t row = count; row-- > 0;) {
      std::memmove(start + row * width, start + row * old, old);
      std::memcpy(start + row * width + old, initial_.data() + old, width - old);
    }
  }

  Rows& rows_;
  ResponseSizeLimit& size_limit_;
  const std::vector<Component>& components_;
  std::vector<std::string> names_;
  Buffer initial_;
  std::u16string units_;
};

/// Adds a line of UTF-8, repairing it if need be.
void add_line(Lines& lines, std::string_view text, ResponseSizeLimit& size_limit) {
  size_limit.consume(text.size() + sizeof(std::uint32_t));
  if (simdutf::validate_utf8(text.data(), text.size())) {
    lines.text.append(text.data(), text.size());
  } else {
    const std::u16string units = to_utf16_lenient(text);  // a pair may come as two references
    const std::string repaired = to_utf8(units);
    lines.text.append(repaired.data(), repaired.size());
  }
  ResponseSizeLimit(UINT32_MAX).consume(lines.text.size());
  lines.ends.push_back(lines.text.size());
}

/// A line is the text of the item's one field, or of the item itself in a table of bare strings.
void read_lines(Reader& in, Lines& lines, ResponseSizeLimit& size_limit) {
  while (in.enter()) {
    const std::string_view item_text = in.text();
    if (!trim(item_text).empty()) {
      add_line(lines, item_text, size_limit);
      if (in.enter()) throw_protocol_error("an XML row holds both text and fields");
      continue;
    }
    const std::string whitespace(item_text);
    if (!in.enter()) {
      add_line(lines, whitespace, size_limit);
      continue;
    }
    add_line(lines, in.text(), size_limit);
    if (in.enter() || in.enter()) throw_protocol_error("a table of strings has more than one field");
  }
}

}  // namespace

std::string to_element_name(std::string_view name) { return replace_all(name, "/", "_-"); }

void write_parameter(std::string& out, const Parameter& parameter) {
  const std::string name = to_element_name(parameter.name);
  out += "<" + name + ">";
  for (std::size_t row = 0; row < parameter.rows.size(); ++row) {
    if (is_table(parameter.role)) out += "<item>";
    write_row(out, parameter.rows, row);
    if (is_table(parameter.role)) out += "</item>";
  }
  out += "</" + name + ">";
}

void read_parameter(Reader& in, std::string_view element, const Call& call, Reply& reply,
                    ResponseSizeLimit& size_limit) {
  const auto parameter = std::ranges::find_if(call.parameters, [&](const Parameter& p) {
    return p.is_output() && to_element_name(p.name) == element;
  });
  if (parameter == call.parameters.end()) return in.leave();
  if (parameter->role == Role::ExportLines) return read_lines(in, reply.lines, size_limit);
  Rows& rows = reply.outputs.at(parameter->name);
  rows.reset(parameter->rows.layout());
  if (rows.layout().components().empty()) return in.leave();
  if (is_table(parameter->role) && rows.layout().is_string())
    throw_protocol_error(parameter->name + " is not a flat table");
  RowReader reader(rows, size_limit);
  if (!is_table(parameter->role)) return reader.read(in);
  while (in.enter()) reader.read(in);
}

}  // namespace spile::rfc::xml
