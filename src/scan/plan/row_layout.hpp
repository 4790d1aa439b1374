#pragma once

#include <map>

#include "filter/condition.hpp"

namespace spile::scan {

/// The fields that one call returns, in dictionary order.
struct ColumnGroup {
  std::vector<const Field*> fields;
  std::vector<std::size_t> widths;       ///< of their slots
  std::vector<std::size_t> key_columns;  ///< the column index of each key part
  bool as_lines = false;                 ///< ET_DATA
  bool delimited = false;  ///< slots are separated by a delimiter, which validates their offsets

  bool has_only_key() const { return fields.size() == key_columns.size(); }
};

/// The location of a field's cells in the responses.
struct Source {
  const Field* field = nullptr;
  std::size_t group = 0;
  std::size_t column = 0;
  bool may_truncate = false;  ///< its slot is too short for some values, which must then be recovered
  bool key = false;
  bool is_initial = false;  ///< it is in no group: RowLayout::initial_condition gives its value
};

/// The calls that return a whole row.
struct RowLayout {
  std::vector<ColumnGroup> groups;
  ColumnGroup key_group;
  std::map<std::string, Source, std::less<>> sources;  ///< by field name
  /// In a sparse layout: that the fields in no group are initial. It is sent with the last group, so that
  /// call proves their values. Rows that it does not return need the plan's layout.
  filter::Condition initial_condition;
  std::size_t initial_condition_lines = 0;

  bool uses_lines() const { return key_group.as_lines; }
  bool is_sparse() const { return !initial_condition.is_always_true(); }
  /// Whether a group must be read again after the last, to prove that the joined row existed.
  bool needs_recheck(std::size_t group) const {
    return group + 1 < groups.size() && !(is_sparse() && groups[group].has_only_key());
  }
  const Source& source(const Field& field) const { return sources.find(field.name)->second; }
};

}  // namespace spile::scan
