#pragma once

#include "pipeline/provenance/origins.hpp"
#include "pipeline/provenance/provenance_store.hpp"
#include "pipeline/state/sync_state.hpp"
#include "spile/table.hpp"
#include "transform/origin.hpp"

namespace spile::pipeline {

/// Another run has changed rows that this run has compared. Nothing is committed, so it can be retried.
class ConcurrentLoadError : public TargetError {
 public:
  explicit ConcurrentLoadError(const Target& target)
      : TargetError(
            {.problem = "another run has loaded " + target.name() + " while this run compared its rows",
             .remedy = "run it again"}) {}
};

/// The rows that a run is about to load.
struct IncomingRows {
  Identity identity;  ///< empty for a query that reads no SAP table
  RecordLayout layout;
  const Table* table = nullptr;  ///< of SAP or of a function's result; null for a query
  bool is_function = false;
  bool may_mix_clients = false;  ///< a query over several connections
  std::string partial_entity;    ///< that a query reads, by AccessDecisions::find_partial_entity()
  std::vector<transform::FieldMask> query_fields;  ///< that a query reads
};

/// Keeps a run from mixing amount scales in a copy, from overwriting the rows of another system or client,
/// from storing a column in two forms or formats, and from leaving old values in columns that it no longer
/// reads. Call the members in their order.
class CopyGuard {
 public:
  /// Reads what the target has recorded, and changes nothing.
  CopyGuard(std::shared_ptr<Target> target, const CopyRequest& request);

  bool has_record() const { return record_.has_value(); }
  /// The record, or else what could be inferred.
  const Provenance& get_provenance() const { return copy_; }
  /// Empty unless the target exists without a record.
  const SyncStateKeys& get_state_keys() const { return state_keys_; }
  /// For a copy without a record, whose watermark or checkpoint was written with these scales.
  void assume_scales(const AmountScales& scales);

  /// Sets the `values` under which the read has the copy's scales, unless the user has chosen one.
  /// `table` is null for a query. Returns a note for the summary, or nothing.
  std::optional<std::string> apply_scales(ValueSettings& values, const Table* table) const;

  /// Throws UsageError if the scales of `rows` differ from the copy's, or if those are unknown.
  void check_scales(const IncomingRows& rows);
  /// Throws DataError if the rows that the load retains hold a column in the display form and `rows` in the
  /// stored form, or the reverse.
  void check_display_forms(const IncomingRows& rows);
  /// Throws UsageError if a field that a query reads, or has read, would lose its mask without a rule, or
  /// if computed columns would mix two masks.
  void check_query_masks(const IncomingRows& rows);
  /// Throws DataError if the load could overwrite rows of another origin. Do not call it only to read.
  void check_origin(const IncomingRows& rows);

  /// Whether every row of the copy was loaded with this run's condition, which has a subquery.
  bool owns_all_rows();
  /// The same, from the record as it is now: a concurrent run may have loaded rows since the constructor.
  bool is_recorded_owner() const;

  /// Whether the copy has `column` of `layout`, and in a database a value in it.
  bool holds_values(const RecordLayout& layout, const Column& column) const;
  /// Whether a NULL in the copy may stand for a value that could not be read or stored.
  bool may_hold_bad_values() const { return copy_.may_hold_bad_values || keeps_bad_rows_; }

  /// Whether a load would change the record, even without rows.
  bool is_record_outdated() const;
  /// Whether the load replaces rows, clears columns or converts values in another way than the last one, so
  /// that a later load with other settings must be a full load.
  bool invalidates_watermarks() const { return invalidates_watermarks_; }
  /// Makes the next load record that it adds versions at `time`.
  void set_history_time(std::int64_t time) { history_time_ = time; }
  /// Throws ConcurrentLoadError if another run has added versions since the constructor.
  void require_same_history() const;
  /// Makes a load check the unread columns and update the record. Call mark_committed() after it.
  void attach(RecordLayout& layout, LoadHooks& hooks);
  void mark_committed();

 private:
  bool has_watermark() const { return !state_keys_.scopes.empty(); }
  bool has_retained_rows();
  bool may_hold_values(const std::string& column_name) const;
  void require_same_scales(const AmountScales& copy_scales, bool retains_rows) const;
  std::string describe_reload() const;
  void check_history();
  void check_value_formats(const IncomingRows& rows);
  void check_binary_encoding(const IncomingRows& rows);
  Provenance make_record(const std::optional<Provenance>& stored) const;

  std::shared_ptr<Target> target_;
  CopyRequest request_;  ///< as the user made it
  std::unique_ptr<ProvenanceStore> store_;
  bool exists_ = false;
  std::optional<bool> has_retained_rows_;
  SyncStateKeys state_keys_;

  std::optional<Provenance> stored_;  ///< as the store returned it
  std::optional<Provenance> record_;  ///< that, if the target exists
  Provenance copy_;                   ///< the record, or else what could be inferred

  AmountScales scales_;
  bool is_stored_mode_ = false;
  std::set<std::string> query_columns_;
  std::vector<std::string> text_columns_;
  OriginChange change_;
  LoadSource source_;
  std::string unread_fields_hash_;
  std::string condition_hash_;
  std::string value_options_hash_;
  bool keeps_bad_rows_ = false;
  std::string binary_encoding_;
  std::map<std::string, std::string> value_formats_;
  std::map<std::string, std::string> forms_;  ///< this and the next by field, with empty values too
  std::map<std::string, std::string> names_;
  std::map<std::string, std::string> query_masks_;
  std::int64_t history_time_ = 0;
  bool invalidates_watermarks_ = false;
};

}  // namespace spile::pipeline
