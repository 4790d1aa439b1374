#include "generators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/literal.hpp"

namespace spile::testing {

using enum FieldKind;

Field Generator::key_field(const std::string& name, bool classic) {
  Field field;
  switch (between(0, classic ? 10 : 12)) {
    case 0:
    case 1:
      field = make_field(name, "NUMC", between(1, 10));
      break;
    case 2:
      field = make_field(name, of({"DATS", "TIMS"}));
      break;
    case 3:
      field = make_field(name, of({"INT1", "INT2", "INT4", "INT8"}));
      break;
    case 4:
      field = percent(50) ? make_field(name, "DEC", 21, 7)
                          : make_field(name, "DEC", between(3, 9), between(0, 2));
      field.data_element = field.length == 21 ? "TIMESTAMPL" : "";
      break;
    case 11:
      field = make_field(name, "RAW", of({2, 16}));
      break;
    case 12:
      field = make_field(name, "UTCLONG");
      break;
    default:
      field = make_field(percent(5) ? of({"LEFT_" + name, name + "_UPDATE"}) : name, "CHAR",
                         of({1, 4, 10, 10, 18, 30, 90}));
  }
  field.key = true;
  return field;
}

Field Generator::other_field(const std::string& name, bool classic, bool wide) {
  if (wide && percent(50)) return make_field(name, "CHAR", between(60, 200));
  switch (between(0, classic ? 8 : 10)) {
    case 0:
    case 1: {
      const int length = of({1, 3, 5, 13, 15, 23, 31});
      return make_field(name, "DEC", length, between(0, std::min(length, 14)));
    }
    case 2:
      return make_field(name, "CURR", 13, 2);
    case 3:
      return make_field(name, of({"FLTP", "UTCLONG", "DECFLOAT16", "DECFLOAT34"}));
    case 4:
      return percent(50) ? make_field(name, "RAW", between(1, 40)) : make_field(name, "DF34_DEC", 17, 3);
    case 9:
    case 10:
      return make_field(name, of({"STRING", "RAWSTRING"}));
    default:
      Field field = key_field(name, classic);
      field.key = false;
      return field;
  }
}

std::string Generator::digits(int count) {
  std::string text;
  while (count-- > 0) text += static_cast<char>('0' + between(0, 9));
  return text;
}

std::string Generator::text(int length) {
  std::string result = of<std::string>({"", "", "", "A|", "LEFT ", " ", "0000", "A"});
  for (int pieces = of({0, 1, 1, 2, 3, 5, 30}); pieces > 0; --pieces) {
    result += percent(60)
                  ? digits(between(1, 3))
                  : of<std::string>({"A",     "B", "Z", "a",  "b",  "z", " ",  "'",  "\"",  "|",
                                     "`",     "(", ")", "{",  "%",  "_", "*",  "#",  "\\",  " SELECT ",
                                     "JOIN(", "ä", "Ж", "漢", "😀", "-", "\t", "\n", "<&>", "¦"});
  }
  std::u16string units = to_utf16(result).substr(0, length);
  if (!units.empty() && (units.back() & 0xFC00) == 0xD800) units.pop_back();
  return to_utf8(unpad<char16_t>(units));
}

std::string Generator::fixed_point(const Field& field) {
  if (field.data_element == "TIMESTAMPL" && percent(90)) {
    return fmt::format("{}0326{}.{}", of({2024, 2024, 2025, 1999}), digits(6), digits(7));
  }
  const auto [least, most] = get_value_range(field);
  const Int128 size = parse_decimal(digits(percent(25) ? field.length : between(1, field.length)))->digits;
  return format_scaled(percent(5) ? of({least, most}) : std::clamp(percent(30) ? -size : size, least, most),
                       field.decimals);
}

std::string Generator::value(const Field& field) {
  const auto hex = [&](int bytes) {
    std::string result;
    while (bytes-- > 0) result += fmt::format("{:02X}", between(0, 255));
    return result;
  };
  switch (field.kind) {
    case Numc:
      return fmt::format("{:0>{}}", digits(between(1, field.length)), field.length);
    case Date:
      if (percent(15))
        return of({"", "", "20240230", "20240231", "20241301", "00000101", "15821010", "99999999"});
      return percent(10) ? "00000000"
                         : fmt::format("{}{:02}{:02}", between(2023, 2025), between(1, 12), between(1, 28));
    case Time:
      if (percent(15)) return of({"", "240000", "240000", "126000", "235960", "999999"});
      return fmt::format("{:02}{:02}{:02}", between(0, 23), between(0, 59), between(0, 59));
    case Utclong:
      return percent(10) ? ""
                         : fmt::format("2024-{:02}-{:02} 10:15:{:02}.{}", between(1, 12), between(1, 28),
                                       between(0, 59), digits(7));
    case Float:
      return fmt::format("{}", std::ldexp(between(-999'999, 999'999) / 7.0, between(-300, 300)));
    case DecimalFloat: {
      const Int128 size = parse_decimal(digits(of({1, 4, field.length})))->digits;
      return Decimal{percent(30) ? -size : size, between(-8, 2)}.text();
    }
    case Raw:
      return hex(field.length);
    case RawString:
      return hex(between(0, 200));
    case String:
      return text(600) + (percent(20) ? "  " : "");
    case Char:
      return text(field.length);
    default:
      return fixed_point(field);
  }
}

Generator::Condition Generator::condition(const Table& table, const std::vector<Texts>& rows,
                                          bool orders_text, int depth) {
  if (depth < 2 && percent(40)) {
    const Condition left = condition(table, rows, orders_text, depth + 1);
    const Condition right = condition(table, rows, orders_text, depth + 1);
    const char* conjunction = of({"AND", "OR"});
    const char* negation = percent(15) ? "NOT " : "";
    return {fmt::format("{}( {} {} {} )", negation, left.where, conjunction, right.where),
            fmt::format("{}( {} {} {} )", negation, left.reference, conjunction, right.reference)};
  }
  const Field* field = nullptr;
  while (field == nullptr || is_lob(*field) || field->kind == Float || field->kind == Raw) {
    field = &table.fields[between(1, static_cast<int>(table.fields.size()) - 1)];
  }
  const auto some_value = [&] {
    while (true) {
      std::string text =
          !rows.empty() && percent(80) ? of(rows)[field - table.fields.data() - 1] : value(*field);
      if (!text.contains('\n')) return text;
    }
  };
  const auto literal = [&] { return filter::quote(some_value()); };
  const auto format_test = [&](std::string_view op, std::string_view operand) {
    return fmt::format("{} {} {}", field->name, op, operand);
  };
  const auto is_initial_date = [&](std::string_view text) {
    return field->kind == Date && (text == "''" || text == "'00000000'");
  };
  if (percent(25)) {
    Texts items{literal()};
    for (int count = of({1, 3, 60}); count > 0; --count) items.push_back(literal());
    const char* op = of({"IN", "IN", "NOT IN"});
    const std::string list = "( " + join(items, " , ");
    const char* initial_dates = std::ranges::any_of(items, is_initial_date) ? " , '' , '00000000'" : "";
    return {format_test(op, list + " )"), format_test(op, list + initial_dates + " )")};
  }
  if (field->kind == Char && percent(30)) {
    std::string start = some_value();
    start.resize(std::ranges::find_if(start, [](char c) { return (c & 0x80) != 0; }) - start.begin());
    start = start.substr(0, between(0, 6));
    const std::string pattern = filter::quote(start + "%");
    const bool matches_blank = start.find_first_not_of('%') == std::string::npos;
    const std::string reference = fmt::format("( {}{} )", format_test("LIKE", pattern),
                                              matches_blank ? "" : " AND " + format_test("<>", "''"));
    if (percent(50)) return {format_test("LIKE", pattern), reference};
    return {format_test("NOT LIKE", pattern), "NOT " + reference};
  }
  const std::string operand = literal();
  const bool ordered = orders_text || field->kind != Char;
  const std::string_view op = ordered ? of({"<", "<=", ">", ">=", "<>", "="}) : of({"<>", "="});
  const std::string where = format_test(op, operand);
  if (!is_initial_date(operand)) return {where, where};
  // Both literals stand for both stored forms, of which the blank sorts first.
  if (op == "=" || op == "<>")
    return {where, format_test(op == "=" ? "IN" : "NOT IN", "( '' , '00000000' )")};
  return {where, format_test(op, op == "<" || op == ">=" ? "''" : "'00000000'")};
}

}  // namespace spile::testing
