#pragma once

#include "targets/rows/record_batch.hpp"

namespace spile {

/// How to convert values that the target cannot represent directly.
struct ValueRules {
  bool blank_is_null = false;
  bool keeps_blank_keys = false;
  bool invalid_is_null = false;  ///< for a nullable column; otherwise the row is rejected
  bool supports_nul = true;      ///< U+0000
  bool supports_nan = true;
  bool is_read_back = false;  ///< reading from a target: text for a binary column is hexadecimal
};

/// Converts the values of one column to another column type, without truncation or rounding.
class ValueConverter {
 public:
  ValueConverter(Column from, Column to, ValueRules rules)
      : from_(std::move(from)), to_(std::move(to)), rules_(rules) {}

  /// A fast check whether the first `count` values are valid in the target without conversion.
  bool fits(const ColumnArray& cells, std::int64_t count) const;

  struct Result {
    std::string problem;  ///< if not empty, nothing was added
    bool altered = false;
  };
  Result add(ColumnArrayBuilder& out, const ColumnArray& cells, std::int64_t row) const;

 private:
  bool has_same_storage() const;
  bool text_fits(const ColumnArray& cells, std::int64_t count) const;
  bool is_within_limits(std::int64_t value) const;
  bool uses_sap_format() const;
  std::string_view get_text(const ColumnArray& cells, std::int64_t row, std::string& scratch) const;

  Result add_null(ColumnArrayBuilder& out) const;
  Result add_text(ColumnArrayBuilder& out, std::string_view text) const;
  Result add_binary(ColumnArrayBuilder& out, std::string_view bytes) const;
  Result add_number(ColumnArrayBuilder& out, std::string_view text) const;
  Result add_real(ColumnArrayBuilder& out, std::string_view text) const;
  Result add_date_time(ColumnArrayBuilder& out, std::string_view text) const;
  Result add_time(ColumnArrayBuilder& out, std::string_view text) const;
  Result add_bool(ColumnArrayBuilder& out, std::string_view text) const;

  Column from_;
  Column to_;
  ValueRules rules_;
};

}  // namespace spile
