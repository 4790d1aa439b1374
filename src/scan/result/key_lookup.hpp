#pragma once

#include <unordered_map>

#include "scan/plan/plan.hpp"

namespace spile::scan {

/// Separates the stored values in a composite key. UTF-8 never contains this byte.
inline constexpr char key_separator = '\xFF';

/// Reads a few fields of a table by primary key, through a bounded cache. Thread-safe.
class KeyLookup {
 public:
  /// Throws what make_plan() throws.
  KeyLookup(std::shared_ptr<Catalog> catalog, const Table& table, std::vector<const Field*> value_fields,
            ScanSettings settings);

  /// For each key, the values of `fields` joined by key_separator; nullopt if the key is nullopt or has no
  /// row. `fields` must be among `value_fields`.
  using Values = std::vector<std::optional<std::string>>;
  Values find_values(const Values& keys, std::span<const Field* const> fields, const std::stop_token& stop);

 private:
  /// The values of `value_fields_` by key; empty if the key has no row.
  using RowMap = std::unordered_map<std::string, std::vector<std::string>>;

  void read_rows(RowMap& rows, const std::stop_token& stop) const;
  void read_range(Catalog& catalog, const filter::Condition& condition, std::size_t key_count,
                  RowMap& rows) const;
  void store_row(std::span<const std::string_view> cells, RowMap& rows) const;

  std::shared_ptr<Catalog> catalog_;
  ScanSettings settings_;
  std::vector<const Field*> key_fields_;
  std::vector<const Field*> value_fields_;
  std::vector<const Field*> selected_fields_;  ///< the key fields, then the other value fields
  Plan plan_;

  std::mutex mutex_;
  RowMap cache_;
};

}  // namespace spile::scan
