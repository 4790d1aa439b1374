// An administrator's access to a system: any table, and SQL without confinement.

#include <fmt/format.h>

#include <ranges>

#include "server/option_groups.hpp"
#include "server/schedule/run_record.hpp"
#include "server/web/draft.hpp"
#include "server/web/equivalents.hpp"
#include "server/web/source.hpp"
#include "spile/redaction.hpp"

namespace spile::server {
namespace {

constexpr std::size_t max_bad_row_notes = 5;
constexpr int listed_run_count = 3;

class ConnectedRows final : public ResultRows {
 public:
  explicit ConnectedRows(ProfiledQuery query, Options file_options = {})
      : query_(std::move(query)), file_options_(std::move(file_options)) {}

  Schema get_schema() override { return query_.rows.schema(); }
  Batch next() override { return query_.rows.next(); }
  Options get_file_options() const override { return file_options_; }

  Outcome finish() override {
    Outcome outcome{.profile = query_.finish ? query_.finish() : QueryProfile()};
    outcome.notes = query_.rows.figures().notes;
    for (const BadRow& row : query_.rows.rejects().rows() | std::views::take(max_bad_row_notes)) {
      for (const BadValue& value : row.faults) {
        outcome.notes.push_back(fmt::format("{} at {}: {} {}",
                                            row.kept ? "null for a bad value" : "rejected row", row.key,
                                            value.field, value.reason));
      }
    }
    return outcome;
  }

 private:
  ProfiledQuery query_;
  Options file_options_;
};

/// A read must not truncate the job's `rejects` file.
Options select_read_options(const Options& options) {
  return select_options(options, {get_selection_options(), get_value_options(), get_load_options(),
                                  get_reader_options()})
      .unset("rejects")
      .unset("retries")
      .unset("retry-wait");
}

class ConnectedSource final : public Source {
 public:
  ConnectedSource(const ApiRequest& request, std::stop_token stop)
      : request_(request), stop_(std::move(stop)) {}

  SystemRegistry::TableList list_tables(const std::string& field) override {
    if (field.empty())
      return request_.services.systems.list_tables(get_connection_options(),
                                                   request_.parameters.contains("refresh"), stop_);
    return std::make_shared<const std::vector<TableEntry>>(get_system().tables("", {{"field", field}}));
  }

  Table describe_table(const std::string& name) override {
    return (request_.get_text("job").empty() ? get_system() : get_system(Draft(request_))).describe(name);
  }

  std::unique_ptr<ResultRows> open_rows(std::optional<std::int64_t> limit, bool formats_amounts) override {
    is_interactive_ = limit.has_value();
    if (request_.parameters.contains("query"))
      return std::make_unique<ConnectedRows>(
          start_query(get_system(), request_.require_text("query"), {}, formats_amounts));
    const Draft draft(request_);
    const Options& all = draft.section.options;
    for (const char* name : {"each", "each-query", "window"}) {
      if (all.has(name) && !limit)
        throw UsageError({fmt::format("a download cannot follow --{}", name), "run the job instead"});
    }
    Options options = select_read_options(all);
    if (limit && (!options.has("limit") || options.number("limit") > *limit))
      options.set("limit", std::to_string(*limit));
    return std::make_unique<ConnectedRows>(
        ProfiledQuery{start_read(get_system(draft), draft.section.table, options, formats_amounts)},
        select_options(all, {}, {"blank", "time-type", "separator", "decimal-comma", "headings", "binary"}));
  }

  std::int64_t count_rows(std::optional<std::int64_t> limit) override {
    const Draft draft(request_);
    const System system = get_system(draft);
    const std::string& table = draft.section.table;
    Options options = select_options(draft.section.options, {get_load_options(), get_reader_options()},
                                     {"where", "param", "key", "stored-amounts", "real-amounts", "currency"});
    if (!limit) return system.count(table, options);
    const std::string field = system.describe(table).fields.at(0).name;
    Read read = system.read(
        table, options.set("fields", field).set("as-text", field).set("limit", std::to_string(*limit)));
    std::int64_t row_count = 0;
    while (const Batch batch = read.next()) row_count += batch->length;
    return row_count;
  }

  Json describe_plan() override {
    if (request_.parameters.contains("query")) {
      const CopySource query(request_.require_text("query"), CopySource::Kind::Query);
      return {{"plan", redact_secrets(get_system().copy(query, {{"explain", "true"}}).plan)}};
    }
    const Draft draft(request_);
    Json plan{{"command", format_command(draft.section)},
              {"python", format_python(draft.section)},
              {"job_file", draft.document->get_text()},
              {"next_runs", Json::array()}};
    std::optional time = std::chrono::floor<std::chrono::seconds>(get_current_time());
    for (int i = 0; i < listed_run_count && (time = draft.document->find_next_run(*time)); ++i)
      plan["next_runs"].push_back(format_time(*time));
    try {
      add_read_plan(draft, plan);
    } catch (const Error& error) {
      plan["failure"] = describe_error(error);
    }
    return plan;
  }

 private:
  void add_read_plan(const Draft& draft, Json& plan) const {
    const System system = get_system(draft);
    const auto& [table, options, connection_options] = draft.section;
    const Read read = system.read(table, select_read_options(options));
    plan["row_width"] = read.figures().row_width;
    plan["column_groups"] = read.figures().column_groups;
    plan["plan"] =
        redact_secrets(options.has("to") ? system.copy(table, Options(options).set("explain", "true")).plan
                                         : read.explain());
  }

  Options get_connection_options() const {
    return limit_retries(request_.services.get_connection_options(request_.get_text("system")));
  }
  /// A user who waits should hear of an outage within seconds.
  Options limit_retries(Options options) const {
    return is_interactive_ ? options.set("retries", "1").unset("retry-wait") : options;
  }
  System get_system() const {
    return request_.services.systems.get_system(get_connection_options())
        .with_context({.stop = stop_, .base_directory = request_.services.get_job_directory()});
  }
  System get_system(const Draft& draft) const {
    return request_.services.systems.get_system(limit_retries(draft.section.connection_options))
        .with_context({.stop = stop_, .base_directory = draft.path.parent_path()});
  }

  const ApiRequest& request_;
  std::stop_token stop_;
  bool is_interactive_ = true;  ///< false for a download
};

}  // namespace

std::unique_ptr<Source> open_connected_source(const ApiRequest& request, const std::stop_token& stop) {
  request.principal.require_role(Role::Administrator);
  return std::make_unique<ConnectedSource>(request, stop);
}

}  // namespace spile::server
