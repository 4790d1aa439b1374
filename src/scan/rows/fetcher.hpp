#pragma once

#include <array>

#include "decode/page.hpp"
#include "scan/layout/link_meter.hpp"
#include "scan/plan/plan.hpp"
#include "scan/ranges/key_range.hpp"
#include "scan/rows/prefix_history.hpp"

namespace spile::scan {

/// The state that the workers of one read share.
struct ScanContext {
  enum class UserLocale { Unknown, English, Continental };

  ScanContext(Catalog& system, const Plan& reading)
      : catalog(system), plan(reading), max_values(reading.key.dialect.max_values) {}

  /// The plan's value format, with the detected locale of the SAP user.
  decode::ValueFormat notation(const Field& field, bool as_lines) const;
  std::atomic<UserLocale>& get_locale(const Field& field) const {
    return locales[field.kind == FieldKind::Utclong ? 1 : 0];
  }

  Catalog& catalog;
  const Plan& plan;
  std::stop_source stop;
  std::size_t max_reply_bytes = 0;

  mutable std::array<std::atomic<UserLocale>, 2> locales{};  ///< for numbers and for dates
  std::atomic<std::size_t> delimiter;   ///< the index of the first delimiter that no value has contained
  std::atomic<std::size_t> max_values;  ///< reduced when the database rejects a statement

  LinkMeter link_meter;
  PrefixHistory prefix_history;

  CallStats call_stats;
  std::atomic<std::int64_t> rows_received;
  std::atomic<std::int64_t> scanned_rows;  ///< received by the first call of a page
  std::atomic<std::int64_t> recovered_values;
};

/// One response, as cells and keys. Its buffers are reused for the next.
struct PageResponse {
  rfc::Reply reply;
  decode::Page page;
  Keys keys;

  std::size_t bytes() const;
};

/// The rows that a call requests.
struct CallParams {
  filter::Condition condition;
  std::size_t row_limit = 0;  ///< 0 for all
  bool sorted = false;
};

/// Thrown for a key that did not fit its slot. Splitting the range at `cuts` narrows its candidates.
struct TruncatedKey {
  std::size_t part = 0;
  std::vector<std::u16string> cuts;
};

/// Calls the reader for a column group. The rows must lie in `range`, whose bounds complete truncated keys.
void fetch(ScanContext& context, const ColumnGroup& group, const CallParams& pass, const KeyRange& range,
           PageResponse& into);

}  // namespace spile::scan
