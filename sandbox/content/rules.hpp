#pragma once

#include <functional>
#include <string>

#include "sandbox/data/random.hpp"
#include "spile/table.hpp"

namespace spile::sandbox {

/// The row that is being made. What depends on the document alone agrees between header and items.
struct RowContext {
  std::int64_t row = 0;
  std::int64_t document = 0;
  std::int64_t documents = 0;
  int item = 0;
  std::uint64_t seed = 0;
  Random random{0};
};

inline std::int64_t count_documents(std::int64_t items) {
  static constexpr int in_last_group[] = {0, 1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 5, 5, 5};
  return items / 20 * 5 + in_last_group[items % 20];
}

/// Appends a canonical value of under 254 bytes.
using Rule = std::function<void(RowContext&, std::string&)>;

/// The rules, where _ stands for a space:
///
///     A,B,C             one of these                 doc:A,B,C      likewise, by document
///     turn:A,B          by the item's index          item:10        10, 20, 30 within a document
///     serial:100        the document's number        ranges:1:500   in number ranges that start there
///     ref:100:50        one of 50 numbers from 100   party:100:50   likewise, by document
///     date:3            rising over 2024 and 2025, and up to 3 days later; year and month go with it
///     changed           mostly initial, else later   time, stamp    by document; a packed time stamp
///     number:5          of up to 5 digits            pair:5         the same for two adjacent rows
///     text, foreign     words; words outside ASCII   name, guid     a firm; 32 random hex digits
///     rare:RULE         initial in 19 rows of 20     A+B            both, with numbers of 10 digits
///     sparse:RULE       initial, except in 1 row of 100, where each such field has a value 1 time in 10
Rule make_rule(const Field& field, std::string_view rule);

void append_padded(std::int64_t number, int length, std::string& out);
/// `units` of the last decimal.
void append_decimal(std::int64_t units, int decimals, std::string& out);
/// YYYYMMDD, from 2024-01-01.
std::string format_date(std::int64_t day);
void append_time(std::int64_t second, std::string& out);

}  // namespace spile::sandbox
