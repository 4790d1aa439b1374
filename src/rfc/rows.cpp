#include "rfc/rows.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <utility>

#include "common/text.hpp"
#include "spile/error.hpp"

static_assert(std::endian::native == std::endian::little, "ABAP values are copied as they are");

namespace spile::rfc {
namespace {

constexpr std::string_view hex_digits = "0123456789ABCDEF";

bool is_text(Type type) {
  return type == Type::Char || type == Type::Numc || type == Type::Date || type == Type::Time;
}

std::size_t get_alignment(const Component& component) {
  if (is_text(component.type)) return 2;
  if (component.type == Type::Raw || component.type == Type::Packed) return 1;
  return std::max<std::size_t>(component.bytes(), 1);
}

std::size_t round_up(std::size_t size, std::size_t step) { return (size + step - 1) / step * step; }

bool is_empty_or_digits(std::string_view text) { return text.empty() || all_digits(text); }

[[noreturn]] void throw_invalid_value(const Component& component, std::string_view value,
                                      std::string_view expected) {
  throw UsageError(
      {.problem = fmt::format("'{}' does not fit {}, which takes {}", value,
                              component.name.empty() ? "its parameter" : component.name, expected)});
}

void put_text(std::uint8_t* at, std::size_t length, std::u16string text, char16_t filler) {
  text.resize(length, filler);
  std::memcpy(at, text.data(), 2 * length);
}

template <class Number>
void put_number(std::uint8_t* at, const Component& component, std::string_view value) {
  std::string_view digits = trim(value);
  if (digits.starts_with('+')) digits.remove_prefix(1);
  Number number = 0;
  const char* end = std::to_address(digits.end());
  const auto [rest, error] = std::from_chars(std::to_address(digits.begin()), end, number);
  if (!digits.empty() && (error != std::errc() || rest != end)) {
    using Limits = std::numeric_limits<Number>;
    throw_invalid_value(component, value,
                        Limits::is_integer
                            ? fmt::format("an integer from {} to {}", Limits::min(), Limits::max())
                            : "a floating-point number");
  }
  std::memcpy(at, &number, sizeof number);
}

template <class Number>
std::string format_number(const std::uint8_t* at) {
  Number number;
  std::memcpy(&number, at, sizeof number);
  return fmt::to_string(number);
}

/// Two digits a byte. `digits` are upper-case hex, an even number of them.
void put_nibbles(std::uint8_t* at, std::string_view digits) {
  for (std::size_t i = 0; i < digits.size(); i += 2) {
    *at++ = hex_digits.find(digits[i]) << 4 | hex_digits.find(digits[i + 1]);
  }
}

std::string to_hex(const std::uint8_t* at, std::size_t size) {
  std::string digits;
  for (const std::uint8_t byte : std::span(at, size)) {
    digits += hex_digits[byte >> 4];
    digits += hex_digits[byte & 15];
  }
  return digits;
}

std::string validate_hex(const Component& component, std::string_view value) {
  std::string digits = upper(value);
  if (digits.size() % 2 != 0 || digits.find_first_not_of(hex_digits) != digits.npos) {
    throw_invalid_value(component, value, "pairs of hexadecimal digits");
  }
  return digits;
}

void put_packed(std::uint8_t* at, const Component& component, std::string_view value) {
  std::string_view text = trim(value);
  const bool negative = text.starts_with('-') || text.ends_with('-');  // ABAP writes the sign last
  if (text.starts_with('-') || text.starts_with('+')) {
    text.remove_prefix(1);
  } else if (negative) {
    text.remove_suffix(1);
  }
  const std::size_t point = std::min(text.find('.'), text.size());
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  fraction.erase(fraction.find_last_not_of('0') + 1);
  const std::size_t decimals = component.decimals, max_digits = 2 * component.length - 1;
  const bool exact = fraction.size() <= decimals;
  fraction.resize(decimals, '0');
  std::string digits = std::string(text.substr(0, point)) + fraction;
  digits.erase(0, digits.find_first_not_of('0'));
  if (!exact || !is_empty_or_digits(digits) || digits.size() > max_digits) {
    throw_invalid_value(component, value,
                        fmt::format("a number of {} digits, {} of them decimals", max_digits, decimals));
  }
  put_nibbles(at, fmt::format("{:0>{}}{}", digits, max_digits, negative && !digits.empty() ? 'D' : 'C'));
}

std::string format_packed(const std::uint8_t* at, const Component& component) {
  std::string digits = to_hex(at, component.length);
  const char sign = digits.back();
  digits.pop_back();
  digits.erase(0, digits.find_first_not_of('0'));
  if (!is_empty_or_digits(digits) || (sign < 'A' && !digits.empty())) {
    throw DataError({.problem = fmt::format("{} holds the bytes {}, which are not a valid packed number",
                                            component.name, to_hex(at, component.length))});
  }
  const bool negative = (sign == 'B' || sign == 'D') && !digits.empty();
  digits = fmt::format("{:0>{}}", digits, component.decimals + 1);
  if (component.decimals > 0) digits.insert(digits.size() - component.decimals, ".");
  return negative ? "-" + digits : digits;
}

}  // namespace

std::size_t Component::bytes() const {
  switch (type) {
    case Type::Char:
    case Type::Numc:
      return 2 * length;
    case Type::Date:
      return 16;
    case Type::Time:
      return 12;
    case Type::Int1:
      return 1;
    case Type::Int2:
      return 2;
    case Type::Int4:
      return 4;
    case Type::Int8:
    case Type::Float:
      return 8;
    case Type::Raw:
    case Type::Packed:
      return length;
    case Type::String:
    case Type::XString:
      break;
  }
  return 0;
}

Layout::Layout(std::vector<Component> components) : components_(std::move(components)) {
  std::size_t max_alignment = 1;
  for (Component& component : components_) {
    if (component.bytes() == 0 && components_.size() > 1) {
      throw UsageError({.problem = component.name + " has no fixed length, so its structure is not flat"});
    }
    max_alignment = std::max(max_alignment, get_alignment(component));
    component.offset = std::max(component.offset, round_up(width_, get_alignment(component)));
    width_ = component.offset + component.bytes();
  }
  width_ = round_up(width_, max_alignment);
}

const Component& Layout::operator[](std::string_view name) const {
  const auto found = std::ranges::find(components_, name, &Component::name);
  if (found != components_.end()) return *found;
  if (name.empty() && components_.size() == 1) return components_[0];
  throw UsageError({.problem = fmt::format("the structure has no component '{}'", name)});
}

std::size_t Rows::add() {
  if (layout_.is_string()) {
    set(0, "", "");
    return 0;
  }
  const std::size_t index = size();
  std::uint8_t* start = bytes_.extend(width_);
  std::memset(start, 0, width_);
  for (const Component& component : layout_.components()) {
    if (component.offset + component.bytes() > width_) break;
    std::uint8_t* at = start + component.offset;
    if (component.type == Type::Packed) at[component.length - 1] = 0x0c;
    if (!is_text(component.type)) continue;
    const std::uint8_t filler = component.type == Type::Char ? ' ' : '0';
    for (std::size_t i = 0, end = component.bytes(); i < end; i += 2) at[i] = filler;
  }
  return index;
}

void Rows::set(std::size_t row, std::string_view component, std::string_view value) {
  set(row, layout_[component], value);
}

void Rows::set(std::size_t row, const Component& component, std::string_view value) {
  const std::size_t bytes = component.bytes();
  if (bytes != 0 && (row >= size() || component.offset + bytes > width_)) {
    throw std::out_of_range("no such row or component");
  }
  std::uint8_t* at = bytes == 0 ? nullptr : bytes_.data() + row * width_ + component.offset;
  switch (component.type) {
    case Type::Char:
    case Type::Date:
    case Type::Time: {
      std::u16string text = to_utf16(unpad(value));
      if (2 * text.size() > bytes)
        throw_invalid_value(component, value, fmt::format("{} characters", bytes / 2));
      return put_text(at, bytes / 2, std::move(text), u' ');
    }
    case Type::Numc:
      if (value.size() > component.length || !is_empty_or_digits(value)) {
        throw_invalid_value(component, value, fmt::format("up to {} digits", component.length));
      }
      return put_text(at, component.length, to_utf16(fmt::format("{:0>{}}", value, component.length)), u'0');
    case Type::Int1:
      return put_number<std::uint8_t>(at, component, value);
    case Type::Int2:
      return put_number<std::int16_t>(at, component, value);
    case Type::Int4:
      return put_number<std::int32_t>(at, component, value);
    case Type::Int8:
      return put_number<std::int64_t>(at, component, value);
    case Type::Float:
      return put_number<double>(at, component, value);
    case Type::Packed:
      return put_packed(at, component, value);
    case Type::Raw:
      if (value.size() > 2 * bytes) throw_invalid_value(component, value, fmt::format("{} bytes", bytes));
      std::memset(at, 0, bytes);
      return put_nibbles(at, validate_hex(component, value));
    case Type::String:
      at = resize(1, value.size() + 1);
      *std::ranges::copy(value, at).out = 0;
      return;
    case Type::XString:
      return put_nibbles(resize(1, value.size() / 2), validate_hex(component, value));
  }
}

std::string Rows::text(std::size_t row, std::string_view component) const {
  return text(row, layout_[component]);
}

std::string Rows::text(std::size_t row, const Component& component) const {
  const std::size_t bytes = component.bytes();
  if (row >= size() || component.offset + bytes > width_) return "";
  const std::uint8_t* at = this->row(row) + component.offset;
  switch (component.type) {
    case Type::Char:
    case Type::Numc:
    case Type::Date:
    case Type::Time:
      return to_utf8(units(row, component));
    case Type::Int1:
      return format_number<std::uint8_t>(at);
    case Type::Int2:
      return format_number<std::int16_t>(at);
    case Type::Int4:
      return format_number<std::int32_t>(at);
    case Type::Int8:
      return format_number<std::int64_t>(at);
    case Type::Float:
      return format_number<double>(at);
    case Type::Packed:
      return format_packed(at, component);
    case Type::Raw:
      return to_hex(at, bytes);
    case Type::String:
      return {at, at + width_ - (at[width_ - 1] == 0 ? 1 : 0)};
    case Type::XString:
      return to_hex(at, width_);
  }
  std::unreachable();
}

std::u16string Rows::units(std::size_t row, const Component& component) const {
  if (!is_text(component.type)) return to_utf16(text(row, component));
  if (row >= size() || component.offset + component.bytes() > width_) return u"";
  std::u16string text(component.bytes() / 2, u' ');
  std::memcpy(text.data(), this->row(row) + component.offset, component.bytes());
  text.resize(unpad<char16_t>(text).size());
  return text;
}

std::int64_t Rows::integer(std::size_t row, std::string_view component) const {
  const std::string digits = text(row, component);
  if (digits.empty()) return 0;
  if (const auto number = parse_integer(trim(digits))) return *number;
  throw DataError({.problem = fmt::format("SAP sent '{}' for the number {}", digits, component)});
}

std::uint8_t* Rows::resize(std::size_t count, std::size_t width) {
  width_ = width;
  bytes_.resize(count * width);
  return bytes_.data();
}

void Rows::reset(const Layout& layout) {
  layout_ = layout;
  width_ = layout.width();
  bytes_.clear();
}

}  // namespace spile::rfc
