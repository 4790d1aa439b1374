// The catalog, previews, counts and plans.

#include "server/web/source.hpp"
#include "spile/redaction.hpp"

namespace spile::server {
namespace {

constexpr std::int64_t default_preview_rows = 100;
constexpr std::int64_t max_preview_rows = 10'000;
constexpr std::size_t max_preview_bytes = 16'000'000;

Json list_tables(const ApiRequest& request) {
  const auto tables = open_source(request, request.stop)->list_tables(request.get_text("field"));
  Json rows = Json::array();
  for (const auto& [name, kind, description] : *tables)
    rows.push_back(Json::array({name, kind, description}));
  return rows;
}

Json describe_table(const ApiRequest& request) {
  return Json::parse(
      format_table_json(open_source(request, request.stop)->describe_table(request.require_text("table"))));
}

Json describe_scan(const ScanFigures& scan) {
  const Figures& figures = scan.figures;
  return {{"system", scan.system},
          {"table", figures.table},
          {"condition", figures.condition},
          {"rows", figures.rows},
          {"calls", figures.calls},
          {"seconds", scan.seconds},
          {"sap_seconds", figures.sap_seconds}};
}

Json read_rows(const ApiRequest& request) {
  const auto start = Clock::now();
  const std::int64_t limit = request.find_number("limit", max_preview_rows).value_or(default_preview_rows);
  const auto rows = open_source(request, request.stop)->open_rows(limit + 1, true);
  Json result{{"columns", Json::array()},
              {"rows", Json::array()},
              {"notes", Json::array()},
              {"scans", Json::array()}};
  for (const Field& column : describe_columns(rows->get_schema())) {
    result["columns"].push_back({{"name", column.name},
                                 {"type", column.type},
                                 {"length", column.length},
                                 {"decimals", column.decimals},
                                 {"key", column.key},
                                 {"description", column.description}});
  }
  Preview preview = read_preview(rows->get_schema(), [&] { return rows->next(); }, limit, max_preview_bytes);
  for (Json& lines = result["rows"]; auto& cells : preview.rows) {
    Json& line = lines.emplace_back(Json::array());
    for (auto& cell : cells) line.push_back(cell ? Json(std::move(*cell)) : Json());
  }
  const auto [notes, profile] = rows->finish();
  for (const std::string& note : notes) result["notes"].push_back(redact_secrets(note));
  std::ranges::transform(profile.scans, std::back_inserter(result["scans"]), describe_scan);
  result["has_more"] = preview.has_more;
  result["plan"] = redact_secrets(profile.plan);
  result["seconds"] = std::chrono::duration<double>(Clock::now() - start).count();
  return result;
}

Json count_rows(const ApiRequest& request) {
  const auto limit = request.find_number("limit", INT32_MAX);
  const std::int64_t row_count =
      open_source(request, request.stop)->count_rows(limit.transform([](std::int64_t rows) {
        return rows + 1;
      }));
  return {{"rows", std::min(row_count, limit.value_or(row_count))},
          {"has_more", limit && row_count > *limit}};
}

Json describe_plan(const ApiRequest& request) { return open_source(request, request.stop)->describe_plan(); }

}  // namespace

std::unique_ptr<Source> open_source(const ApiRequest& request, const std::stop_token& stop) {
  const std::string system = request.get_text("system");
  if (!system.starts_with(published_prefix)) return open_connected_source(request, stop);
  const PublishedSystems* published = request.services.published;
  if (published == nullptr || !std::ranges::contains(published->names, system.substr(1)))
    throw HttpError(HttpError::Status::NotFound,
                    {.problem = "there is no published system " + system.substr(1)});
  return published->open_source(request, stop);
}

std::vector<ApiRoute> list_table_routes() {
  using enum HttpServer::Method;
  return {{Get, "tables", Role::Reader, list_tables},
          {Get, "table", Role::Reader, describe_table},
          {Post, "rows", Role::Reader, read_rows},
          {Post, "count", Role::Reader, count_rows},
          {Post, "plan", Role::Reader, describe_plan}};
}

}  // namespace spile::server
