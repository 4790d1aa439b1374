#include "sql/duck/errors.hpp"

#include "spile/text.hpp"

namespace spile::sql {

void throw_query_error(ScriptState& state, const dd::ErrorData& error) {
  using enum dd::ExceptionType;
  state.rethrow_failure();
  if (state.stop.stop_requested()) throw Cancelled();
  const dd::ExceptionType type = error.Type();
  if (type == CATALOG && state.missing) throw UsageError(*state.missing);
  std::string text = error.Message();
  // The line that DuckDB quotes may hold the address of a database.
  if (lower(state.script).contains("database_query")) text = text.substr(0, text.find("\n\nLINE"));
  if (type == OUT_OF_MEMORY)
    throw Error({text.substr(0, text.find('\n')), "give the query more with --memory"});
  if (type == CONVERSION || type == OUT_OF_RANGE) throw DataError({.problem = text});
  if (type == INTERNAL || type == FATAL)
    throw Error({.problem = text.substr(0, text.find("\n\nStack Trace"))});
  for (const auto& [column, reason] : state.list_omitted_columns()) {
    if (type == BINDER && upper(text).contains('"' + upper(column) + '"'))
      throw UsageError({.problem = "the column " + column + " is left out: " + reason});
  }
  const bool mixes_types = text.contains("Cannot compare values") || text.contains("Cannot mix values");
  if (type == BINDER && mixes_types && text.contains("VARCHAR")) {
    throw UsageError(
        {text, "numbers such as KUNNR are text in SAP; sap_alpha(NUMBER) gives that text, with its zeros"});
  }
  if (state.host.views) throw UsageError({.problem = text});
  const bool may_be_misread =
      text.contains("sniffing file") || (type == BINDER && text.contains("Candidate bindings"));
  if (may_be_misread && lower(state.script).contains("csv")) {
    throw UsageError(
        {text, "if a CSV file has title lines or uneven rows, read it with read_sheet('FILE', 'A_HEADING')"});
  }
  const auto& extra = error.ExtraInfo();
  const bool lacks_table = type == CATALOG && extra.contains("type") && extra.at("type") == "Table";
  throw UsageError({text, lacks_table ? "a table of SAP is written sap.TABLE, and a file 'NAME.csv'" : ""});
}

}  // namespace spile::sql
