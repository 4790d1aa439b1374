#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace spile {

/// How many rows one run may remove from a target: `max-deletes`, or else the default for the operation.
class DeleteLimit {
 public:
  /// Throws UsageError for an invalid `max-deletes`.
  explicit DeleteLimit(const std::optional<std::string>& max_deletes);

  bool is_explicit() const { return !text_.empty(); }
  bool is_unlimited() const;

  /// Throws DataError if replacing `old_count` rows with `new_count` rows loses too many.
  /// `description` names the old rows, as in "VBAK in sqlite:a.db".
  void check_replace(const std::string& description, std::int64_t old_count, std::int64_t new_count) const;

  /// Whether `lost_count` of `total_count` rows exceed the limit, by default over half and at least 100.
  bool is_exceeded(std::int64_t lost_count, std::int64_t total_count) const;
  /// The limit of is_exceeded(), for messages.
  std::string describe() const;

 private:
  std::string text_;
  std::optional<std::int64_t> max_rows_;
  std::int64_t parts_per_million_ = 0;
};

}  // namespace spile
