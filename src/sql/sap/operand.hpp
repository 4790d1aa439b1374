#pragma once

#include "common/decimal.hpp"
#include "sql/sap/source.hpp"

namespace spile::sql {

/// A value of a column's own type.
struct Scalar {
  Int128 number = 0;  ///< an integer, an unscaled decimal, days or microseconds
  double real = 0;
  std::string text;  ///< or bytes
};

/// Translates SQL predicates on one column to conditions on SAP's stored text. Each condition matches a
/// superset of the predicate's rows; DuckDB applies the predicate again.
class Operand {
 public:
  /// `as_number` stands for a column of digits that SQL casts to a number.
  Operand(Source& source, const decode::Column& column, bool as_number = false);

  const Field& field() const { return *column_->field; }
  /// If not, every condition holds for all rows.
  bool is_usable() const { return domain_ != Domain::None; }
  /// Whether add_equals() can name every stored text of a value.
  bool is_listable() const;
  /// Whether the value is never NULL in SQL.
  bool is_never_null() const;

  /// Adds the stored texts that SQL reads as `value`. False if they cannot be named.
  bool add_equals(const Scalar& value, std::vector<std::string>& texts) const;

  filter::Condition compare(filter::Op op, const Scalar& value) const;
  filter::Condition in(std::span<const Scalar> values, bool negated) const;
  /// `pattern` is written as Condition says.
  filter::Condition like(std::string pattern, bool negated) const;
  filter::Condition is_null(bool negated) const;

 private:
  enum class Domain { None, Text, Digits, Number, PaddedNumber, Date, Time, Timestamp, Real, Bytes };

  std::pair<Int128, Int128> limits() const;
  std::string format_value(Int128 value) const;
  filter::Condition make_not_null_test() const;
  filter::Condition order(filter::Op op, const Scalar& value) const;
  filter::Condition make_numeric_bound(filter::Op op, Int128 value) const;
  filter::Condition make_text_bound(filter::Op op, const std::string& value) const;

  Source* source_;
  const decode::Column* column_;
  Domain domain_ = Domain::None;
};

/// Whether SAP stores numbers in this text field with leading zeros.
bool is_padded(const Field& field);

}  // namespace spile::sql
