#include "sandbox/reader/render.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <charconv>

#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"

namespace spile::sandbox {
namespace {

using enum FieldKind;

double to_double(std::string_view value) {
  double number = 0;
  std::from_chars(std::to_address(value.begin()), std::to_address(value.end()), number);
  return number;
}

bool strip_minus(std::string_view& number) {
  const bool negative = number.starts_with('-');
  if (negative) number.remove_prefix(1);
  return negative;
}

void write_right(std::string_view text, int width, char16_t* out) {
  std::ranges::copy(text, out + width - text.size());
}

void write_right_number(std::string_view number, int width, char16_t* out) {
  const bool negative = strip_minus(number);
  if (negative) out[width - 1] = u'-';
  if (negative || std::ssize(number) < width) --width;  // only a positive number can use the sign position
  const bool overflows = std::ssize(number) > width;
  write_right(overflows ? number.substr(number.size() - width) : number, width, out);
  if (overflows) out[0] = u'*';
}

void write_left_number(std::string_view number, int width, char16_t* out) {
  if (strip_minus(number) && std::ssize(number) < width) out[number.size()] = u'-';
  std::ranges::copy(number.substr(0, width), out);
}

std::string format_float(double number, int width, const Guesses& guesses) {
  if (number >= 0 && guesses.float_keeps_sign_place) --width;
  for (int decimals = std::min(width - 6, 16);; --decimals) {
    std::string text = fmt::format("{:.{}E}", number, decimals);
    if (std::ssize(text) <= width) return text;
  }
}

std::string format_decimal_float(std::string_view value, int width) {
  if (std::ssize(value) <= width) return std::string(value);
  const Decimal number = *Decimal::parse(value);
  for (int precision = width; precision > 0; --precision) {
    std::string text = number.format_scientific(precision);
    if (std::ssize(text) <= width) return text;
  }
  throw make_dump("CONVT_OVERFLOW", fmt::format("Overflow when converting from '{}'", value));
}

/// Appends an unsigned plain number in the user's notation.
void append_grouped(std::string_view number, std::string_view format, std::string& line) {
  const std::size_t point = std::min(number.find_first_of(".E"), number.size());
  for (std::size_t i = 0; i < number.size(); ++i) {
    if (i > 0 && i < point && (point - i) % 3 == 0) line += format[1];
    line += number[i] == '.' ? format[5] : number[i];
  }
}

void append_minus_last(std::string_view number, bool ignore_point, std::string_view format,
                       std::string& line) {
  const bool negative = strip_minus(number);
  std::string digits(number);
  if (ignore_point) {
    std::erase(digits, '.');
    digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  }
  append_grouped(digits, format, line);
  if (negative) line += '-';
}

void append_utclong(std::string_view value, const Settings& settings, std::string& line) {
  if (value.empty()) return;
  std::string date = settings.date_format;
  date.replace(date.find("YYYY"), 4, value.substr(0, 4));
  date.replace(date.find("MM"), 2, value.substr(5, 2));
  date.replace(date.find("DD"), 2, value.substr(8, 2));
  line += fmt::format("{} {}{}{}", date, value.substr(11, 8), settings.number_format[5], value.substr(20));
}

}  // namespace

Slot make_slot(const Field& field, Profile profile, bool whole_numbers) {
  using Form = Slot::Form;
  const int length = field.length;
  const auto slot = [](Form form, int width) { return Slot{form, width, width}; };
  switch (field.kind) {
    case Packed:
      if (whole_numbers) return slot(Form::RightNumber, length + (field.decimals == length ? 3 : 2));
      if (profile == Profile::Classic) return slot(Form::RightNumber, length);
      if (profile == Profile::Class1) return {Form::LeftNumber, length + 1, length};
      if (field.data_element == "TIMESTAMP") return slot(Form::RightNumber, 14);
      if (field.data_element == "TIMESTAMPL") return slot(Form::RightNumber, 22);
      return slot(Form::RightNumber, length + (field.decimals > 0 ? 2 : 1));
    case Integer:
      return slot(Form::RightNumber, length + (whole_numbers ? 1 : 0));
    case Float:
      return slot(Form::Float, length);
    case FixedFloat:
    case DecimalFloat:
      return slot(Form::DecimalFloat, length);
    default:
      return slot(Form::Text, length);
  }
}

void write_slot(const Slot& slot, std::string_view value, const Guesses& guesses, char16_t* out) {
  switch (slot.form) {
    case Slot::Form::Text:
      return for_each_unit(value, [&out, end = out + slot.width](char16_t unit) {
        if (out != end) *out++ = unit;  // hex digits are cut here
      });
    case Slot::Form::RightNumber:
      return write_right_number(value, slot.width, out);
    case Slot::Form::LeftNumber:
      return write_left_number(value, slot.width, out);
    case Slot::Form::Float:
      return write_right(format_float(to_double(value), slot.width, guesses), slot.width, out);
    case Slot::Form::DecimalFloat:
      return write_right(format_decimal_float(value, slot.width), slot.width, out);
  }
}

void append_display(const Field& field, std::string_view value, Profile profile, const Settings& settings,
                    std::string& line) {
  const std::string_view format = settings.number_format;
  if (field.kind == Integer || (field.kind == Packed && profile == Profile::Class1)) {
    append_minus_last(value, settings.guesses.class1_ignores_decimals, format, line);
  } else if (field.kind == Float) {
    std::string text = fmt::format("{:.16E}", to_double(value));
    std::ranges::replace(text, '.', format[5]);
    line += text;
  } else if (field.kind == FixedFloat || field.kind == DecimalFloat) {
    if (strip_minus(value)) line += '-';
    if (field.kind == FixedFloat && value.contains('.')) {
      value = value.substr(0, value.find_last_not_of('0') + 1);
      if (value.ends_with('.')) value.remove_suffix(1);
    }
    append_grouped(value, format, line);
  } else if (field.kind == Utclong) {
    append_utclong(value, settings, line);
  } else {
    line += field.kind == Raw ? value.substr(0, 255) : value;
  }
}

char get_type_letter(const Field& field) {
  switch (field.kind) {
    case Numc:
      return 'N';
    case Date:
      return 'D';
    case Time:
      return 'T';
    case Packed:
      return 'P';
    case Integer:
      return " bs I   8"[field.stored_bytes];
    case Float:
      return 'F';
    case FixedFloat:
    case DecimalFloat:
      return field.stored_bytes == 8 ? 'a' : 'e';
    case Raw:
      return 'X';
    case Utclong:
      return 'p';
    case String:
      return 'g';
    case RawString:
      return 'y';
    default:
      return 'C';
  }
}

}  // namespace spile::sandbox
