#pragma once

#include "catalog/field_widths.hpp"
#include "common/decimal.hpp"
#include "filter/condition.hpp"

namespace spile::scan {

/// A number that did not fit its slot, as a set of candidate values. They are indexed in ascending order from
/// `low` to `high`. Each lies in its own band, which holds all numbers with the same lost digits.
class TruncatedNumber {
 public:
  /// Nothing if the cell is complete, or is not a number.
  static std::optional<TruncatedNumber> of(const Field& field, Generation generation,
                                           std::u16string_view cell);

  std::string value(Int128 candidate) const {
    return text(sign(candidate) * (lost(candidate) * unit_ + rest_));
  }
  /// The lower bound of the candidate's band.
  std::string floor(Int128 candidate) const;

  /// Whether cells of this form tend to have lost the same digits, so that one call can confirm many.
  bool is_common() const { return common_; }
  /// If is_common(): the digits that most cells have lost, if the type implies them.
  std::optional<Int128> get_likely_candidate() const;
  /// If is_common(): matches the values in this candidate's band, and those that arrive complete or negative.
  filter::Condition exclude_other_candidates(Int128 candidate) const;
  /// If is_common(): matches at least the values that arrive in this form.
  filter::Condition require_truncation() const;

  Int128 low = 0;
  Int128 high = 0;

 private:
  static std::optional<TruncatedNumber> parse_asterisk(const Field& field, std::string_view cell);
  static std::optional<TruncatedNumber> parse_unsigned_class1(const Field& field, std::string_view cell);
  static std::optional<TruncatedNumber> parse_rounded(const Field& field, std::string_view cell);

  static int sign(Int128 candidate) { return candidate < 0 ? -1 : 1; }
  static Int128 lost(Int128 candidate) { return candidate < 0 ? -candidate - 1 : candidate; }
  std::string text(Int128 units) const;

  const Field* field_ = nullptr;
  Int128 unit_ = 1;  ///< of the lost digits
  Int128 rest_ = 0;  ///< the digits that arrived
  int exponent_ = 0;
  bool common_ = false;
};

}  // namespace spile::scan
