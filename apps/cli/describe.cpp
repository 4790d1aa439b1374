#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/interrupt.hpp"
#include "spile/display.hpp"

namespace spile::cli {
namespace {

using Cells = std::vector<std::vector<std::string>>;

/// Empty if `rows` has only its heading.
std::string format_section(const Cells& rows) { return rows.size() > 1 ? "\n" + format_columns(rows) : ""; }

std::string format_cds(const Table& table) {
  if (!table.cds) return "";
  const CdsView& cds = *table.cds;
  Cells rows{
      {"CDS entity", cds.entity},
      {"SQL view", cds.sql_view.empty() ? "none" : cds.sql_view},
      {"Access control", fmt::format("{}{}", get_access_control_name(cds.access_control),
                                     cds.entity == table.name ? "" : "; it never applies to the SQL view")}};
  if (!cds.parameters.empty())
    rows.push_back({"Parameters", join(cds.parameters, ", ") + "; so it cannot be read"});
  return format_section(rows);
}

std::string format_fields(const Table& table) {
  Cells rows{{"FIELD", "KEY", "TYPE", "DESCRIPTION", "CHECK TABLE", "CURRENCY OR UNIT", "EXIT"}};
  for (const Field& field : table.fields) {
    rows.push_back({field.name, field.key ? "key" : "", format_type(field), field.description,
                    field.check_table, format_reference(field), field.conversion_exit});
  }
  return format_section(rows);
}

std::string format_foreign_keys(const Table& table) {
  Cells rows{{"FOREIGN KEY", "CHECK TABLE", "TEXT TABLE", "JOIN"}};
  for (const ForeignKey& key : table.foreign_keys) {
    std::vector<std::string> terms;
    for (const auto& [check_field, field, constant] : key.parts) {
      if (constant || !field.empty())
        terms.push_back(fmt::format("{}-{} = {}", key.check_table, check_field,
                                    constant ? "'" + *constant + "'" : field));
    }
    rows.push_back({key.field, key.check_table, key.text_table, join(terms, " AND ")});
  }
  return format_section(rows);
}

std::string format_fixed_values(const Table& table) {
  Cells rows{{"FIELD", "FIXED VALUE", "TEXT"}};
  for (const Field& field : table.fields) {
    for (const auto& [low, high, text] : field.fixed_values)
      rows.push_back({field.name,
                      high.empty() ? fmt::format("'{}'", low) : fmt::format("'{}' to '{}'", low, high),
                      text});
  }
  return format_section(rows);
}

int describe(const Invocation& invocation) {
  const Options& options = invocation.options;
  const InterruptibleSystem sap(options);
  const Table table = sap.system.describe(invocation.operand());
  if (options.has("ddl")) {
    print(sap.system.generate_ddl(table.name, options));
  } else if (options.flag("json")) {
    print(format_table_json(table));
  } else {
    print(format_columns({{table.name, table.kind, table.description}}) + format_cds(table) +
          format_fields(table) + format_foreign_keys(table) + format_fixed_values(table));
    for (const std::string& note : table.notes) print("\n" + sanitize_control_chars("Note: " + note) + "\n");
  }
  return 0;
}

}  // namespace

Command make_describe_command() {
  return {.name = "describe",
          .summary = "list a table's fields, types, texts, foreign keys and fixed values",
          .operand = "TABLE",
          .operands = Command::Operands::One,
          .groups = {get_connection_options()},
          .extra_options = {"ddl", "table", "stored-amounts", "real-amounts", "currency", "json"},
          .examples = "Example: spile describe VBAP --sap sandbox --ddl postgresql",
          .run = describe};
}

}  // namespace spile::cli
