// A user's tables: NAME.csv holds the layout and NAME.rows.csv the rows.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/csv_table.hpp"
#include "common/text.hpp"
#include "sandbox/content/content.hpp"
#include "sandbox/data/values.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string> layout_columns = {
    "POSITION",  "FIELD",     "KEY",         "TYPE",         "LENGTH",      "DECIMALS",
    "REF_TABLE", "REF_FIELD", "DESCRIPTION", "DATA_ELEMENT", "CHECK_TABLE", "CONVERSION_EXIT"};

std::string normalize_heading(std::string_view heading) {
  std::string name = upper(trim(heading));
  std::ranges::replace(name, ' ', '_');
  return name;
}

/// A CSV file whose headings, in upper case, must all be in `names`.
class CsvFile {
 public:
  CsvFile(const fs::path& path, const std::vector<std::string>& names, const std::string& remedy)
      : path_(path.string()), sheet_(read_csv_table(path, [&](std::string_view cell) {
          return std::ranges::contains(names, normalize_heading(cell));
        })) {
    if (sheet_.headings.empty())
      throw UsageError({.problem = path_ + " has no header line", .remedy = remedy});
    for (auto& heading : sheet_.headings) heading = normalize_heading(heading);
    for (const auto& heading : sheet_.headings) {
      if (!std::ranges::contains(names, heading)) {
        const std::string hint = suggest_names(heading, names);
        throw UsageError({.problem = fmt::format("{} has the unknown column {:?}", path_, heading),
                          .remedy = hint.empty() ? remedy : hint});
      }
      if (std::ranges::count(sheet_.headings, heading) > 1) {
        throw UsageError({.problem = fmt::format("{} has two columns named {}", path_, heading)});
      }
    }
  }

  const std::vector<std::string>& header() const { return sheet_.headings; }

  /// Adds file and line to a UsageError that `visit` throws.
  void for_each(const std::function<void(const std::vector<std::string>&)>& visit) const {
    for (const auto& [line, cells] : sheet_.rows) {
      try {
        visit(cells);
      } catch (const UsageError& error) {
        throw UsageError({.problem = fmt::format("{}, line {}: {}", path_, line, error.problem()),
                          .remedy = error.remedy()});
      }
    }
  }

 private:
  std::string path_;
  CsvTable sheet_;
};

int parse_whole_number(std::string_view what, std::string_view text) {
  const auto number = Decimal::parse(text.empty() ? "0" : text);
  if (!number || number->negative || number->decimals() > 0 || number->exponent > 6) {
    throw UsageError({.problem = fmt::format("the {} {:?} is not a non-negative integer", what, text)});
  }
  return static_cast<int>(*parse_integer(number->format_plain(0)));
}

bool parse_key_flag(const std::string& key) {
  if (std::ranges::contains(std::array{"X", "TRUE", "YES", "Y", "1"}, key)) return true;
  if (std::ranges::contains(std::array{"", "FALSE", "NO", "N", "0", "-"}, key)) return false;
  throw UsageError({.problem = fmt::format("the key cannot be {:?}", key), .remedy = "write X or nothing"});
}

Table read_layout(const fs::path& path, const std::string& name) {
  const CsvFile file(
      path, layout_columns,
      "a layout has the columns " + lower(join(layout_columns, ", ")) + "; rows go in NAME.rows.csv");
  for (const std::string column : {"FIELD", "KEY", "TYPE", "LENGTH"}) {
    if (!std::ranges::contains(file.header(), column)) {
      throw UsageError({.problem = fmt::format("{} lacks the column {}", path.string(), lower(column))});
    }
  }
  std::multimap<int, Field> fields;
  file.for_each([&](const std::vector<std::string>& cells) {
    const auto text = [&](std::string_view column) {
      const auto index = std::ranges::find(file.header(), column) - file.header().begin();
      return index < std::ssize(cells) ? std::string(trim(cells[index])) : "";
    };
    if (text("FIELD").starts_with('.')) return;  // an include's marker
    Field field = make_field(text("FIELD"), text("TYPE"), parse_whole_number("length", text("LENGTH")),
                             parse_whole_number("decimals", text("DECIMALS")));
    if (field.kind == FieldKind::Unknown) {
      throw UsageError({.problem = fmt::format("{:?} is not a DDIC type", text("TYPE")),
                        .remedy = "use CHAR, NUMC, DATS, TIMS, DEC, CURR, QUAN, INT4 and so on"});
    }
    field.key = parse_key_flag(upper(text("KEY")));
    field.description = text("DESCRIPTION");
    field.reference_table = upper(text("REF_TABLE"));
    field.reference_field = upper(text("REF_FIELD"));
    field.data_element = upper(text("DATA_ELEMENT"));
    field.check_table = upper(text("CHECK_TABLE"));
    field.conversion_exit = upper(text("CONVERSION_EXIT"));
    fields.emplace(parse_whole_number("position", text("POSITION")), std::move(field));
  });
  Table table{.name = name};
  for (auto& [position, field] : fields) table.fields.push_back(std::move(field));
  return table;
}

/// Takes 20240326, 2024-03-26, 2024/3/26 and 26.03.2024. 03/04/2024 could be either day.
std::string parse_date_cell(std::string text) {
  if (all_digits(text) && text.size() == 8) return text;
  const std::size_t separator_index = text.find_first_of("-./");
  auto parts = split(text, separator_index == std::string::npos ? '-' : text[separator_index]);
  if (parts.size() == 3 && text[separator_index] == '.' && parts[2].size() == 4)
    std::swap(parts[0], parts[2]);
  if (parts.size() != 3 || parts[0].size() != 4 || !std::ranges::all_of(parts, all_digits)) {
    throw UsageError(
        {.problem = fmt::format("{:?} is an invalid or ambiguous date", text), .remedy = "write 2024-03-26"});
  }
  return fmt::format("{}{:0>2}{:0>2}", parts[0], parts[1], parts[2]);
}

std::string parse_time_cell(const std::string& text) {
  auto parts = split(text, ':');
  if (parts.size() == 2) parts.emplace_back("0");
  if (parts.size() == 1 && all_digits(text)) return fmt::format("{:0>6}", text);
  if (parts.size() != 3 || !std::ranges::all_of(parts, all_digits)) {
    throw UsageError({.problem = fmt::format("{:?} is not a valid time", text), .remedy = "write 21:16:15"});
  }
  return fmt::format("{:0>2}{:0>2}{:0>2}", parts[0], parts[1], parts[2]);
}

/// Accepts 1234.5, 1234,5, 1,234.5 and 1.234,5. A single separator before three digits is ambiguous (it could
/// group thousands), unless it is a point and the field has at least three decimals.
std::string normalize_number(const Field& field, std::string number) {
  const std::size_t first = number.find_first_of(".,"), last = number.find_last_of(".,");
  if (first == std::string::npos) return number;
  const auto groups = [&](std::size_t separator_index) {
    return std::min(number.find_first_not_of("0123456789", separator_index + 1), number.size()) ==
           separator_index + 4;
  };
  bool clear = !groups(last) || number.find_first_not_of("-+0") == last ||
               (number[last] == '.' && (field.decimals >= 3 || field.kind == FieldKind::Float ||
                                        field.kind == FieldKind::DecimalFloat));
  if (first != last) clear = true;
  for (std::size_t separator_index = first; separator_index < last;
       separator_index = number.find_first_of(".,", separator_index + 1)) {
    if (number[separator_index] == number[last] || !groups(separator_index)) clear = false;
  }
  if (!clear) {
    throw UsageError({.problem = fmt::format("the number {:?} is ambiguous", number),
                      .remedy = "write a point and no thousands separators, as in -1234.5"});
  }
  if (first != last) std::erase(number, char{number[first]});
  std::ranges::replace(number, ',', '.');
  return number;
}

/// Spreadsheets drop leading zeros, and may add decimals.
std::string parse_numc_cell(const Field& field, std::string text) {
  text = normalize_number(field, text);
  if (const auto point = text.find('.'); point != std::string::npos && text.find_last_not_of('0') == point)
    text.resize(point);
  if (!all_digits(text))
    throw UsageError({.problem = fmt::format("{} takes digits, not {:?}", field.name, text)});
  return text;
}

std::string parse_cell(const Field& field, const std::string& cell) {
  const std::string text(trim(cell));
  if (text.empty() && field.kind != FieldKind::String) return get_initial_value(field);
  if (field.kind == FieldKind::Date) return parse_date_cell(text);
  if (field.kind == FieldKind::Time) return parse_time_cell(text);
  if (field.kind == FieldKind::Numc) return parse_numc_cell(field, text);
  if ((field.conversion_exit == "ALPHA" || field.type == "CLNT") && all_digits(text)) {
    return fmt::format("{:0>{}}", text, field.length);
  }
  return field.kind == FieldKind::Char || field.kind == FieldKind::Utclong || is_string(field)
             ? cell
             : normalize_number(field, text);
}

void load_rows(Store& store, const StoredTable& table, const fs::path& path) {
  std::vector<std::string> names;
  names.reserve(table.fields.size());
  for (const auto& field : table.fields) names.push_back(field.name);
  const CsvFile file(path, names, "name fields of " + table.name + " above the rows");
  Row row;
  for (const auto& field : table.fields) row.emplace_back(get_initial_value(field));
  if (table.client_dependent) row[0] = store.settings().client;
  store.insert(
      table,
      [&](const Table&, const RecordSink& add) {
        std::vector<const Field*> fields;
        for (const auto& name : file.header()) fields.push_back(&table.field(name));
        file.for_each([&](const std::vector<std::string>& cells) {
          for (std::size_t i = 0; i < cells.size(); ++i) {
            row[table.index_of(*fields[i])] = parse_cell(*fields[i], cells[i]);
          }
          if (table.client_dependent && row[0]->empty()) row[0] = store.settings().client;
          add(to_record(table, row));
        });
      },
      false);
}

}  // namespace

void load_table_directory(Store& store) {
  const Settings& settings = store.settings();
  std::map<std::string, fs::path> layouts, rows;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(settings.table_directory, error)) {
    std::string name = upper(entry.path().filename().string());
    if (!name.ends_with(".CSV") || name.starts_with('.') || name.starts_with('~')) continue;
    std::ranges::replace(name, '#', '/');
    const bool is_rows_file = name.ends_with(".ROWS.CSV");
    name.resize(name.size() - (is_rows_file ? 9 : 4));
    if (!(is_rows_file ? rows : layouts).emplace(name, entry.path()).second) {
      throw UsageError({.problem = fmt::format("{} has two files for {}", settings.table_directory, name)});
    }
  }
  if (layouts.empty() && rows.empty()) {
    throw UsageError({.problem = fmt::format("no tables in {}{}", settings.table_directory,
                                             error ? ": " + error.message() : ""),
                      .remedy = "put each layout in NAME.csv and its rows in NAME.rows.csv"});
  }
  for (const auto& [name, path] : layouts) {
    const Table layout = read_layout(path, name);
    // T000's key is the client, yet all clients see all of it.
    const Storage storage{.client_independent = name == "T000"};
    store.define(layout, storage);
    if (rows.contains(name) || settings.generated_rows == 0) continue;
    const auto table = store.get(name);
    const std::int64_t count = std::min(settings.generated_rows, get_key_capacity(*table));
    store.define(layout, storage, make_row_generator(*table, settings, count, settings.extreme_values));
  }
  for (const auto& [name, path] : rows) {
    const auto table = store.find(name);
    if (!table)
      throw UsageError(
          {.problem = path.string() + " has no layout", .remedy = "describe its fields in " + name + ".csv"});
    store.define(*table, table->storage);  // without the rows of a demo table
    load_rows(store, *store.get(name), path);
  }
}

}  // namespace spile::sandbox
