#pragma once

#include "common/days.hpp"
#include "filter/condition.hpp"
#include "pipeline/state/store.hpp"

namespace spile::pipeline {

/// A date field, a pair of date and time fields, or a timestamp field.
class DateField {
 public:
  /// `text` is FIELD or DATE+TIME. Throws UsageError, which names `option`.
  DateField(const Table& table, std::string_view text, std::string_view option);

  const Field& field() const { return *date_; }
  /// Whether the field's type implies UTC.
  bool is_utc() const;

  filter::Condition make_since_condition(Timestamp timestamp) const;
  filter::Condition make_window_condition(const Window& window) const;
  /// Initial, blank or NULL.
  filter::Condition make_unset_condition() const;

 private:
  filter::Condition make_comparison(filter::Op op, Timestamp timestamp) const;

  const Table* table_;
  const Field* date_;
  const Field* time_ = nullptr;
};

}  // namespace spile::pipeline
