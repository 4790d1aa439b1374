// Reads ODBC result sets.

#include <fmt/format.h>

#include "common/text.hpp"
#include "targets/db/drivers/odbc.hpp"

namespace spile {
namespace {

constexpr int sql_server_time = -154;

class OdbcResultSet final : public TextResultSet {
 public:
  explicit OdbcResultSet(OdbcHandle statement) : statement_(std::move(statement)) {
    SQLSMALLINT count = 0;
    // A statement batch may return row counts before its result set.
    do {
      statement_.check(ODBC(NumResultCols)(statement_, &count));
    } while (count == 0 && statement_.check(ODBC(MoreResults)(statement_)) != SQL_NO_DATA);
    for (SQLUSMALLINT i = 1; i <= count; ++i) {
      std::u16string name(512, u'\0');
      SQLSMALLINT type = 0;
      SQLSMALLINT decimals = 0;
      SQLULEN size = 0;
      statement_.check(ODBC(DescribeColW)(statement_, i, as_sqlwchar(name), 511, nullptr, &type, &size,
                                          &decimals, nullptr));
      add_column(to_utf8(name.c_str()), make_odbc_column(type, static_cast<std::int64_t>(size), decimals));
    }
  }

 private:
  /// Appends the value to `data_`, and returns false for null.
  bool read_value(SQLUSMALLINT column, SQLSMALLINT type) {
    const SQLLEN terminator = type == SQL_C_WCHAR ? 2 : 0;
    data_.clear();
    for (SQLLEN capacity = 4096;; capacity *= 2) {
      const std::size_t start = data_.size();
      SQLLEN size = 0;
      statement_.check(ODBC(GetData)(statement_, column, type, data_.extend(capacity), capacity, &size));
      if (size == SQL_NULL_DATA) return false;
      const bool all = size != SQL_NO_TOTAL && size <= capacity - terminator;
      data_.resize(start + (all ? size : capacity - terminator));
      if (all) return true;
    }
  }

  std::optional<std::size_t> fetch(std::vector<ColumnArrayBuilder>& columns) override {
    if (columns.empty() || statement_.check(ODBC(Fetch)(statement_)) == SQL_NO_DATA) {
      ODBC(FreeStmt)(statement_, SQL_CLOSE);
      return std::nullopt;
    }
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const ColumnType type = declared_layout().columns[i].type;
      const bool binary = type == ColumnType::Binary;
      if (!read_value(i + 1, binary ? SQL_C_BINARY : type == ColumnType::Real ? SQL_C_DOUBLE : SQL_C_WCHAR)) {
        columns[i].add_null();
      } else if (binary) {
        columns[i].add_bytes({data_.data<char>(), data_.size()});
      } else if (type == ColumnType::Real) {
        columns[i].add_bytes(fmt::format("{}", *data_.data<double>()));
      } else {
        columns[i].add_bytes(to_utf8({data_.data<char16_t>(), data_.size() / 2}));
      }
      bytes += data_.size();
    }
    return bytes;
  }

  OdbcHandle statement_;
  Buffer data_;
};

}  // namespace

Column make_odbc_column(int type, std::int64_t size, int decimals) {
  const auto get_declared_type = [&]() -> std::string {
    const auto length = size < (1 << 30) ? size : 0;
    switch (type) {
      case SQL_BIT:
        return "boolean";
      case SQL_TINYINT:
      case SQL_SMALLINT:
        return "smallint";
      case SQL_INTEGER:
        return "integer";
      case SQL_BIGINT:
        return "bigint";
      case SQL_REAL:
        return "real";
      case SQL_FLOAT:
      case SQL_DOUBLE:
        return "double";
      case SQL_DECIMAL:
      case SQL_NUMERIC:
        return fmt::format("decimal({},{})", size, decimals);
      case SQL_TYPE_DATE:
        return "date";
      case SQL_TYPE_TIME:
      case sql_server_time:
        return fmt::format("time({})", decimals);
      case SQL_TYPE_TIMESTAMP:
        return fmt::format("timestamp({})", decimals);
      case SQL_BINARY:
      case SQL_VARBINARY:
        return fmt::format("varbinary({})", length);
      case SQL_LONGVARBINARY:
        return "blob";
      case SQL_CHAR:
      case SQL_WCHAR:
        return fmt::format("char({})", length);
      case SQL_VARCHAR:
      case SQL_WVARCHAR:
        return fmt::format("varchar({})", length);
      case SQL_LONGVARCHAR:
      case SQL_WLONGVARCHAR:
        return "clob";
      default:
        return "other";
    }
  };
  return find_dialect("generic").parse_column_type(get_declared_type());
}

std::unique_ptr<ResultSet> make_odbc_result_set(OdbcHandle statement) {
  return std::make_unique<OdbcResultSet>(std::move(statement));
}

}  // namespace spile
