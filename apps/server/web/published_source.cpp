// Access to the tables that a server publishes. Each read is a query of its user, with that user's rights and
// limits.

#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include "server/arrow_errors.hpp"
#include "server/query_run.hpp"
#include "server/web/draft.hpp"
#include "server/web/published_source.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

/// Each costs SAP a few calls.
constexpr std::size_t max_searched_tables = 500;

std::string quote_name(std::string_view name) { return '"' + replace_all(name, "\"", "\"\"") + '"'; }

class PublishedRows final : public ResultRows {
 public:
  PublishedRows(QueryServices& services, const QueryRequest& request, std::stop_token stop)
      : services_(services),
        user_(request.user),
        stop_(std::move(stop)),
        run_(std::make_shared<QueryRun>(services, request, has_departed_)) {}

  Schema get_schema() override {
    Schema schema;
    require_ok(arrow::ExportSchema(*run_->get_schema(), schema.get()));
    return schema;
  }

  Batch next() override {
    if (!reader_) reader_.emplace(run_, has_departed_);
    Batch batch;
    if (const auto rows = reader_->next()) require_ok(arrow::ExportRecordBatch(*rows, batch.get()));
    return batch;
  }

  Outcome finish() override {
    reader_.reset();
    Outcome outcome{.notes = run_->get_notes()};
    for (const ScanFigures& scan : run_->get_scans()) {
      const auto tables = services_.publication.list_tables(user_, scan.system, stop_);
      const auto table = std::ranges::find(tables, scan.figures.table, &PublishedTable::name);
      // What a view reads, and how many rows that has, is not its user's to know.
      const bool is_visible = table != tables.end() && !table->is_view;
      outcome.profile.scans.push_back({scan.system,
                                       {.table = is_visible ? table->name : "",
                                        .rows = is_visible ? scan.figures.rows : 0,
                                        .calls = scan.figures.calls,
                                        .sap_seconds = scan.figures.sap_seconds},
                                       scan.seconds});
    }
    return outcome;
  }

 private:
  QueryServices& services_;
  std::string user_;
  std::stop_token stop_;
  DepartureCheck has_departed_ = [stop = stop_] { return stop.stop_requested(); };
  std::shared_ptr<QueryRun> run_;
  std::optional<QueryRun::Reader> reader_;
};

class PublishedSource final : public Source {
 public:
  PublishedSource(QueryServices& services, const ApiRequest& request, std::stop_token stop)
      : request_(request), services_(services), stop_(std::move(stop)) {}

  SystemRegistry::TableList list_tables(const std::string& field) override {
    auto entries = std::make_shared<std::vector<TableEntry>>();
    run_in_slot([&](const std::stop_token& stop) {
      const auto tables = publication_.list_tables(user_, system_, stop);
      if (!field.empty() && tables.size() > max_searched_tables)
        throw UsageError(
            {fmt::format("a search by field covers up to {} published tables", max_searched_tables),
             "search by name"});
      for (const PublishedTable& table : tables) {
        if (field.empty() || has_field(table, field, stop))
          entries->push_back({table.name, table.is_view ? "VIEW" : "TRANSP", table.description});
      }
    });
    return entries;
  }

  Table describe_table(const std::string& name) override {
    Table result;
    run_in_slot([&](const std::stop_token& stop) {
      const auto tables = publication_.list_tables(user_, system_, stop);
      const auto table =
          std::ranges::find(tables, upper(name), [](const auto& each) { return upper(each.name); });
      const auto columns = table == tables.end() ? std::nullopt : publication_.describe(user_, *table, stop);
      if (!columns)
        throw HttpError(HttpError::Status::NotFound, {.problem = "there is no readable table " + name});
      result = {.name = table->name,
                .description = table->description,
                .kind = table->is_view ? "VIEW" : "TRANSP",
                .fields = describe_columns(columns->schema),
                .notes = columns->notes};
      for (const PublishedReference& reference : publication_.list_references(user_, *table, stop)) {
        ForeignKey& key =
            result.foreign_keys.emplace_back(reference.columns.back().first, reference.referenced_table);
        for (const auto& [column, referenced] : reference.columns) key.parts.push_back({referenced, column});
      }
    });
    return result;
  }

  std::unique_ptr<ResultRows> open_rows(std::optional<std::int64_t> limit, bool) override {
    return open_query(request_.parameters.contains("query") ? request_.require_text("query")
                                                            : format_select(limit));
  }

  std::int64_t count_rows(std::optional<std::int64_t> limit) override {
    const auto rows = open_query("SELECT count(*) FROM (" + format_select(limit) + ")");
    const Preview preview = read_preview(rows->get_schema(), [&] { return rows->next(); }, 1, SIZE_MAX);
    return std::stoll(preview.rows.at(0).at(0).value());
  }

  Json describe_plan() override { return {{"sql", format_select(std::nullopt) + "\n"}}; }

 private:
  void run_in_slot(const std::function<void(const std::stop_token&)>& action) {
    RequestControl control(services_);
    control.run(user_, [&] { return stop_.stop_requested(); }, [&] { action(control.get_token()); });
  }

  bool has_field(const PublishedTable& table, const std::string& field, const std::stop_token& stop) {
    const auto columns = publication_.describe(user_, table, stop);
    return columns && std::ranges::contains(describe_columns(columns->schema), upper(trim(field)),
                                            [](const Field& column) { return upper(column.name); });
  }

  std::unique_ptr<ResultRows> open_query(std::string text) {
    return std::make_unique<PublishedRows>(services_, QueryRequest{user_, std::move(text)}, stop_);
  }

  /// The condition is the user's own SQL, which can do no more than any other query of that user.
  std::string format_select(std::optional<std::int64_t> limit) {
    std::map<std::string, std::vector<std::string>> settings;
    for (const auto& [name, texts] : parse_setting_changes(request_, "settings")) {
      if (name != "fields" && name != "rename" && name != "where")
        throw HttpError(HttpError::Status::Forbidden,
                        {"a published table has no setting " + name, "it takes fields, rename and where"});
      settings[name] = texts.value_or(std::vector<std::string>());
    }
    std::map<std::string, std::string> new_names;
    for (const std::string& item : settings["rename"])
      new_names[upper(item.substr(0, item.find('=')))] = quote_name(item.substr(item.find('=') + 1));
    std::vector<std::string> columns;
    for (const std::string& field : settings["fields"])
      columns.push_back(quote_name(field) +
                        (new_names.contains(upper(field)) ? " AS " + new_names[upper(field)] : ""));
    if (columns.empty()) {
      for (const auto& [field, new_name] : new_names)
        columns.push_back(quote_name(field) + " AS " + new_name);
      columns = {columns.empty() ? "*" : "* RENAME (" + join(columns, ", ") + ")"};
    }
    const std::string condition(trim(join(settings["where"], "")));
    return fmt::format("SELECT {}\nFROM {}.{}{}{}", join(columns, ", "), quote_name(system_),
                       quote_name(request_.require_text("table")),
                       condition.empty() ? "" : "\nWHERE " + condition,
                       limit ? fmt::format("\nLIMIT {}", *limit) : "");
  }

  const ApiRequest& request_;
  QueryServices& services_;
  std::stop_token stop_;
  Publication& publication_ = services_.publication;
  const std::string& user_ = request_.principal.user;
  const std::string system_ = request_.get_text("system").substr(1);
};

}  // namespace

std::unique_ptr<Source> open_published_source(QueryServices& services, const ApiRequest& request,
                                              const std::stop_token& stop) {
  return std::make_unique<PublishedSource>(services, request, stop);
}

}  // namespace spile::server
