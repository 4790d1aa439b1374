#pragma once

#include "catalog/catalog.hpp"
#include "pipeline/compare/keys.hpp"
#include "pipeline/state/scope.hpp"
#include "pipeline/target_setup.hpp"
#include "scan/batch_source.hpp"
#include "scan/request.hpp"

namespace spile::pipeline {

/// The soft-delete column: when the row was found to be deleted in SAP, or null.
inline constexpr const char* soft_delete_column = "SPILE_DELETED_AT";

/// A source together with its target, for one run. Use it from one thread at a time.
class CopyContext {
 public:
  /// For a table or function. Lets the target decide the fields, and checks the conditions. Reads no rows of
  /// the table. Throws UsageError if amounts would change their scale.
  CopyContext(TargetSetup setup, std::shared_ptr<Catalog> catalog);
  /// For a source that can be read once, such as a query. `rows` describes it.
  CopyContext(TargetSetup setup, std::unique_ptr<scan::BatchSource> source, IncomingRows rows,
              std::shared_ptr<Rejects> rejects);

  /// Call it before the first load. Throws DataError if that could overwrite another system's rows.
  void check_origin() { get_guard().check_origin(incoming_); }
  CopyGuard& get_guard() const { return *setup_.guard; }

  const CopyRequest& request() const { return setup_.request; }
  /// Before it was fitted to the target.
  const CopyRequest& get_user_request() const { return user_request_; }
  const RunContext& run() const { return setup_.run; }
  const std::stop_token& get_stop_token() const { return run().stop; }
  /// Null for a query.
  const std::shared_ptr<Catalog>& catalog() const { return catalog_; }
  /// The fields of a table or of a function's result; none for a query.
  const Table& table() const { return *table_; }
  Target& target() const { return *setup_.target; }
  const std::shared_ptr<Target>& shared_target() const { return setup_.target; }
  const IncomingRows& get_incoming_rows() const { return incoming_; }
  /// Null unless conditions come from a file or a query.
  const ConditionList* get_condition_list() const { return setup_.each ? &*setup_.each : nullptr; }
  bool has_no_conditions() const { return setup_.each && setup_.each->conditions.empty(); }
  /// Whether a resumed read can return a row again, for another of its conditions.
  bool may_repeat_rows_on_resume() const;
  /// Selects the rows of a stateful request: its `where`, and any condition of the list.
  const filter::Condition& where() const { return where_; }
  /// where() without its subqueries.
  const filter::Condition& get_static_where() const { return static_where_ ? *static_where_ : where_; }
  /// Whether where() has a subquery, and rows that it does not select may belong to other loads.
  bool may_hold_foreign_rows() const { return static_where_ && !owns_all_rows_; }
  /// Selects the rows of the copy that must be deleted unless SAP has them and they meet where().
  const filter::Condition& get_owned_condition() const {
    return owns_all_rows_ ? get_static_where() : where_;
  }
  /// The columns that are read, and then those that pass through from the condition list.
  const RecordLayout& layout() const { return incoming_.layout; }
  /// Throws UsageError unless layout() contains the whole key. `purpose` is used in that message.
  void require_key(std::string_view purpose);
  /// Whether layout() has the field unmasked.
  bool holds_field(const Field& field) const;
  /// The name that each of `fields` has in the copy.
  std::vector<std::string> get_column_names(std::vector<std::string> fields) const;
  /// Throws UsageError unless the condition can be tested on the rows of the copy.
  void require_copied(const filter::Condition& condition) const;
  /// Whether the key is the user's or a query's, and not one that SAP enforces.
  bool may_repeat_keys() const { return catalog_ == nullptr || !request().scan.selection.key.empty(); }
  /// Empty if the rows may come from several clients.
  std::string get_only_client() const { return incoming_.may_mix_clients ? "" : incoming_.identity.client; }
  bool has_keys() const { return keys_.has_value(); }
  const KeyEncoder& keys() const { return *keys_; }

  bool is_snapshot() const { return request().scan.load.max_snapshot_passes > 0; }
  /// If so, SPILE_VALID_TO is the soft-delete column.
  bool keeps_history() const {
    return request().target.keeps_history || get_guard().get_provenance().history_time != 0;
  }
  /// Whether the load gives the copy columns that it lacks.
  bool adds_columns() const { return adds_columns_; }
  /// The columns that a load writes.
  RecordLayout get_target_layout() const;

  /// Call it for a load that keeps rows of the copy.
  void detect_soft_delete();
  /// Whether the copy has the soft-delete column or will get it.
  bool uses_soft_delete() const { return uses_soft_delete_; }
  bool has_soft_delete_column() const { return has_soft_delete_column_; }
  /// Returns `layout` with the soft-delete column appended.
  RecordLayout append_end_column(RecordLayout layout) const;
  bool target_exists();
  void mark_loaded() { exists_ = true, has_soft_delete_column_ = uses_soft_delete_; }

  /// As list_equivalent_scopes() returns them.
  const std::vector<Scope>& get_scopes() const { return scopes_; }

  /// Reads a table within `condition`, a function for the days of `window`, or a query.
  std::unique_ptr<scan::BatchSource> open_source(const filter::Condition& condition,
                                                 const std::optional<Window>& window, Day today);
  std::string explain_source() const { return planned_source_ ? planned_source_->explain() : ""; }
  /// Scans the rows that meet where() and `condition`, with `fields` or else all fields of layout(). Bad
  /// rows go to `rejects`, by default those of the run.
  std::unique_ptr<scan::BatchSource> open_scan(filter::Condition condition,
                                               const std::vector<std::string>& fields = {},
                                               const std::shared_ptr<Rejects>& rejects = nullptr,
                                               std::optional<int> limit = {}) const;
  /// The same for at least `columns` of layout(), without where(), and never a snapshot.
  std::unique_ptr<scan::BatchSource> open_unrestricted_scan(filter::Condition condition,
                                                            const RecordLayout& columns,
                                                            const std::shared_ptr<Rejects>& rejects,
                                                            bool appends_clear_key) const;

  Rejects& rejects() const { return *rejects_; }
  const std::shared_ptr<Rejects>& shared_rejects() const { return rejects_; }
  void add_note(std::string message);
  /// Adds to the figures of the run.
  void accumulate_stats(const scan::BatchSource& batch_source);
  void accumulate_stats(const TargetFigures& report);
  /// Reports `rows` more loaded rows to the run's listener.
  void add_progress(std::int64_t rows);
  /// Writes the field list, if there is one, and returns the report of the run.
  RunReport finish();

 private:
  /// Sets the conditions and the layout for the present request.
  void plan_read();
  void plan_subqueries();
  /// Sets `hides_conditions_`. Throws UsageError if such a condition would pass through to the rows.
  void check_masked_conditions();
  void check_text_columns();
  void find_scale_in_state();
  Scope make_scope() const;
  scan::Request make_scan_request(filter::Condition condition, const std::vector<std::string>& fields,
                                  const std::shared_ptr<Rejects>& rejects, std::optional<int> limit) const;

  TargetSetup setup_;
  CopyRequest user_request_ = setup_.request;
  std::shared_ptr<Catalog> catalog_;
  Table function_;
  const Table* table_ = &function_;
  filter::Condition common_where_;
  std::optional<std::vector<filter::Condition>> each_;
  filter::Condition where_;
  std::optional<filter::Condition> static_where_;  ///< if `where_` has a subquery
  bool owns_all_rows_ = false;
  bool adds_columns_ = false;
  bool hides_conditions_ = false;  ///< they, or the parameters, may hold a value that is masked
  std::shared_ptr<Rejects> rejects_;
  std::unique_ptr<scan::BatchSource> planned_source_;  ///< of all rows, until it is read
  RecordLayout read_layout_;
  IncomingRows incoming_;
  std::int64_t loaded_row_count_ = 0;
  std::optional<KeyEncoder> keys_;
  std::vector<Scope> scopes_;
  std::optional<bool> exists_;
  bool uses_soft_delete_ = false;
  bool has_soft_delete_column_ = false;
};

}  // namespace spile::pipeline
