// Snowflake: PUT of Parquet files, and one COPY INTO. The table's own stage takes no privilege, and is
// dropped with the staging table, also if a later run has to do that.

#include <fmt/format.h>

#include "common/text.hpp"
#include "platform/paths.hpp"
#include "targets/db/drivers/odbc.hpp"
#include "targets/db/drivers/parquet_parts.hpp"

namespace spile {
namespace {

namespace fs = std::filesystem;

class SnowflakeBulkWriter final : public ParquetPartWriter {
 public:
  SnowflakeBulkWriter(Database& database, const TableName& table, const RecordLayout& layout,
                      std::int64_t part_bytes)
      : ParquetPartWriter(layout, part_bytes), database_(database), table_(database.dialect().quote(table)) {
    const Dialect& dialect = database.dialect();
    stage_ = fmt::format("@{}.%{}", dialect.quote(table.schema), dialect.quote(table.table));
    // Even within double quotes, such characters end the name of a stage unless it is a literal.
    const auto is_plain = [](unsigned char character) {
      return std::isalnum(character) != 0 || character == '_';
    };
    if (!std::ranges::all_of(table.schema, is_plain)) stage_ = dialect.quote_literal(stage_);
  }

  ~SnowflakeBulkWriter() override {
    std::error_code ignored;
    if (!directory_.empty()) fs::remove_all(directory_, ignored);
  }

  void finish() override {
    ParquetPartWriter::finish();
    if (get_row_count() == 0) return;
    // By default timestamps would be read as numbers, bytes as text, and the text \N as NULL.
    database_.execute(fmt::format(
        "COPY INTO {} FROM {} FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE BINARY_AS_TEXT = FALSE "
        "NULL_IF = ()) MATCH_BY_COLUMN_NAME = CASE_SENSITIVE ON_ERROR = ABORT_STATEMENT PURGE = TRUE",
        table_, stage_));
    // COPY also succeeds if it finds no file.
    const std::string stored_count = database_.query_strings("SELECT count(*) FROM " + table_).at(0).at(0);
    if (parse_integer(stored_count) != get_row_count())
      throw_database_error("Snowflake",
                           fmt::format("{} of {} rows were stored", stored_count, get_row_count()));
  }

 private:
  fs::path get_part_path() const { return directory_ / fmt::format("part-{}.parquet", part_count_); }

  /// The driver uploads only a file that has a name, so this one is in a private directory.
  platform::File create_file() override {
    if (directory_.empty())
      directory_ =
          platform::create_temporary_directory(fs::absolute(platform::get_temporary_directory()), "spile-");
    ++part_count_;
    return {get_part_path(), platform::File::Mode::CreateNew};
  }

  void upload(const platform::File& /*file*/, std::int64_t /*size*/) override {
    database_.execute(
        fmt::format("PUT {} {} AUTO_COMPRESS = FALSE OVERWRITE = TRUE",
                    database_.dialect().quote_literal("file://" + get_part_path().generic_string()), stage_));
    fs::remove(get_part_path());
  }

  Database& database_;
  std::string table_;
  std::string stage_;
  fs::path directory_;
  int part_count_ = 0;
};

}  // namespace

std::unique_ptr<BulkWriter> make_snowflake_bulk_writer(Database& database, const TableName& table,
                                                       const RecordLayout& layout, std::int64_t part_bytes) {
  return std::make_unique<SnowflakeBulkWriter>(database, table, layout, part_bytes);
}

}  // namespace spile
