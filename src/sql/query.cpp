#include "sql/query.hpp"

#include <filesystem>

#include "common/figures.hpp"
#include "config/files.hpp"
#include "spile/text.hpp"
#include "targets/address.hpp"
#include "targets/db/database.hpp"
#include "transform/stage.hpp"

namespace spile::sql {
namespace {

DatabaseRows query_database(DatabaseSettings settings, const std::filesystem::path& base_directory,
                            const std::string& relative_address, const std::string& sql) {
  const std::string address = resolve_address(relative_address, base_directory);
  if (!is_database(address)) {
    throw UsageError(
        {.problem = "the first argument of database_query() names no database",
         .remedy = "give what --to takes, such as 'postgresql://HOST/DATABASE' or 'sqlite:FILE'"});
  }
  if (const std::string file = get_database_path(address); !file.empty() && !std::filesystem::exists(file))
    throw UsageError({.problem = "there is no file " + file});
  struct Open {
    std::unique_ptr<Database> database;
    std::unique_ptr<RowSource> rows;
  };
  const auto open = std::make_shared<Open>();
  settings.address = address;
  open->database = open_database(settings);
  open->rows = open->database->query(sql);
  return {.schema = [open] { return to_schema(open->rows->layout()); },
          .next =
              [open] {
                const auto rows = open->rows->next();
                return rows ? to_batch(open->rows->layout(), *rows) : Batch();
              }};
}

class QuerySource final : public scan::BatchSource {
 public:
  explicit QuerySource(std::shared_ptr<Query> query) : query_(std::move(query)) {}

  Schema schema() const override { return query_->get_schema(); }
  std::string explain() const override { return query_->explain(); }
  Batch next() override { return query_->next(); }
  void cancel() override { query_->cancel(); }
  Figures figures() const override { return query_->sum_figures(); }
  Rejects& rejects() const override { return *query_->get_rejects(); }
  const std::shared_ptr<Query>& get_query() const { return query_; }

 private:
  std::shared_ptr<Query> query_;
};

}  // namespace

Query::Query(const CopyRequest& request, const std::stop_token& stop, std::shared_ptr<Catalog> main_system)
    : script_(request.source.text),
      stop_(stop, cancelled_.get_token()),
      systems_(request.query, script_, std::move(main_system), stop_.get_token()),
      rejects_(std::make_shared<Rejects>(
          request.scan.values.max_errors,
          request.run_mode == RunMode::Execute ? request.scan.values.rejects_path : "")),
      spill_directory_(request.query.spill_parent_directory),
      engine_(open_engine({.settings = request.query,
                           .amounts = request.scan.values.amounts,
                           .is_snapshot = request.scan.load.max_snapshot_passes > 0,
                           .spill_directory = spill_directory_.path,
                           .target_file = get_database_path(request.target.address),
                           .systems = systems_.list_names(),
                           .has_main_system = systems_.has_main(),
                           .connect = [this](const std::string& name) { return systems_.connect(name); },
                           .query_database = std::bind_front(
                               query_database, make_database_settings(request.target, stop_.get_token()),
                               request.query.base_directory),
                           .rejects = rejects_})),
      cancel_engine_(stop_.get_token(), [this] { engine_->cancel(); }) {}

bool Query::start(bool defers_query) {
  // The copy outlives the engine, whose schema borrows from it.
  if (const auto schema = engine_->start(script_, defers_query)) {
    schema_ = import_schema(*schema);
  } else {
    engine_->finish();
  }
  return schema_.has_value();
}

Batch Query::next() {
  Batch batch = engine_->next();
  if (batch) {
    row_count_ += batch->length;
  } else {
    engine_->finish();
  }
  return batch;
}

Schema Query::get_schema() const { return export_schema(schema_.value()); }

Figures Query::sum_figures() const {
  Figures total;
  std::vector<std::string> tables;
  for (const ScanFigures& scan : engine_->scans()) {
    add_figures(total, scan.figures);
    if (!std::ranges::contains(tables, scan.figures.table)) tables.push_back(scan.figures.table);
  }
  total.table = join(tables, ", ");
  total.rows = row_count_;
  total.notes.append_range(engine_->warnings());
  return total;
}

std::unique_ptr<scan::BatchSource> make_result_source(std::shared_ptr<Query> query) {
  return std::make_unique<QuerySource>(std::move(query));
}

std::unique_ptr<scan::BatchSource> transform_query(std::unique_ptr<scan::BatchSource> result,
                                                   const Query& query, const ScanSettings& settings) {
  return transform::transform_result(std::move(result), query.list_origins(), query.get_first_identity(),
                                     settings);
}

std::shared_ptr<Query> get_query(const scan::BatchSource& source) {
  return dynamic_cast<const QuerySource&>(source).get_query();
}

}  // namespace spile::sql
