#include "sql/sap/operand.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cmath>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/conversion.hpp"
#include "filter/literal.hpp"

namespace spile::sql {
namespace {

using filter::Condition;
using filter::Op;
using Type = decode::Column::Type;

constexpr std::int64_t second = 1'000'000;
constexpr std::int64_t day = 86'400 * second;
constexpr std::int64_t first_day = -719'162;  // 0001-01-01
constexpr std::int64_t last_day = 2'932'896;  // 9999-12-31
constexpr const char* no_date = "00000000";

bool is_lower_bound(Op op) { return op == Op::Gt || op == Op::Ge; }

std::string format_date(std::int64_t days, std::string_view separator) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  return fmt::format("{:04}{}{:02}{}{:02}", static_cast<int>(date.year()), separator,
                     static_cast<unsigned>(date.month()), separator, static_cast<unsigned>(date.day()));
}

std::string format_time(std::int64_t seconds, std::string_view separator) {
  return fmt::format("{:02}{}{:02}{}{:02}", seconds / 3600, separator, seconds / 60 % 60, separator,
                     seconds % 60);
}

}  // namespace

bool is_padded(const Field& field) { return field.type == "NUMC" || filter::is_zero_padded(field); }

Operand::Operand(Source& source, const decode::Column& column, bool as_number)
    : source_(&source), column_(&column) {
  using enum FieldKind;
  const FieldKind kind = field().kind;
  const bool digits = kind == Numc || kind == Date || kind == Time;
  if (is_lob(field()) || column.mask) return;
  if (as_number) {
    if (is_padded(field()))
      domain_ = kind == Numc && field().length < max_digits ? Domain::Number : Domain::PaddedNumber;
  } else if (column.type == Type::Text) {
    domain_ = digits ? Domain::Digits : kind == Char || kind == String ? Domain::Text : Domain::None;
  } else if (column.type == decode::make_default_column(field()).type) {
    domain_ = kind == Date      ? Domain::Date
              : kind == Time    ? Domain::Time
              : kind == Utclong ? Domain::Timestamp
              : kind == Float   ? Domain::Real
              : kind == Raw     ? Domain::Bytes
                                : Domain::Number;
  }
}

bool Operand::is_listable() const {
  return is_usable() && domain_ != Domain::Timestamp && domain_ != Domain::Real;
}

bool Operand::is_never_null() const {
  return domain_ == Domain::Text || domain_ == Domain::Digits ||
         (domain_ == Domain::Number && column_->type != Type::Text &&
          !source_->settings().values.bad_values_are_null);
}

std::pair<Int128, Int128> Operand::limits() const {
  if (domain_ == Domain::Date) return {first_day, last_day};
  if (domain_ == Domain::Time) return {0, day - 1};
  if (domain_ == Domain::Timestamp) return {first_day * day, (last_day + 1) * day - 1};
  if (column_->type == Type::Text) return {0, power_of_ten(std::min(field().length, max_digits)) - 1};
  if (column_->real_amounts)
    return {1 - power_of_ten(column_->precision), power_of_ten(column_->precision) - 1};
  return get_value_range(field());
}

/// Rounds a time down to its second.
std::string Operand::format_value(Int128 value) const {
  const auto small = static_cast<std::int64_t>(value);
  if (domain_ == Domain::Date) return format_date(small, "");
  if (domain_ == Domain::Time) return format_time((small == day - 1 ? day : small) / second, "");
  if (domain_ == Domain::Timestamp) {
    const std::int64_t since = small - first_day * day;
    return fmt::format("{} {}.{:06}0", format_date(first_day + since / day, "-"),
                       format_time(since % day / second, ":"), since % second);
  }
  if (column_->type != Type::Text) return filter::format_amount(field(), {value, -column_->scale});
  return *filter::to_stored_value(field(), format_scaled(value, 0));
}

bool Operand::add_equals(const Scalar& value, std::vector<std::string>& texts) const {
  if (!is_listable()) return false;
  if (domain_ == Domain::Bytes) {
    if (std::cmp_not_equal(value.text.size(), field().length)) return true;
    std::string& hex = texts.emplace_back();
    for (const unsigned char byte : value.text) hex += fmt::format("{:02X}", byte);
    return true;
  }
  if (domain_ == Domain::Text || domain_ == Domain::Digits) {
    const std::string& text = value.text;
    // SAP ignores trailing spaces and truncates long literals. SQL does neither, so no row matches.
    if (text.ends_with(' ')) return field().kind != FieldKind::String;
    if (text.empty() && field().type == "NUMC") return false;
    const auto starts_character = [](unsigned char c) { return (c & 0xC0) != 0x80; };
    if (std::ranges::count_if(text, starts_character) > field().length) return true;
    if (std::cmp_less_equal(text.size(), field().length) || std::ssize(to_utf16(text)) <= field().length)
      texts.push_back(text);
    return true;
  }
  const auto [min_value, max_value] = limits();
  // A minus is no digit, so such text is stored as it was typed.
  if (domain_ == Domain::PaddedNumber && value.number < 0) return false;
  if (value.number < min_value || value.number > max_value) return true;
  if (domain_ == Domain::Time && value.number % second != 0 && value.number != max_value) return true;
  texts.push_back(format_value(value.number));
  // Programs that bypass the conversion exit store numbers without the zeros.
  if (domain_ == Domain::PaddedNumber) texts.push_back(format_scaled(value.number, 0));
  return true;
}

Condition Operand::make_not_null_test() const {
  if (domain_ == Domain::Date) return filter::compare(field(), Op::Gt, no_date);
  return {};
}

Condition Operand::make_numeric_bound(Op op, Int128 value) const {
  const bool lower = is_lower_bound(op);
  const auto [min_value, max_value] = limits();
  if (value < min_value || value > max_value)
    return lower == (value < min_value) ? make_not_null_test() : filter::any({});
  std::string text = format_value(value);
  if (domain_ == Domain::Time && value % second != 0 && value != max_value) op = lower ? Op::Gt : Op::Le;
  // SQL does not see the seventh decimal.
  if (domain_ == Domain::Timestamp && (op == Op::Gt || op == Op::Le)) text.back() = '9';
  return filter::all({filter::compare(field(), op, text), lower ? Condition() : make_not_null_test()});
}

Condition Operand::make_text_bound(Op op, const std::string& value) const {
  const bool lower = is_lower_bound(op);
  const std::size_t length = field().length;
  if (domain_ == Domain::Digits) {
    if (!all_digits(value) || value.size() > length) return {};
    if (value.size() == length) return filter::compare(field(), op, value);
    return filter::compare(field(), lower ? Op::Ge : Op::Le, fmt::format("{:0<{}}", value, length));
  }
  // Only among printable ASCII is the order of UTF-8, of UTF-16 and of text padded with blanks the same.
  const auto unusual = std::ranges::find_if(value, [](unsigned char c) { return c < ' ' || c >= '~'; });
  std::string bound(unpad(std::string_view(value.begin(), unusual).substr(0, length)));
  if (bound.empty() || !source_->orders_like_sql(bound)) return {};
  if (bound == value && (!lower || bound.size() == length)) return filter::compare(field(), op, bound);
  if (bound.size() == length) return filter::compare(field(), lower ? Op::Ge : Op::Le, bound);
  // With padding, a text that goes on with a control character sorts before its own start.
  bound.back() = static_cast<char>(bound.back() + (lower ? -1 : 1));
  return lower ? filter::compare(field(), Op::Ge, bound + "~") : filter::compare(field(), Op::Lt, bound);
}

Condition Operand::order(Op op, const Scalar& value) const {
  switch (domain_) {
    case Domain::Text:
    case Domain::Digits:
      return make_text_bound(op, value.text);
    case Domain::Number:
    case Domain::Date:
    case Domain::Time:
    case Domain::Timestamp:
      return make_numeric_bound(op, value.number);
    case Domain::Real: {
      // The margin covers SAP's parsing of the literal, and values that a reader rounds.
      const double slack = std::abs(value.real) * 1e-8 + 1e-300;
      const double bound = is_lower_bound(op) ? value.real - slack : value.real + slack;
      if (!std::isfinite(bound)) return {};
      return filter::compare(field(), is_lower_bound(op) ? Op::Ge : Op::Le, fmt::format("{}", bound));
    }
    default:
      return {};
  }
}

Condition Operand::compare(Op op, const Scalar& value) const {
  if (op == Op::Eq || op == Op::Ne) return in({&value, 1}, op == Op::Ne);
  if (domain_ == Domain::Text && value.text.empty() && op != Op::Ge)
    return op == Op::Lt ? filter::any({}) : in({&value, 1}, op == Op::Gt);
  return order(op, value);
}

Condition Operand::in(std::span<const Scalar> values, bool negated) const {
  std::vector<std::string> texts;
  std::vector<Condition> others;
  for (const Scalar& value : values) {
    if (!add_equals(value, texts) && !negated)
      others.push_back(filter::all({order(Op::Ge, value), order(Op::Le, value)}));
  }
  if (!negated) {
    others.push_back(filter::in({&field()}, std::move(texts)));
    return filter::any(std::move(others));
  }
  // A database that ignores letter case or accents would leave out too much.
  std::erase_if(texts, [&](const std::string& text) {
    return domain_ == Domain::Text && !text.empty() && !all_digits(text) && !source_->orders_like_sql(text);
  });
  return filter::all({filter::negate(filter::in({&field()}, std::move(texts))), make_not_null_test()});
}

Condition Operand::like(std::string pattern, bool negated) const {
  if (domain_ != Domain::Text && field().kind != FieldKind::Numc) return {};
  if (!is_usable() || pattern.empty()) return {};
  std::string wide;
  bool has_single = false;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    wide += pattern[i];
    if (pattern[i] == '\\') {
      wide += pattern[++i];
    } else if (pattern[i] == '_' && domain_ == Domain::Text) {
      // SAP's _ may stand for less than a character.
      has_single = true;
      if (pattern[i + 1] != '_' && pattern[i + 1] != '%') wide += '%';
    }
  }
  if (wide.find_first_not_of('%') == std::string::npos) return {};
  // SAP ignores trailing spaces in a pattern, and stores empty text as one space.
  if (!negated) return filter::like(field(), wide.ends_with(' ') ? wide + '%' : wide);
  if (has_single || pattern.contains(' ') || (domain_ == Domain::Text && !source_->orders_like_sql(pattern)))
    return {};
  return filter::negate(filter::like(field(), std::move(pattern)));
}

Condition Operand::is_null(bool negated) const {
  if (negated) return make_not_null_test();
  if (is_never_null()) return filter::any({});
  if (source_->settings().values.bad_values_are_null) return {};
  if (domain_ == Domain::Date) return filter::compare(field(), Op::Le, no_date);
  if (domain_ == Domain::Time) return filter::compare(field(), Op::Lt, "000000");
  return domain_ == Domain::Timestamp ? filter::compare(field(), Op::Eq, "") : Condition();
}

}  // namespace spile::sql
