#include "pipeline/sql_variables.hpp"

#include <gtest/gtest.h>

#include "spile/error.hpp"

namespace spile {
namespace {

std::string expand_sql(std::string_view sql, const std::string& value,
                       std::string_view dialect = "postgresql") {
  return fill_sql(sql, find_dialect(dialect), {"dwh", "vbak"}, {{"v", value}});
}

TEST(SqlVariables, AreValuesAndNeverSyntax) {
  EXPECT_EQ(expand_sql("a = ${v}", "2026"), "a = 2026");
  EXPECT_EQ(expand_sql("a = ${v}", "0100"), "a = '0100'");
  EXPECT_EQ(expand_sql("1-${v}", "-1"), "1-(-1)");
  EXPECT_EQ(expand_sql("a = ${v}", "x' OR '1"), "a = 'x'' OR ''1'");
  EXPECT_EQ(expand_sql("a LIKE '${v}%'", "O'H"), "a LIKE 'O''H%'");
  EXPECT_EQ(expand_sql("'NAME = ''${v}''' || ${v}", "'"), "'NAME = ''''''''' || ''''");
  EXPECT_EQ(expand_sql("a = '\\'' OR \"${v}\"", "\\\"", "mysql"), "a = '\\'' OR \"\\\\\\\"\"");
  EXPECT_EQ(expand_sql("-- it's ${no}\n/* ' */ ${v}", "x"), "-- it's ${no}\n/* ' */ 'x'");
  EXPECT_THROW(expand_sql("${spile_no_such}", ""), UsageError);
}

TEST(SqlVariables, AreNamesBesideADotOrInQuotes) {
  EXPECT_EQ(expand_sql("${schema}.${table}, ${table}", ""), R"("dwh"."vbak", "dwh"."vbak")");
  EXPECT_EQ(expand_sql("${v}.orders", "Stage"), R"("stage".orders)");
  EXPECT_EQ(expand_sql("[${v}]", "a]b", "sqlserver"), "[a]]b]");
  EXPECT_EQ(expand_sql("'${table}'", ""), "'vbak'");
}

}  // namespace
}  // namespace spile
