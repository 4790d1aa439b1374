#include "scan/rows/truncated_number.hpp"

#include <algorithm>

#include "common/text.hpp"
#include "common/types.hpp"

namespace spile::scan {
namespace {

using filter::Op;

constexpr Int128 this_century = 20;

/// The candidate index of a complete value.
Int128 to_candidate(Int128 value) { return value < 0 ? value - 1 : value; }

}  // namespace

std::optional<TruncatedNumber> TruncatedNumber::of(const Field& field, Generation generation,
                                                   std::u16string_view cell) {
  if (field.kind == FieldKind::FixedFloat || field.kind == FieldKind::DecimalFloat) {
    return cell.front() != u' ' || cell.contains(u'E') ? parse_rounded(field, to_utf8(cell)) : std::nullopt;
  }
  if (cell.front() == u'*') return parse_asterisk(field, to_utf8(cell));
  const bool may_lack_minus = generation == Generation::Class1 && field.kind == FieldKind::Packed &&
                              field.decimals > 0 && is_digit(cell.back()) && is_digit(cell.front());
  return may_lack_minus ? parse_unsigned_class1(field, to_utf8(cell)) : std::nullopt;
}

/// The text was truncated on the left, and its first remaining character replaced by `*`.
std::optional<TruncatedNumber> TruncatedNumber::parse_asterisk(const Field& field, std::string_view cell) {
  TruncatedNumber truncated;
  truncated.field_ = &field;
  truncated.exponent_ = -field.decimals;
  const bool negative = cell.ends_with('-');
  int digits = 0;
  for (const char c : cell.substr(1, cell.size() - 1 - negative)) {
    if (c == '.') continue;
    if (!is_digit(c) || ++digits > field.length) return std::nullopt;
    truncated.rest_ = truncated.rest_ * 10 + (c - '0');
    truncated.unit_ *= 10;
  }
  const auto [min_value, max_value] = get_value_range(field);
  const bool only_digits_lost = field.decimals == 0 || cell.contains('.');
  const Int128 min_lost_digits = only_digits_lost && cell.size() > 1 ? 10 : 0;
  const Int128 lowest = -((-min_value - truncated.rest_) / truncated.unit_) - 1;
  truncated.low = negative || cell.size() == 1 ? lowest : min_lost_digits;
  truncated.high = negative ? -min_lost_digits - 1 : (max_value - truncated.rest_) / truncated.unit_;
  truncated.common_ = truncated.low >= 0;
  return truncated.low <= truncated.high ? std::optional(truncated) : std::nullopt;
}

std::optional<TruncatedNumber> TruncatedNumber::parse_unsigned_class1(const Field& field,
                                                                      std::string_view cell) {
  const auto value = parse_decimal(cell).and_then(
      [&](Decimal d) { return d.to_scaled_integer(field.decimals, field.length); });
  if (value.value_or(0) == 0) return std::nullopt;
  TruncatedNumber truncated;
  truncated.field_ = &field;
  truncated.exponent_ = -field.decimals;
  truncated.unit_ = power_of_ten(field.length);
  truncated.rest_ = *value;
  truncated.low = -1;
  truncated.common_ = true;
  return truncated;
}

/// A decimal float that fills its slot may have been rounded to do so.
std::optional<TruncatedNumber> TruncatedNumber::parse_rounded(const Field& field, std::string_view cell) {
  const auto shown = parse_decimal(cell);
  if (!shown) return std::nullopt;
  const bool fixed = field.kind == FieldKind::FixedFloat;
  const Int128 size = std::max(shown->digits, -shown->digits);
  int missing = fixed ? shown->exponent + field.decimals : 0;
  // Allow one more digit, since rounding may have carried into a new position.
  while (!fixed && size != 0 && size * power_of_ten(missing + 1) <= power_of_ten(field.length)) ++missing;
  if (missing <= 0 || missing > max_digits || size > power_of_ten(field.length) / power_of_ten(missing))
    return std::nullopt;
  const Int128 step = power_of_ten(missing);
  const Int128 max_value = power_of_ten(field.length) - (fixed ? 1 : 0);
  TruncatedNumber truncated;
  truncated.field_ = &field;
  truncated.exponent_ = shown->exponent - missing;
  truncated.low = to_candidate(std::max(shown->digits * step - step / 2, -max_value));
  truncated.high = to_candidate(std::min(shown->digits * step + step / 2, max_value));
  return truncated;
}

std::string TruncatedNumber::text(Int128 units) const {
  if (field_->kind == FieldKind::DecimalFloat) return Decimal{units, exponent_}.text();
  const auto [min_value, max_value] = get_value_range(*field_);
  return format_scaled(std::clamp(units, min_value, max_value), field_->decimals);
}

std::string TruncatedNumber::floor(Int128 candidate) const {
  return text(candidate >= 0 ? candidate * unit_ : 1 - (lost(candidate) + 1) * unit_);
}

std::optional<Int128> TruncatedNumber::get_likely_candidate() const {
  if (low < 0) return 0;
  const bool lost_century = is_packed_timestamp(*field_) && unit_ == power_of_ten(field_->decimals + 12);
  return lost_century ? std::optional(this_century) : std::nullopt;
}

filter::Condition TruncatedNumber::require_truncation() const {
  return low > 0 ? filter::compare(*field_, Op::Ge, floor(low)) : filter::Condition{};
}

filter::Condition TruncatedNumber::exclude_other_candidates(Int128 candidate) const {
  const Field& field = *field_;
  if (low < 0) {
    // With one integer digit, a leading zero fills the slot too.
    const Int128 min_magnitude = field.length - field.decimals > 1 ? unit_ / 10 : 1;
    return candidate == 0 ? filter::compare(field, Op::Gt, text(-min_magnitude))
                          : filter::compare(field, Op::Lt, text(min_magnitude));
  }
  return filter::any({filter::compare(field, Op::Lt, floor(low)),
                      filter::all({filter::compare(field, Op::Ge, floor(candidate)),
                                   filter::compare(field, Op::Le, text((candidate + 1) * unit_ - 1))})});
}

}  // namespace spile::scan
