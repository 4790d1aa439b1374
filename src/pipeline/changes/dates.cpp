#include "pipeline/changes/dates.hpp"

#include <fmt/chrono.h>

#include "common/text.hpp"
#include "common/types.hpp"
#include "filter/conversion.hpp"
#include "filter/validity.hpp"
#include "pipeline/changes/clock.hpp"

namespace spile::pipeline {
namespace {

using filter::Op;

bool holds_digits(const Field& field) {
  return field.type == "CHAR" || field.type == "NUMC" || field.type == "DEC";
}

bool is_date(const Field& field) {
  return field.kind == FieldKind::Date || (holds_digits(field) && field.length == 8 && field.decimals == 0);
}

bool is_timestamp(const Field& field) {
  const int digits = field.length - field.decimals;
  const bool padded = digits == 15 && field.decimals == 0 && field.type != "CHAR";
  return field.kind == FieldKind::Utclong || (holds_digits(field) && (digits == 14 || padded));
}

}  // namespace

DateField::DateField(const Table& table, std::string_view text, std::string_view option) : table_(&table) {
  const auto plus = text.find('+');
  date_ = &table.field(trim(text.substr(0, plus)));
  if (plus != std::string_view::npos) time_ = &table.field(trim(text.substr(plus + 1)));
  if (time_ == nullptr ? is_date(*date_) || is_timestamp(*date_)
                       : is_date(*date_) && time_->kind == FieldKind::Time)
    return;
  const Field& invalid_field = time_ != nullptr && is_date(*date_) ? *time_ : *date_;
  throw UsageError({.problem = fmt::format("--{} cannot use {}-{}, which is {}", option, table.name,
                                           invalid_field.name, format_type(invalid_field)),
                    .remedy = "name a date, a time stamp, or a date and its time as DATE+TIME"});
}

bool DateField::is_utc() const { return date_->kind == FieldKind::Utclong || is_packed_timestamp(*date_); }

filter::Condition DateField::make_comparison(Op op, Timestamp timestamp) const {
  const std::string digits = format_sap_timestamp(timestamp);
  const std::string day = digits.substr(0, 8);
  const std::string literal = is_date(*date_)                     ? day
                              : date_->kind == FieldKind::Utclong ? day + " " + digits.substr(8)
                                                                  : digits;
  const filter::LiteralContext context;
  return filter::LiteralConverter(*table_, *date_, context).convert_comparison(op, literal).value();
}

filter::Condition DateField::make_since_condition(Timestamp timestamp) const {
  filter::Condition condition = make_comparison(Op::Ge, timestamp);
  if (time_ == nullptr) return condition;
  // An index can serve only the first bound. A row with an initial time matches at any time of its day.
  return filter::all({std::move(condition),
                      filter::any({make_comparison(Op::Gt, timestamp),
                                   filter::compare(*time_, Op::Ge, format_sap_timestamp(timestamp).substr(8)),
                                   filter::compare(*time_, Op::Le, filter::get_initial_value(*time_))})});
}

filter::Condition DateField::make_window_condition(const Window& window) const {
  // Up to the next day, so that an impossible date such as 30 February is in some window and is reported.
  const Day next = window.last + std::chrono::days(1);
  const bool is_unbounded = std::chrono::year_month_day(next).year() > std::chrono::year(9999);
  return filter::all({make_comparison(Op::Ge, window.first),
                      is_unbounded ? filter::Condition{} : make_comparison(Op::Lt, next)});
}

filter::Condition DateField::make_unset_condition() const {
  if (date_->kind == FieldKind::Utclong || is_number(*date_) || filter::is_inverted_date(*date_))
    return filter::is_initial(*date_);
  // One valid literal covers both zeros and spaces.
  return filter::compare(*date_, Op::Le, std::string(date_->length, '0'));
}

}  // namespace spile::pipeline
