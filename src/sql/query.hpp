#pragma once

#include "common/stop.hpp"
#include "scan/batch_source.hpp"
#include "sql/engine.hpp"
#include "sql/spill_directory.hpp"
#include "sql/systems.hpp"
#include "targets/rows/schema_node.hpp"

namespace spile::sql {

/// One run of an SQL script, with its systems and its engine. Call start() or plan() once. After that, the
/// const members and cancel() are thread-safe.
class Query {
 public:
  Query(const CopyRequest& request, const std::stop_token& stop, std::shared_ptr<Catalog> main_system);

  /// As Engine::start(). Returns whether the script ends with a query.
  bool start(bool defers_query);
  /// Reads only what the planner probes.
  void plan() { engine_->plan(script_); }
  /// Returns an empty Batch after the last one.
  Batch next();
  void cancel() { cancelled_.request_stop(); }
  /// Ends the scans, also before the last batch, which completes their figures.
  void finish() {
    cancel();
    engine_->finish();
  }

  Schema get_schema() const;
  std::vector<transform::ColumnOrigin> list_origins() const { return engine_->list_origins(); }
  std::vector<transform::FieldMask> list_read_fields() const { return engine_->list_read_fields(); }
  std::string explain() const { return engine_->explain(); }
  QueryFigures get_figures() const { return {schema_.has_value(), engine_->scans()}; }
  /// The totals of all scans, with the rows of the result, and with likely mistakes among the notes.
  Figures sum_figures() const;
  const std::shared_ptr<Rejects>& get_rejects() const { return rejects_; }
  Identity get_first_identity() const { return systems_.get_first_identity(); }
  std::string find_partial_entity() const { return systems_.find_partial_entity(); }
  bool has_several_systems() const { return systems_.list_names().size() > 1; }

 private:
  std::string script_;
  std::stop_source cancelled_;
  CombinedStop stop_;
  Systems systems_;
  std::shared_ptr<Rejects> rejects_;
  SpillDirectory spill_directory_;
  std::unique_ptr<Engine> engine_;
  std::stop_callback<std::function<void()>> cancel_engine_;
  std::optional<SchemaNode> schema_;
  std::atomic<std::int64_t> row_count_ = 0;
};

/// The result of a query, before any transform. It has no checkpoints.
std::unique_ptr<scan::BatchSource> make_result_source(std::shared_ptr<Query> query);
/// The query of a source that make_result_source() has returned.
std::shared_ptr<Query> get_query(const scan::BatchSource& source);

/// The `result` of a query that has started, after the transforms of `settings`.
std::unique_ptr<scan::BatchSource> transform_query(std::unique_ptr<scan::BatchSource> result,
                                                   const Query& query, const ScanSettings& settings);

}  // namespace spile::sql
