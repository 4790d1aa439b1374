#include "targets/db/drivers/driver.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/text.hpp"
#include "platform/module.hpp"

namespace spile {

void throw_database_error(std::string_view database, std::string_view message, DatabaseErrorKind kind) {
  std::vector<std::string> lines;
  for (const auto& line : split(message.substr(0, 2000), '\n')) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  constexpr std::string_view remedies[] = {
      "",
      "use --mode merge for rows that the table may have, and give the table SAP's whole key",
      "let that column take NULL; if it is not read, a default will do too",
      "the load was either committed or rolled back completely; retry when the database is reachable",
      "wait until the other user is done, or raise --lock-wait",
      "free some space",
      "check --to; a password may come from SPILE_TARGET_PASSWORD",
      ("have it granted: a load needs SELECT and INSERT, a replace also DELETE or TRUNCATE, and a merge "
       "UPDATE "
       "and a staging table"),
      "leave fields out with --exclude, or divide them among two tables with --fields",
      "raise the server's limit, or leave the long field out with --exclude",
  };
  const Message error{.problem = fmt::format("{} says: {}", database, join(lines, " ")),
                      .remedy = std::string(remedies[std::to_underlying(kind)])};
  if (kind == DatabaseErrorKind::RowExceedsPage) throw RowSizeError(RowSizeError::Limit::Page, error);
  if (kind == DatabaseErrorKind::RowExceedsPacket) throw RowSizeError(RowSizeError::Limit::Total, error);
  throw TargetError(error);
}

void* load_library_symbol(const char* path, const char* name) {
  const std::string file = std::filesystem::path(path).filename().string();
  try {
    std::error_code ignored;
    // In a package, `path` starts with $ORIGIN, which only the loader expands.
    const bool is_missing = path[0] == '/' && !std::filesystem::exists(path, ignored);
    return platform::SharedLibrary(is_missing ? file : path).get_symbol(name);
  } catch (const platform::LibraryError& error) {
    throw TargetError({.problem = fmt::format("this target needs {}: {}", file, error.what()),
                       .remedy = "install that library where the system's loader finds it"});
  }
}

void TextResultSet::add_column(std::string name, Column declared) {
  layout_.columns.push_back(
      {.name = name,
       .type = declared.type == ColumnType::Binary ? ColumnType::Binary : ColumnType::Text,
       .limits = {.is_space_padded = declared.limits.is_space_padded}});
  declared.name = std::move(name);
  declared_.columns.push_back(std::move(declared));
}

std::optional<RecordBatch> TextResultSet::next() {
  constexpr std::int64_t max_rows = 8192;
  constexpr std::size_t max_bytes = 4 << 20;
  std::vector<ColumnArrayBuilder> columns(layout_.columns.begin(), layout_.columns.end());
  RecordBatch rows;
  for (std::size_t bytes = 0; !ended_ && rows.count < max_rows && bytes < max_bytes;) {
    const auto size = fetch(columns);
    ended_ = !size;
    bytes += size.value_or(0);
    rows.count += size ? 1 : 0;
  }
  if (rows.count == 0) return std::nullopt;
  for (auto& column : columns) rows.columns.push_back(std::move(column).finish());
  return rows;
}

}  // namespace spile
