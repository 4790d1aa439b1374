#pragma once

#include <map>

#include "targets/target.hpp"

namespace spile::pipeline {

/// The scopes that start with this hold the provenance of a table, which outlasts changes to its rows.
inline constexpr std::string_view provenance_scope = "provenance-";
/// The scope of the entry by which a change to the table's rows is detected.
inline constexpr const char* content_scope = "content";

/// The rows of SPILE_STATE for one target table: a text for each scope. The target outlives it.
class StateTable {
 public:
  static constexpr std::size_t max_text_length = 2000;

  /// `key` identifies the target table in SPILE_STATE.
  StateTable(Target& target, std::string key) : target_(target), key_(std::move(key)) {}

  TableName get_name() const;
  /// Empty if SPILE_STATE does not exist.
  std::map<std::string, std::string> read_entries();
  /// Creates SPILE_STATE if it is missing. Call it outside a transaction.
  void create();

  void write_entry(const std::string& scope, const std::string& text);
  void delete_entries(const std::function<bool(const std::string& scope)>& is_selected);
  /// All entries that a change to the table's rows makes invalid.
  void delete_watermarks();

 private:
  Database& get_database() const { return *target_.database(); }
  bool exists();
  std::string quote_column(int index) const;
  std::string format_own_rows() const;

  Target& target_;
  std::string key_;
  bool exists_ = false;
};

}  // namespace spile::pipeline
