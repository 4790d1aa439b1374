#include "scan/count.hpp"

#include "catalog/long_texts.hpp"
#include "decode/column_builder.hpp"
#include "scan/call/interface.hpp"
#include "scan/scan.hpp"

namespace spile::scan {
namespace {

/// Returns nullopt if the function is missing or the user is not authorized.
std::optional<std::int64_t> count_in_sap(ConnectionPool& pool, const Table& table,
                                         const ConnectionPool::Context& context) {
  rfc::Call call{.function = "EM_GET_NUMBER_OF_ENTRIES"};
  rfc::Reply reply;
  try {
    // No public source confirms the row layout, so it comes from the function's metadata.
    const call::Parameter parameter = call::Interface(pool, call.function).parameter("IT_TABLES");
    const Field* count_field = parameter.type.find("TABROWS");
    if (parameter.type.find("TABNAME") == nullptr || count_field == nullptr ||
        count_field->kind != FieldKind::Integer)
      return std::nullopt;
    rfc::Rows tables(parameter.layout);
    tables.set(tables.add(), "TABNAME", get_stored_table_name(table.name));
    call.add("IT_TABLES", rfc::Parameter::Role::Table, std::move(tables));
    pool.call(call, reply, context);
  } catch (const UsageError&) {
    return std::nullopt;
  } catch (const AuthorizationError&) {
    return std::nullopt;
  } catch (const ServerError&) {
    return std::nullopt;
  }
  // It also returns 0 if it cannot count, and scanning an empty table is cheap.
  const std::int64_t rows = reply["IT_TABLES"].size() == 1 ? reply["IT_TABLES"].integer(0, "TABROWS") : 0;
  return rows > 0 && rows < INT32_MAX ? std::optional(rows) : std::nullopt;
}

class Count final : public BatchSource {
 public:
  // Planning shows whether the user may read the table, which the counting function does not check.
  Count(const std::shared_ptr<Catalog>& catalog, Request request)
      : catalog_(catalog), scan_(catalog, std::move(request)) {}

  Schema schema() const override { return scan_.schema(); }
  std::string explain() const override { return scan_.explain(); }
  Batch next() override {
    if (counted_rows_ > 0) return {};
    const Table& table = *scan_.plan().table;
    if (!std::exchange(is_started_, true) && scan_.figures().condition.empty() &&
        (table.kind == "TRANSP" || table.kind == "VIRTUAL"))
      counted_rows_ = count_in_sap(catalog_->pool(), table, {stop_.get_token(), &stats_}).value_or(0);
    return counted_rows_ > 0 ? decode::make_batch({}, counted_rows_) : scan_.next();
  }
  void cancel() override {
    stop_.request_stop();
    scan_.cancel();
  }
  Figures figures() const override {
    Figures figures = scan_.figures();
    figures.plan = "counted";
    figures.rows += counted_rows_;
    figures.calls += stats_.calls;
    return figures;
  }
  std::int64_t get_scanned_row_count() const override { return scan_.get_scanned_row_count(); }
  Rejects& rejects() const override { return scan_.rejects(); }

 private:
  std::shared_ptr<Catalog> catalog_;
  Scan scan_;
  std::stop_source stop_;
  CallStats stats_;
  bool is_started_ = false;
  std::atomic<std::int64_t> counted_rows_ = 0;
};

}  // namespace

std::unique_ptr<BatchSource> open_count(const std::shared_ptr<Catalog>& catalog, Request request) {
  request.no_columns = true;
  ScanSettings& settings = request.settings;
  settings.selection.limit = settings.selection.skip = std::nullopt;
  const std::int64_t max_errors = settings.values.max_errors;
  settings.values = select_amount_settings(catalog->table(request.table), settings.values);
  settings.values.max_errors = max_errors;
  return std::make_unique<Count>(catalog, std::move(request));
}

}  // namespace spile::scan
