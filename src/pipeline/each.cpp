#include "pipeline/each.hpp"

#include <fmt/format.h>

#include "common/csv_table.hpp"
#include "common/text.hpp"
#include "targets/db/database.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

constexpr std::int64_t max_conditions = 1'000'000;

/// A table of input, before its condition column is chosen.
struct Input {
  std::string origin;
  RecordLayout layout;
  RecordBatch rows;
  std::vector<int> lines;  ///< of a file
  std::vector<std::string> notes;
};

/// Prefers false positives: an invalid condition must reach the parser, and not be dropped as a title.
bool resembles_condition(std::string_view cell) {
  if (cell.find_first_of("=<>") != std::string_view::npos || std::ranges::count(cell, '\'') >= 2) return true;
  const auto words = split(replace_all(upper(cell), "\n", " "), ' ');
  constexpr std::string_view operators = " EQ NE LT LE GT GE LIKE BETWEEN IN IS IN( ";
  // An operator follows the first word, a field; "Orders in March" has small letters and no value.
  for (std::size_t i = 1; i < words.size(); ++i) {
    const std::string word = words[i].substr(0, words[i].find('(') == 2 ? 3 : std::string::npos);
    const bool has_value = cell.find_first_of("'`(@") != std::string_view::npos || word == "IS" ||
                           (i + 1 < words.size() && parse_integer(words[i + 1]));
    if (!word.empty() && operators.contains(" " + word + " ") && (has_value || cell == upper(cell)))
      return true;
  }
  return false;
}

/// Takes the last row above the first condition for the headings.
void find_headings(CsvTable& csv, Input& input) {
  const auto first = std::ranges::find_if(
      csv.rows, [](const CsvTable::Row& row) { return std::ranges::any_of(row.cells, resembles_condition); });
  const auto above = first - csv.rows.begin();
  if (above > (first == csv.rows.end() ? 1 : 4)) {
    throw UsageError(
        {.problem = fmt::format("{} has no condition on line {}", input.origin, csv.rows[above - 1].line),
         .remedy = "write one such as MTART = 'FERT' in each row; for a list of values use "
                   "--where \"FIELD IN @FILE\""});
  }
  for (auto row = csv.rows.begin(); row != first; ++row) {
    // Such as MTART FERT, whose rows would be missed if it passed for a heading.
    if (const std::string& cell = row->cells[0]; cell.contains(' ') && cell == upper(cell)) {
      throw UsageError({.problem = fmt::format("line {} of {} is neither a condition nor clearly a heading",
                                               row->line, input.origin),
                        .remedy = "correct it, or head the column with the word condition"});
    }
    input.notes.push_back(fmt::format("line {} of {} is taken for {}: {}", row->line, input.origin,
                                      row + 1 == first ? "headings" : "a title",
                                      trim(join(row->cells, " "))));
    csv.headings = row->cells;
  }
  csv.rows.erase(csv.rows.begin(), first);
}

Input read_file_input(const std::string& path, const std::string& column) {
  Input input{.origin = path};
  const auto is_heading = [&](std::string_view cell) {
    const std::string word = upper(cell);
    return column.empty() ? word == "CONDITION" || word == "WHERE" : word == upper(column);
  };
  CsvTable csv = read_csv_table(path, is_heading);
  if (csv.headings.empty()) find_headings(csv, input);
  const std::size_t width =
      csv.rows.empty() ? std::max<std::size_t>(csv.headings.size(), 1) : csv.rows[0].cells.size();
  input.rows.count = std::ssize(csv.rows);
  for (std::size_t i = 0; i < width; ++i) {
    const bool named = i < csv.headings.size() && !csv.headings[i].empty();
    ColumnArrayBuilder cells(
        input.layout.columns.emplace_back(named ? csv.headings[i] : fmt::format("COLUMN{}", i + 1)));
    for (const auto& row : csv.rows) cells.add_bytes(row.cells[i]);
    input.rows.columns.push_back(std::move(cells).finish());
  }
  for (const auto& row : csv.rows) input.lines.push_back(row.line);
  return input;
}

Input read_query_input(const std::string& sql, Database& database) try {
  const Transaction rolled_back(database);
  const auto source = database.query(sql);
  Input input{.origin = sql, .layout = source->layout()};
  std::vector<ColumnArrayBuilder> columns(input.layout.columns.begin(), input.layout.columns.end());
  while (const auto rows = source->next()) {
    input.rows.count += rows->count;
    if (input.rows.count > max_conditions) {
      throw UsageError(
          {.problem = "--each-query gives over a million conditions", .remedy = "make each cover more rows"});
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (std::int64_t row = 0; row < rows->count; ++row) columns[i].add(rows->columns[i], row);
    }
  }
  if (columns.empty())
    throw UsageError({.problem = "--each-query is not a query", .remedy = "give a SELECT"});
  for (auto& column : columns) input.rows.columns.push_back(std::move(column).finish());
  return input;
} catch (const TargetError& error) {
  throw TargetError({.problem = "--each-query failed: " + error.problem(), .remedy = error.remedy()});
}

int find_condition_column(const Input& input, const std::string& name) {
  const int position = name.empty() ? 0 : input.layout.find(name);
  if (position >= 0) return position;
  throw UsageError({.problem = fmt::format("the conditions have no column {}", name),
                    .remedy = "give --each-column one of " + join(get_column_names(input.layout), ", ")});
}

}  // namespace

RecordLayout ConditionList::append_passed_columns(RecordLayout layout, bool keeps_duplicates) const {
  for (const auto& column : passed.columns) {
    if (layout.find(column.name) >= 0) {
      throw UsageError({.problem = fmt::format(
                            "the column {} of the condition list duplicates an output column", column.name),
                        .remedy = "rename it in the input, or change --pass"});
    }
    layout.columns.push_back(column);
  }
  // With `keeps_duplicates`, declare no primary key: a later run can return one row for several conditions.
  for (auto& column : layout.columns) {
    column.key = column.key && !keeps_duplicates;
    std::erase_if(column.metadata,
                  [&](const auto& pair) { return keeps_duplicates && pair.first == metadata::key; });
  }
  return to_record_layout(to_schema(layout));  // drops the limits of the database that had the values
}

std::vector<std::string> ConditionList::list_passed_values() const {
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < passed.columns.size(); ++i) {
    for (std::int64_t row = 0; row < values.count; ++row)
      texts.push_back(
          values.columns[i].is_null(row) ? "" : "=" + format_cell(passed.columns[i], values.columns[i], row));
  }
  return texts;
}

RecordBatch ConditionList::append_passed_values(RecordBatch rows, std::size_t condition) const {
  if (passed.columns.empty()) return rows;
  const std::vector<std::int64_t> same(rows.count, static_cast<std::int64_t>(condition));
  for (auto& cells : values.take(passed, same).columns) rows.columns.push_back(std::move(cells));
  return rows;
}

std::optional<ConditionList> read_conditions(const EachSettings& settings, Target& target) {
  if (!settings.is_set()) return std::nullopt;
  const bool query = settings.query.has_value();
  if (query && target.database() == nullptr) {
    throw UsageError(
        {.problem = "--each-query runs in the target, which is not a database", .remedy = "use --each FILE"});
  }
  const std::string& name = settings.column;
  const Input input = settings.query ? read_query_input(*settings.query, *target.database())
                                     : read_file_input(settings.path.value_or(""), name);
  const int used = find_condition_column(input, name);
  ConditionList list{.notes = input.notes};
  for (std::int64_t row = 0; row < input.rows.count; ++row) {
    const std::string& condition = list.conditions.emplace_back(
        trim(format_cell(input.layout.columns[used], input.rows.columns[used], row)));
    if (resembles_condition(condition)) continue;
    // An empty one would match the whole table.
    throw UsageError(
        {.problem = fmt::format("{} has {} in column {}, which is no condition",
                                query ? fmt::format("row {} of --each-query", row + 1)
                                      : fmt::format("line {} of {}", input.lines[row], input.origin),
                                condition.empty() ? "nothing" : fmt::format("{:?}", condition.substr(0, 60)),
                                input.layout.columns[used].name),
         .remedy = "give one such as MTART = 'FERT', or name another column with --each-column"});
  }
  using enum EachSettings::Pass;
  const auto pass = settings.passed_columns;
  std::vector<int> passed;
  for (int i = 0; i < std::ssize(input.layout.columns); ++i) {
    if (pass == All || pass == (i == used ? Used : Unused)) passed.push_back(i);
  }
  list.passed = input.layout.select(passed);
  list.values = input.rows.select(passed);
  return list;
}

}  // namespace spile
