#include "sql/engine.hpp"

#include <fmt/format.h>

#include <duckdb/common/arrow/arrow_appender.hpp>
#include <duckdb/common/arrow/arrow_converter.hpp>
#include <duckdb/function/table/arrow/arrow_duck_schema.hpp>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/parser/keyword_helper.hpp>
#include <duckdb/parser/statement/attach_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <filesystem>
#include <ranges>
#include <thread>

#include "common/text.hpp"
#include "spile/text.hpp"
#include "sql/duck/catalog.hpp"
#include "sql/duck/confinement.hpp"
#include "sql/duck/errors.hpp"
#include "sql/duck/file_system.hpp"
#include "sql/duck/functions.hpp"
#include "sql/duck/is_initial.hpp"
#include "sql/duck/join_checks.hpp"
#include "sql/duck/lineage.hpp"
#include "sql/duck/memory_meter.hpp"
#include "sql/duck/optimizer.hpp"
#include "sql/duck/repetition.hpp"
#include "sql/duck/syntax.hpp"
#include "sql/duck/vectors.hpp"
#include "sql/sap/result_columns.hpp"

namespace spile::sql {
namespace {

using Statement = dd::unique_ptr<dd::SQLStatement>;
using StatementType = dd::StatementType;

constexpr dd::idx_t batch_rows = 8 * STANDARD_VECTOR_SIZE;
constexpr std::int64_t memory_per_thread = 128'000'000;
/// The spilled bytes of a published query, as a multiple of its memory.
constexpr std::int64_t max_spill_factor = 10;

bool is_query(const Statement& statement) {
  return statement->type == StatementType::SELECT_STATEMENT ||
         statement->type == StatementType::EXPLAIN_STATEMENT;
}

class DuckEngine final : public Engine {
 public:
  explicit DuckEngine(Host host) : state_(std::move(host)) {
    dd::DBConfig config;
    config.options.maximum_memory = state_.host.settings.engine_memory_bytes;
    config.options.maximum_threads =
        std::clamp<std::int64_t>(state_.host.settings.engine_memory_bytes / memory_per_thread, 1,
                                 std::max(1U, std::thread::hardware_concurrency()));
    config.options.temporary_directory = state_.host.spill_directory;
    if (state_.host.views) {
      config.options.maximum_swap_space = max_spill_factor * config.options.maximum_memory;
      MemoryMeter::configure(config);
    }
    // It would read a table twice, and the second time may see other rows.
    config.options.disabled_optimizers.insert(dd::OptimizerType::WINDOW_SELF_JOIN);
    // It sends a join's keys through DISTINCT ON, EXCEPT and LIMIT, which changes the answer.
    config.options.disabled_optimizers.insert(dd::OptimizerType::JOIN_FILTER_PUSHDOWN);
    config.SetOptionByName("autoinstall_known_extensions", dd::Value::BOOLEAN(false));
    if (const auto& directory = state_.host.settings.base_directory; !directory.empty())
      config.file_system = make_file_system(directory);
    const dd::idx_t thread_count = config.options.maximum_threads;
    database_.emplace(nullptr, &config);
    if (state_.host.views)
      meter_ = std::make_unique<MemoryMeter>(*database_->instance,
                                             2 * state_.host.settings.engine_memory_bytes, thread_count - 1);
    register_catalog(database_->instance->config, state_);
    register_optimizer(database_->instance->config, state_, planned_);
    register_functions(*database_->instance, state_);
    register_is_initial(*database_->instance);
    register_join_check(*database_->instance, state_);
    connection_.emplace(*database_);
    for (const std::string& name : state_.host.systems)
      check(*connection_->Query("ATTACH '' AS " + dd::KeywordHelper::WriteQuoted(name, '"') + " (TYPE sap)"));
    if (state_.host.views) confine_engine(*connection_, state_);
  }

  /// Threads of DuckDB may be waiting for SAP, and it waits for them.
  ~DuckEngine() override {
    stop();
    // While an exception is in flight, DuckDB would free the connection without waiting for the query's
    // threads.
    try {
      connection_->context->Destroy();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): nobody is left to tell
    }
  }

  std::optional<Schema> start(const std::string& script, bool defers_query) override {
    auto statements = parse(script);
    for (std::size_t index = 0; index < statements.size();) {
      prepare(statements[index]->Copy());
      const bool has_rows = index + 1 == statements.size() && returns_rows();
      // Batches that DuckDB would not change bypass it.
      const bool is_plain = has_rows && planned_.is_plain_read && prepared_->named_param_map.empty();
      if (state_.host.is_snapshot && !is_plain && is_repeatable(*prepared_) && connection_->IsAutoCommit()) {
        index += run_snapshot(std::span(statements).subspan(index));
        if (result_) return schema();
        continue;
      }
      ++index;
      if (is_plain) {
        plain_.emplace(planned_.scan_bindings.front());
      } else if (has_rows && defers_query && prepared_->named_param_map.empty()) {
        is_query_pending_ = true;
      } else {
        execute(has_rows);
      }
      record_plan();
      if (has_rows) return schema();
      result_.reset();
    }
    return std::nullopt;
  }

  Schema start_published(const std::string& text, Schema parameter_schema, Batch parameters) override try {
    const MemoryMeter::Scope metered(meter_.get());
    auto query = parse_single_query(text);
    if (parameters) substitute_parameters(*query, import_row(*connection_, parameter_schema, parameters));
    if (!query->named_param_map.empty()) return describe_unbound(std::move(query));
    prepare(std::move(query));
    if (planned_.is_plain_read) plain_.emplace(planned_.scan_bindings.front());
    is_query_pending_ = !plain_;
    record_plan();
    return schema();
  } catch (const dd::Exception& error) {
    fail(dd::ErrorData(error));
  }

  Schema get_parameter_schema() override {
    dd::vector<std::string> names;
    for (std::size_t i = 0; i < parameter_types_.size(); ++i) names.push_back(fmt::format("${}", i + 1));
    return make_schema(parameter_types_, names);
  }

  Batch next() override {
    if (!parameter_types_.empty())
      throw UsageError({"the query has parameters without values", "prepare it, and bind a value to each"});
    if (plain_) return plain_->next();
    const MemoryMeter::Scope metered(meter_.get());
    if (std::exchange(is_query_pending_, false)) {
      execute(true);
      const std::scoped_lock lock(plans_mutex_);
      plans_.back() = planned_;
    }
    std::optional<dd::ArrowAppender> appender;
    while (result_ && (!appender || appender->RowCount() < batch_rows)) {
      dd::unique_ptr<dd::DataChunk> chunk;
      dd::ErrorData error;
      if (!result_->TryFetch(chunk, error)) fail(error);
      if (!chunk || chunk->size() == 0) {
        result_.reset();
        break;
      }
      if (!appender) {
        appender.emplace(
            result_->types, chunk->size() < STANDARD_VECTOR_SIZE / 2 ? chunk->size() : batch_rows,
            properties(),
            dd::ArrowTypeExtensionData::GetExtensionTypes(*connection_->context, result_->types));
      }
      appender->Append(*chunk, 0, chunk->size(), chunk->size());
    }
    if (state_.stop.stop_requested()) throw Cancelled();
    Batch batch;
    if (appender) *batch.get() = appender->Finalize();
    return batch;
  }

  void plan(const std::string& script) override {
    state_.only_plans = true;
    for (Statement& statement : parse(script)) {
      const StatementType kind = statement->type;
      if (is_query(statement) && !statement->named_param_map.empty()) {
        // Parameter values reach the planner only when the statement is executed.
        auto parameters = statement->named_param_map;
        statement = dd::make_uniq<dd::ExplainStatement>(std::move(statement));
        statement->named_param_map = std::move(parameters);
      }
      prepare(std::move(statement));
      // Later statements may need what this one makes in memory.
      const bool prepares = kind == StatementType::SET_STATEMENT || kind == StatementType::ATTACH_STATEMENT ||
                            kind == StatementType::LOAD_STATEMENT || kind == StatementType::CREATE_STATEMENT;
      if ((prepares && modifies_only_memory(*prepared_)) ||
          (kind == StatementType::SELECT_STATEMENT && !prepared_->named_param_map.empty()))
        execute(false);
      record_plan();
    }
  }

  std::string explain() override {
    const std::scoped_lock lock(plans_mutex_);
    std::vector<std::string> parts;
    for (const Planned& planned : plans_) {
      if (planned.scan_bindings.empty() && &planned != &plans_.back()) continue;
      for (const auto& [index, bind_data] : std::views::enumerate(planned.scan_bindings)) {
        parts.push_back(fmt::format("Scan {}: {}.{}\n{}", index + 1, bind_data->source.system(),
                                    bind_data->source.table().name, bind_data->explain()));
      }
      parts.push_back(planned.is_plain_read
                          ? "Here: nothing; the rows go to the target as they are read\n"
                          : "Here, in DuckDB, which checks every condition again:\n" + planned.tree);
    }
    return join(parts, "\n");
  }

  void finish() override {
    plain_.reset();
    result_.reset();
    prepared_.reset();
    // DuckDB keeps the scans of an unfinished query until the next one.
    if (state_.stop.stop_requested()) connection_->context->CancelTransaction();
  }

  std::vector<ScanFigures> scans() override {
    const std::scoped_lock lock(plans_mutex_);
    std::vector<ScanFigures> reports;
    for (const Planned& planned : plans_) {
      for (const auto& bind_data : planned.scan_bindings) reports.push_back(bind_data->report());
    }
    state_.snapshot.add_discarded_figures(reports);
    return reports;
  }

  std::vector<transform::ColumnOrigin> list_origins() override { return planned_.transform_origins; }

  std::vector<transform::FieldMask> list_read_fields() override {
    const std::scoped_lock lock(plans_mutex_);
    std::vector<transform::FieldMask> fields;
    for (const Planned& planned : plans_) {
      for (const auto& bind_data : planned.scan_bindings) {
        const Source& source = bind_data->source;
        for (const std::size_t index : bind_data->columns) {
          const decode::Column& column = source.columns()[index];
          const MaskRule* rule = scan::find_mask_rule(source.table(), *column.field, source.settings().masks);
          fields.push_back({source.table().name, column.field->name, describe_mask(column), rule != nullptr});
        }
      }
    }
    return fields;
  }

  std::vector<std::string> warnings() override {
    return {std::from_range, std::views::values(state_.warnings())};
  }

  void cancel() override { stop(); }

 private:
  Schema describe_unbound(dd::unique_ptr<dd::SelectStatement> query) {
    // The optimizer would probe SAP for a plan that never runs.
    connection_->context->config.enable_optimizer = false;
    const auto positions = query->named_param_map;
    parameter_types_.assign(positions.size(), dd::LogicalType::VARCHAR);
    dd::vector<dd::Value> nulls(positions.size());
    prepare(query->Copy());
    for (const auto& [name, type] : prepared_->GetExpectedParameterTypes()) {
      const bool is_known = type.IsComplete() || (type.id() == dd::LogicalTypeId::DECIMAL && type.AuxInfo());
      const dd::idx_t index = positions.at(name) - 1;
      if (!is_known || type == dd::LogicalType::SQLNULL || index >= nulls.size()) continue;
      parameter_types_[index] = type;
      nulls[index] = dd::Value(type);
    }
    if (prepared_->GetStatementProperties().bound_all_parameters) return schema();
    // Without all types, DuckDB does not tell those of the result.
    substitute_parameters(*query, nulls);
    try {
      prepare(std::move(query));
      return schema();
    } catch (const UsageError&) {
      // JDBC takes a statement without columns for an update.
      return make_schema({dd::LogicalType::VARCHAR}, {"unknown"});
    }
  }

  void stop() {
    state_.stop.request_stop();
    connection_->Interrupt();
  }
  [[noreturn]] void fail(const dd::ErrorData& error) { throw_query_error(state_, error); }

  template <class Result>
  void check(Result& result) {
    if (result.HasError()) fail(result.GetErrorObject());
  }

  dd::vector<Statement> parse(const std::string& script) {
    to_utf16(script);
    state_.script = script;
    dd::vector<Statement> statements;
    try {
      statements = connection_->ExtractStatements(replace_is_initial_keywords(script));
    } catch (const dd::Exception& error) {
      fail(dd::ErrorData(error));
    }
    if (statements.empty())
      throw UsageError({.problem = "the query is empty", .remedy = "give one, as in \"FROM sap.T001\""});
    if (std::any_of(statements.begin(), statements.end() - 1, is_query)) {
      throw UsageError({.problem = "a query stands before the last statement, so its rows would be lost",
                        .remedy = "keep them with CREATE TABLE name AS, or run each query on its own"});
    }
    std::size_t parameters = 0;
    for (const Statement& statement : statements) parameters += statement->named_param_map.size();
    const auto values = state_.host.settings.parameters;
    if (parameters != values.size()) {
      throw UsageError({.problem = fmt::format("the query has {}, and --param gives {}",
                                               format_count(parameters, "parameter"), values.size()),
                        .remedy = "give one --param for each ?"});
    }
    parameters_ = {values.begin(), values.end()};
    return statements;
  }

  /// File locks do not exclude a second writer in the same process, so the target is attached read-only.
  void protect_target(dd::AttachInfo& attached) const {
    std::error_code missing;
    const std::string path = dd::FileSystem::GetFileSystem(*connection_->context).ExpandPath(attached.path);
    if (std::filesystem::equivalent(state_.host.settings.base_directory / path, state_.host.target_file,
                                    missing))
      attached.options["read_only"] = dd::Value::BOOLEAN(true);
  }

  void prepare(Statement statement) {
    if (state_.stop.stop_requested()) throw Cancelled();
    planned_ = {};
    state_.missing.reset();
    if (statement->type == StatementType::ATTACH_STATEMENT)
      protect_target(*statement->Cast<dd::AttachStatement>().info);
    prepared_ = connection_->Prepare(std::move(statement));
    check(*prepared_);
  }

  void execute(bool streams) {
    dd::case_insensitive_map_t<dd::BoundParameterData> values;
    for (const auto& [name, position] : prepared_->named_param_map)
      values.emplace(name, dd::BoundParameterData(dd::Value(parameters_.at(position - 1))));
    parameters_.erase(parameters_.begin(), parameters_.begin() + std::ssize(values));
    result_ = prepared_->Execute(values, streams);
    check(*result_);
  }

  bool returns_rows() {
    return prepared_->GetStatementProperties().return_type == dd::StatementReturnType::QUERY_RESULT;
  }

  /// Runs the leading repeatable `statements`, of which the first is prepared, in a transaction that it
  /// commits once their scans are a snapshot. Returns their count. The rows of a final query are in
  /// `result_`.
  std::size_t run_snapshot(std::span<const Statement> statements) {
    const auto parameters = parameters_;
    const std::size_t plan_count = plans_.size();
    std::size_t count = 0;
    const auto run_statements = [&] {
      if (count > 0) {
        result_.reset();
        control_transaction("ROLLBACK");
        parameters_ = parameters;
        plans_.resize(plan_count);
        prepare(statements.front()->Copy());
      }
      control_transaction("BEGIN");
      for (count = 0; count < statements.size(); ++count) {
        if (count > 0) prepare(statements[count]->Copy());
        if (!is_repeatable(*prepared_)) break;
        const bool has_rows = count + 1 == statements.size() && returns_rows();
        execute(has_rows);
        record_plan();
        result_ = has_rows ? buffer_result(*connection_->context, *result_) : nullptr;
        if (result_) check(*result_);
      }
    };
    std::string note = state_.snapshot.repeat_until_stable(run_statements, state_.stop.get_token());
    control_transaction("COMMIT");
    if (!note.empty()) state_.warn("snapshot", std::move(note));
    return count;
  }

  void control_transaction(const std::string& command) {
    Planned planned = std::move(planned_);
    check(*connection_->Query(command));
    planned_ = std::move(planned);
  }

  void record_plan() { plans_.push_back(planned_); }

  dd::ClientProperties properties() {
    dd::ClientProperties properties = connection_->context->GetClientProperties();
    properties.time_zone = "UTC";
    return properties;
  }

  Schema make_schema(const dd::vector<dd::LogicalType>& types, const dd::vector<std::string>& names) {
    auto settings = properties();
    Schema schema;
    dd::ArrowConverter::ToArrowSchema(schema.get(), types, names, settings);
    return schema;
  }

  Schema schema() {
    auto names = result_ ? result_->names : prepared_->GetNames();
    dd::QueryResult::DeduplicateColumns(names);
    Schema schema = make_schema(result_ ? result_->types : prepared_->GetTypes(), names);
    annotations_ = annotate_result(schema, planned_.origins, planned_.table, state_.host.settings.key);
    return schema;
  }

  ScriptState state_;
  std::optional<dd::DuckDB> database_;
  std::unique_ptr<MemoryMeter> meter_;
  std::optional<dd::Connection> connection_;
  Planned planned_;
  std::mutex plans_mutex_;
  std::vector<Planned> plans_;
  bool is_query_pending_ = false;
  std::vector<std::string> parameters_;          ///< that no statement has taken yet
  dd::vector<dd::LogicalType> parameter_types_;  ///< of a published query that lacks their values
  Schema annotations_;
  dd::unique_ptr<dd::PreparedStatement> prepared_;
  dd::unique_ptr<dd::QueryResult> result_;
  std::optional<ScanState> plain_;
};

}  // namespace
}  // namespace spile::sql

spile::sql::Engine* spile_open_sql_engine(spile::sql::Host* host) {
  return new spile::sql::DuckEngine(std::move(*host));
}
