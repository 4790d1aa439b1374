// Tables of any size and width for benchmarks.

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "sandbox/content/content.hpp"
#include "sandbox/content/table_spec.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {
namespace {

using Keys = BenchTable::Keys;
using Values = BenchTable::Values;

struct ColumnTemplate {
  std::string_view name, type, rule;
};

/// With any key, 55 columns of these still fit 512 characters with their delimiters.
constexpr ColumnTemplate mixed[] = {
    {"TEXT", "CHAR40", "text"},
    {"AMOUNT", "CURR13.2", "number:6"},
    {"CODE", "CHAR4", "1000,1100,2000,TAN,ZOR"},
    {"PARTY", "CHAR10", "ref:1000:5000"},
    {"DATE", "DATS", "date:30"},
    {"FLAG", "CHAR1", ",X"},
    {"QUANTITY", "QUAN13.3", "number:3"},
    {"UNIT", "UNIT3", "ST,KG,M,L"},
    {"ITEM", "NUMC6", "ref:0:400"},
    {"TIME", "TIMS", "time"},
    {"COUNT", "INT4", "number:4"},
    {"GROUP", "CHAR2", ",01,02,10"},
    {"USER", "CHAR12", "SALES01,SALES02,BATCH,EDI"},
    {"RATE", "DEC5.2", "0,2.5,-3,19"},
    {"STATUS", "CHAR1", "A,B,C"},
    {"REASON", "CHAR3", ",,,001,102"},
    {"BLOCK", "CHAR2", ",,,01"},
};
constexpr int mixed_columns = 45;

/// Templates for the columns after the first `mixed_columns`.
constexpr ColumnTemplate narrow[] = {
    {"FLAG", "CHAR1", ",X"}, {"GROUP", "CHAR2", ",01,02,10"}, {"STATUS", "CHAR1", "A,B,C"}};
constexpr int narrow_columns = 55;

/// Like BSEG, where a quarter are amounts and most values are initial.
constexpr ColumnTemplate wide[] = {
    {"AMOUNT", "CURR13.2", "rare:number:6"},
    {"FLAG", "CHAR1", ",,,X"},
    {"PARTY", "CHAR10", "rare:ref:1000:5000"},
    {"CODE", "CHAR4", ""},
    {"AMOUNT", "CURR13.2", ""},
    {"GROUP", "CHAR4", ""},
    {"ITEM", "NUMC6", ""},
    {"DATE", "DATS", "rare:date:30"},
};

/// The types of `wide`, with a value in every row.
constexpr ColumnTemplate filled[] = {
    {"AMOUNT", "CURR13.2", "number:6"},   {"FLAG", "CHAR1", "X,A"},
    {"PARTY", "CHAR10", "ref:1000:5000"}, {"CODE", "CHAR4", "1000,1100,2000,TAN,ZOR"},
    {"AMOUNT", "CURR13.2", "pair:4"},     {"GROUP", "CHAR4", "doc:0001,0002,0010"},
    {"ITEM", "NUMC6", "ref:1:400"},       {"DATE", "DATS", "date:30"},
};

constexpr ColumnTemplate decimals[] = {{"AMOUNT", "CURR11.2", "number:7"},
                                       {"QUANTITY", "QUAN7.3", "number:3"},
                                       {"RATE", "DEC3.1", "0,2.5,7,9.9"}};

std::string make_key_fields(const BenchTable& table) {
  if (table.keys == Keys::Random) return "*GUID CHAR32 =guid\n";
  const std::string number = "ranges:100000000:1800000000:5100000000";
  const std::string company = "doc:1000,1000,1000,1000,1000,1000,1100,2000,2000,3000";
  if (table.keys == Keys::Range) return "*DOCNR CHAR10 ~ALPHA =" + number + '\n';
  if (table.columns < 5) return fmt::format("*DOCNR CHAR14 ={}+{}\n", company, number);
  return fmt::format("*BUKRS CHAR4 ={}; *BELNR CHAR10 ~ALPHA ={}; *GJAHR NUMC4 =year; *BUZEI NUMC3 =item:1\n",
                     company, number);
}

ColumnTemplate get_column_template(int column, int first, Values values) {
  const int index = column - first;
  if (values == Values::Sparse || values == Values::Filled) return filled[index % std::size(filled)];
  if (values == Values::Decimals && (column < mixed_columns || column >= narrow_columns))
    return decimals[index % std::size(decimals)];
  if (column < mixed_columns) {
    ColumnTemplate kind = mixed[index % std::size(mixed)];
    if (kind.rule == "text" && index > 0) kind.type = "CHAR20";
    if (kind.rule == "text" && values == Values::NotAscii) kind.rule = "foreign";
    return kind;
  }
  return column < narrow_columns ? narrow[index % std::size(narrow)] : wide[index % std::size(wide)];
}

std::string_view get_rule_prefix(int column, Values values, std::string_view rule) {
  if (values == Values::MostlyBlank && !rule.empty()) return "rare:";
  return values == Values::Sparse && column % 10 >= 3 ? "sparse:" : "";
}

}  // namespace

void add_bench_table(Store& store, const BenchTable& table) {
  if (table.columns < 2 || table.columns > 999 || table.rows < 0) {
    throw UsageError({.problem = fmt::format("{} cannot have {} columns and {} rows", table.name,
                                             table.columns, table.rows),
                      .remedy = "give from 2 to 999 columns"});
  }
  std::string fields = "*MANDT CLNT\n" + make_key_fields(table);
  const bool has_items = table.keys == Keys::Clustered && table.columns >= 5;
  int first = has_items ? 5 : 2;
  const bool has_dates = table.columns >= first + 4;
  if (has_dates) {
    fields += "ERDAT DATS =date:0; AEDAT DATS =changed; WAERS CUKY =doc:EUR,EUR,USD,JPY\n";
    first += 3;
  }
  for (int column = first; column < table.columns; ++column) {
    const auto [name, type, rule] = get_column_template(column, first, table.values);
    fields +=
        fmt::format("{}{} {} ={}{} {}\n", name, column + 1, type, get_rule_prefix(column, table.values, rule),
                    rule, type.starts_with("CURR") && has_dates ? "@" + upper(table.name) + "-WAERS" : "");
  }
  TableSpec(table.name, "Generated for benchmarks", fields)
      .define(store, table.rows, has_items ? TableSpec::Level::Items : TableSpec::Level::Documents);
}

}  // namespace spile::sandbox
