#include "sql/duck/functions.hpp"

#include <fmt/format.h>

#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/function/table/arrow.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/query_result.hpp>
#include <list>

#include "common/csv_table.hpp"
#include "common/text.hpp"

namespace spile::sql {
namespace {

constexpr std::int32_t default_length = 10;
constexpr std::int32_t max_length = 255;

/// As SAP's ALPHA exit: digits get leading zeros, and other text stays as it is.
std::string pad_with_zeros(std::string_view text, std::int32_t length) {
  if (length < 1 || length > max_length)
    throw dd::InvalidInputException("sap_alpha() takes a length from 1 to 255");
  std::string_view digits = trim(text);
  if (!all_digits(digits)) return std::string(text);
  while (std::ssize(digits) > length && digits.front() == '0') digits.remove_prefix(1);
  return fmt::format("{:0>{}}", digits, length);
}

void sap_alpha(dd::DataChunk& arguments, dd::ExpressionState& /*state*/, dd::Vector& result) {
  dd::Vector& values = arguments.data[0];
  const bool is_text = values.GetType().id() == dd::LogicalTypeId::VARCHAR;
  dd::Vector texts(dd::LogicalType::VARCHAR, arguments.size());
  dd::VectorOperations::DefaultCast(values, texts, arguments.size());
  dd::Vector default_lengths(dd::Value::INTEGER(default_length));
  dd::BinaryExecutor::Execute<dd::string_t, std::int32_t, dd::string_t>(
      texts, arguments.ColumnCount() > 1 ? arguments.data[1] : default_lengths, result, arguments.size(),
      [&](const dd::string_t& value, std::int32_t length) {
        std::string_view text(value.GetData(), value.GetSize());
        // Spreadsheets make 42.0 of 42.
        const auto last = text.find_last_not_of('0');
        if (!is_text && last != text.npos && text[last] == '.') text = text.substr(0, last);
        return dd::StringVector::AddString(result, pad_with_zeros(text, length));
      });
}

dd::ScalarFunction make_key_marker() {
  return {key_marker_name,
          {dd::LogicalType::ANY},
          dd::LogicalType::ANY,
          dd::ScalarFunction::NopFunction,
          [](auto&, dd::ScalarFunction& function, auto& arguments) -> dd::unique_ptr<dd::FunctionData> {
            function.return_type = arguments[0]->return_type;
            return nullptr;
          }};
}

struct FunctionStateInfo final : dd::TableFunctionInfo {
  explicit FunctionStateInfo(ScriptState& shared_state) : state(shared_state) {}
  ScriptState& state;
};

struct SheetData final : dd::TableFunctionData {
  CsvTable sheet;
};

struct SheetCursor final : dd::GlobalTableFunctionState {
  std::size_t row = 0;
};

dd::unique_ptr<dd::FunctionData> bind_sheet(dd::ClientContext& /*context*/, dd::TableFunctionBindInput& input,
                                            dd::vector<dd::LogicalType>& types,
                                            dd::vector<std::string>& names) {
  const std::string path =
      input.info->Cast<FunctionStateInfo>().state.host.settings.base_directory / input.inputs[0].ToString();
  const std::string heading = input.inputs[1].ToString();
  auto data = dd::make_uniq<SheetData>();
  input.info->Cast<FunctionStateInfo>().state.guard([&] {
    data->sheet = read_csv_table(path, [&](std::string_view cell) { return upper(cell) == upper(heading); });
    if (data->sheet.headings.empty())
      throw UsageError({path + " has no column headed " + heading, "put that name above the values"});
  });
  names.assign(data->sheet.headings.begin(), data->sheet.headings.end());
  dd::QueryResult::DeduplicateColumns(names);
  types.assign(names.size(), dd::LogicalType::VARCHAR);
  return data;
}

void scan_sheet(dd::ClientContext& /*context*/, dd::TableFunctionInput& input, dd::DataChunk& chunk) {
  const auto& rows = input.bind_data->Cast<SheetData>().sheet.rows;
  std::size_t& next = input.global_state->Cast<SheetCursor>().row;
  chunk.SetCardinality(std::min<std::size_t>(rows.size() - next, STANDARD_VECTOR_SIZE));
  for (dd::idx_t row = 0; row < chunk.size(); ++row, ++next) {
    for (dd::idx_t column = 0; column < chunk.ColumnCount(); ++column) {
      const std::string& cell = rows[next].cells[column];
      chunk.SetValue(column, row, cell.empty() ? dd::Value() : dd::Value(cell));
    }
  }
}

/// A query in a database. It runs when it is bound, since only then are its columns known.
struct DatabaseQuery {
  DatabaseRows& rows() {
    if (!started) started = state->guard([&] { return state->host.query_database(address, sql); });
    return *started;
  }

  ScriptState* state;
  std::string address;
  std::string sql;
  std::optional<DatabaseRows> started;  ///< until a scan takes it
};

struct DatabaseQueries final : dd::TableFunctionInfo {
  explicit DatabaseQueries(ScriptState& script_state) : state(script_state) {}
  ScriptState& state;
  std::list<DatabaseQuery> all;
};

struct DatabaseStream final : dd::ArrowArrayStreamWrapper {
  explicit DatabaseStream(DatabaseQuery& query) : state(*query.state), rows(std::move(query.rows())) {
    query.started.reset();
  }
  dd::shared_ptr<dd::ArrowArrayWrapper> GetNextChunk() override {
    auto chunk = dd::make_shared_ptr<dd::ArrowArrayWrapper>();
    Batch batch = state.only_plans ? Batch() : state.guard(rows.next);
    chunk->arrow_array = std::exchange(*batch.get(), {});
    return chunk;
  }

  ScriptState& state;
  DatabaseRows rows;
};

dd::unique_ptr<dd::FunctionData> bind_query(dd::ClientContext& context, dd::TableFunctionBindInput& input,
                                            dd::vector<dd::LogicalType>& types,
                                            dd::vector<std::string>& names) {
  if (input.inputs[0].IsNull() || input.inputs[1].IsNull())
    throw dd::BinderException("database_query() takes a database and a query, and neither may be NULL");
  auto& queries = input.info->Cast<DatabaseQueries>();
  const std::string address = input.inputs[0].ToString();
  const std::string sql = input.inputs[1].ToString();
  // DuckDB may bind a statement twice, and the database should not do its work twice.
  auto query = std::ranges::find_if(
      queries.all, [&](const auto& each) { return each.address == address && each.sql == sql; });
  if (query == queries.all.end()) query = queries.all.insert(query, {&queries.state, address, sql});
  const auto produce = [](std::uintptr_t target,
                          dd::ArrowStreamParameters&) -> dd::unique_ptr<dd::ArrowArrayStreamWrapper> {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    return dd::make_uniq<DatabaseStream>(
        *reinterpret_cast<DatabaseQuery*>(target));  // NOLINT(performance-no-int-to-ptr)
  };
  auto data = dd::make_uniq<dd::ArrowScanFunctionData>(produce, reinterpret_cast<std::uintptr_t>(&*query));
  data->projection_pushdown_enabled = false;
  data->schema_root.arrow_schema = std::exchange(*query->rows().schema().get(), {});
  dd::ArrowTableFunction::PopulateArrowTableSchema(context, data->arrow_table,
                                                   data->schema_root.arrow_schema);
  names = data->arrow_table.GetNames();
  types = data->all_types = data->arrow_table.GetTypes();
  if (types.empty()) throw dd::BinderException("the statement in database_query() gives no columns");
  return data;
}

}  // namespace

void register_functions(dd::DatabaseInstance& database, ScriptState& state) {
  using Type = dd::LogicalType;
  using Arrow = dd::ArrowTableFunction;
  dd::ExtensionLoader loader(database, "spile");

  dd::ScalarFunctionSet alpha("sap_alpha");
  for (const Type& values : {Type(Type::VARCHAR), Type(Type::ANY)}) {
    alpha.AddFunction(dd::ScalarFunction({values}, Type::VARCHAR, sap_alpha));
    alpha.AddFunction(dd::ScalarFunction({values, Type::INTEGER}, Type::VARCHAR, sap_alpha));
  }
  loader.RegisterFunction(std::move(alpha));
  loader.RegisterFunction(make_key_marker());

  dd::TableFunction sheet("read_sheet", {Type::VARCHAR, Type::VARCHAR}, scan_sheet, bind_sheet);
  sheet.init_global = [](auto&, auto&) -> dd::unique_ptr<dd::GlobalTableFunctionState> {
    return dd::make_uniq<SheetCursor>();
  };
  sheet.function_info = dd::make_shared_ptr<FunctionStateInfo>(state);
  loader.RegisterFunction(std::move(sheet));

  dd::TableFunction query("database_query", {Type::VARCHAR, Type::VARCHAR}, Arrow::ArrowScanFunction,
                          bind_query, Arrow::ArrowScanInitGlobal, Arrow::ArrowScanInitLocal);
  query.function_info = dd::make_shared_ptr<DatabaseQueries>(state);
  query.verify_serialization = false;
  query.serialize = [](dd::Serializer&, dd::optional_ptr<dd::FunctionData>, const dd::TableFunction&) {
    throw dd::NotImplementedException("a query in a database cannot be copied");
  };
  loader.RegisterFunction(std::move(query));
}

}  // namespace spile::sql
