#include "publication/query.hpp"

#include "publication/table_views.hpp"
#include "sql/engine.hpp"
#include "sql/spill_directory.hpp"
#include "targets/rows/schema_node.hpp"

namespace spile::publication {
namespace {

class EngineQuery final : public PublishedQuery {
 public:
  EngineQuery(const config::ServerDefinition& server, std::shared_ptr<QueryViews> views,
              const std::stop_token& stop)
      : views_(std::move(views)),
        spill_directory_(server.get_query_settings().spill_parent_directory),
        engine_(sql::open_engine({.settings = server.get_query_settings(),
                                  .spill_directory = spill_directory_.path,
                                  .systems = server.list_systems(),
                                  .views = views_})),
        cancel_engine_(stop, [this] { engine_->cancel(); }) {}

  void start(const std::string& query, Schema parameter_schema, Batch parameters) {
    schema_ =
        import_schema(engine_->start_published(query, std::move(parameter_schema), std::move(parameters)));
  }

  Schema get_schema() override { return export_schema(schema_); }
  Schema get_parameter_schema() override { return engine_->get_parameter_schema(); }
  std::chrono::system_clock::time_point get_read_time() override { return views_->get_read_time(); }
  std::vector<std::string> list_notes() override {
    std::vector<std::string> notes;
    for (const auto& view : views_->list_found()) {
      if (view->table) notes.append_range(list_omission_notes(view->name, *view->table));
    }
    return notes;
  }
  Batch next() override { return engine_->next(); }
  std::vector<ScanFigures> finish() override {
    engine_->cancel();
    engine_->finish();
    return engine_->scans();
  }

 private:
  std::shared_ptr<QueryViews> views_;
  sql::SpillDirectory spill_directory_;
  std::unique_ptr<sql::Engine> engine_;
  std::stop_callback<std::function<void()>> cancel_engine_;
  SchemaNode schema_;
};

}  // namespace

std::unique_ptr<PublishedQuery> prepare_query(const config::ServerDefinition& server,
                                              std::shared_ptr<QueryViews> views, const std::string& query,
                                              Schema parameter_schema, Batch parameters,
                                              const std::stop_token& stop) {
  if (server.list_systems().empty())
    throw UsageError({"this server publishes no table", "start it with --publish"});
  auto planned = std::make_unique<EngineQuery>(server, std::move(views), stop);
  planned->start(query, std::move(parameter_schema), std::move(parameters));
  return planned;
}

}  // namespace spile::publication
