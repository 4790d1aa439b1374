#include <gtest/gtest.h>

#include "common/text.hpp"
#include "filter/parser.hpp"
#include "filter/pushdown.hpp"
#include "filter/render.hpp"
#include "spile/error.hpp"

namespace spile::filter {
namespace {

const Table& table() {
  static const Table instance = [] {
    Table t{.name = "ZT",
            .fields = {make_field("MANDT", "CLNT"), make_field("BUKRS", "CHAR", 4),
                       make_field("KUNNR", "CHAR", 10), make_field("POSNR", "NUMC", 6),
                       make_field("DATUM", "DATS"), make_field("UZEIT", "TIMS"),
                       make_field("NETWR", "CURR", 13, 2), make_field("TEXT", "CHAR", 90),
                       make_field("GUID", "RAW", 2), make_field("SMALL", "INT1"), make_field("RATIO", "FLTP"),
                       make_field("STAMP", "DEC", 15)}};
    t.fields[0].key = t.fields[1].key = true;
    t.fields[2].conversion_exit = "ALPHA";
    t.fields.back().data_element = "TIMESTAMP";
    return t;
  }();
  return instance;
}

std::string get_parse_error(std::string_view text) {
  try {
    parse(text, table());
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

PushdownPlan make_plan(std::string_view text,
                       Dialect::WhereValidator where_validator = Dialect::WhereValidator::Class2) {
  return plan_pushdown(parse(text, table()),
                       {.table = &table(), .where_validator = where_validator, .max_values = 3},
                       [](const Field& field) { return field.key; });
}

TEST(Condition, TakesOpenSqlAndOrdinarySpelling) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"bukrs='1000'", "BUKRS = '1000'"},
      {"where ZT~BUKRS EQ 1000", "BUKRS = '1000'"},
      {"\"BUKRS\" != 'A''B'", "BUKRS <> 'A''B'"},
      {"(DATUM > '20260105' OR UZEIT > '120000')", "DATUM > '20260105' OR UZEIT > '120000'"},
      {"DATUM between 2026-01-05\r\nand DATE '2026-02-01'", "DATUM >= '20260105' AND DATUM <= '20260201'"},
      {"DATUM GE '5.1.2026' AND UZEIT<'9:30'", "DATUM >= '20260105' AND UZEIT < '093000'"},
      {"KUNNR IN (42,'A7')", "KUNNR IN ( '0000000042' , '42' , 'A7' )"},
      {"KUNNR = '0000000042' OR KUNNR > 99", "KUNNR = '0000000042' OR KUNNR > '0000000099'"},
      {"DATUM IS NULL", "DATUM IN ( '' , '00000000' )"},
      {"UZEIT IS NULL AND NETWR IS NOT INITIAL", "UZEIT = '' AND NETWR <> '0.00'"},
      {"POSNR = 10 OR POSNR = 20", "POSNR IN ( '000010' , '000020' )"},
      {"NETWR<-12.5", "NETWR < '-12.50'"},
      {"NOT (NETWR >= 1 AND TEXT IS NULL)", "NETWR < '1.00' OR TEXT IS NOT NULL"},
      {"TEXT CP 'A*B+'", "TEXT LIKE 'A%B_'"},
      {"TEXT LIKE '_%'", "TEXT LIKE '_%' AND TEXT <> ''"},
      {"TEXT NOT LIKE '% %'", "TEXT NOT LIKE '% %' OR TEXT = ''"},
      {"TEXT NP '10%#*'", "TEXT NOT LIKE '10#%*' ESCAPE '#'"},
      {"TEXT LIKE 'a!_#%' ESCAPE '!'", "TEXT LIKE 'a#_##%' ESCAPE '#'"},
      {"GUID = 'ab01'", "GUID = 'AB01'"},
      {"STAMP > '2026-01-05T10:00:00Z'", "STAMP > '20260105100000'"},
      {"BUKRS\u00A0EQ\u00A0'1'", "BUKRS = '1'"},
      {"  ", ""},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(render_text(parse(text, table())), expected) << text;
}

TEST(Condition, NamesTheCauseAndThePlaceOfAnError) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"BUKRS = '100000'", "BUKRS is CHAR 4: give at most 4 characters"},
      {"BUKRS = '1' AND\n  BUKSR = '1'", "line 2, column 3"},
      {"BUKSR = '1'", "did you mean BUKRS"},
      {"BUKRS = '1", "never closed"},
      {"BUKRS = ‘1’", "typographic quote"},
      {"BUKRS = AB", "single quotes"},
      {"BUKRS = NULL", "IS NULL"},
      {"(BUKRS = '1'", "expected )"},
      {"DATUM = '2026-02-30'", "a date that exists"},
      {"DATUM = '03/04/2026'", "'2026-03-01'"},
      {"NETWR = '1,5'", "with a point"},
      {"NETWR = 1.005", "at most 2 decimals"},
      {"SMALL = 256", "from 0 to 255"},
      {"POSNR = 'A'", "6 digits"},
      {"NETWR LIKE '1%'", "patterns need text"},
      {"BUKRS = ?", "no parameter"},
      {"BUKRS IN @list.csv", "cannot come from a file"},
  };
  for (const auto& [text, expected] : cases)
    EXPECT_PRED_FORMAT2(testing::IsSubstring, std::string(expected), get_parse_error(text));
}

TEST(Condition, RefusesDeepNestingAtOnce) {
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "more than 100 levels",
                      get_parse_error(std::string(10'000, '(') + "SMALL = 1"));
  std::string negations;
  for (int i = 0; i < 10'000; ++i) negations += "NOT ";
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "more than 100 levels", get_parse_error(negations + "SMALL = 1"));
}

TEST(Condition, AParameterStaysOneValue) {
  const std::vector<std::string> parameters{"x' OR TEXT <> '"};
  const Condition condition = parse("TEXT = ?", table(), {.parameters = parameters});
  EXPECT_EQ(condition.values, parameters);
  EXPECT_EQ(render_text(condition), "TEXT = 'x'' OR TEXT <> '''");
}

TEST(Rendering, BreaksLinesBetweenWordsOrAtASafePlaceInALiteral) {
  const std::string value = std::string(70, 'A') + " *" + std::string(18, 'B');
  const auto lines = render_lines(parse("BUKRS = '1' AND TEXT = '" + value + "'", table()), 72);
  ASSERT_EQ(lines.size(), 3U);
  EXPECT_EQ(lines[0], u"BUKRS = '1' AND TEXT =");
  EXPECT_EQ(lines[1].size(), 72U);
  EXPECT_EQ(lines[1].back(), u'A');
  EXPECT_EQ(lines[2].front(), u'A');
  EXPECT_EQ(trim(to_utf8(lines[1] + lines[2])), "'" + value + "'");
}

TEST(PushdownPlan, WidensWhatSapWouldRefuseAndChecksItHere) {
  const struct {
    std::string_view text, sent, local;
  } cases[] = {
      {"TEXT = 'A|B' AND SMALL = 1", "TEXT LIKE 'A_B' AND SMALL = '1'", "TEXT = 'A|B'"},
      {"TEXT = 'LEFT DOOR'", "TEXT LIKE '_EFT DOOR'", "TEXT = 'LEFT DOOR'"},
      {"TEXT <> '{'", "", "TEXT <> '{'"},
      {"MANDT = '100'", "", "MANDT = '100'"},
      {"BUKRS = KUNNR", "", "BUKRS = KUNNR"},
      {"DATUM >= '20240230'", "DATUM > '20240229'", "DATUM >= '20240230'"},
      {"DATUM = '20241301'", "DATUM > '20241231' AND DATUM < '20250101'", "DATUM = '20241301'"},
      {"DATUM = '15821010'", "DATUM > '15821004' AND DATUM < '15821015'", "DATUM = '15821010'"},
      {"DATUM <= '99999999'", "", "DATUM <= '99999999'"},
      {"UZEIT = '240000'", "UZEIT > '235959'", "UZEIT = '240000'"},
      {"UZEIT IS NULL", "UZEIT < '000000'", "UZEIT = ''"},
      {"RATIO > -1.5", "RATIO > '-2' OR RATIO IS NULL", "RATIO > '-1.5'"},
      {"RATIO >= 1e20", "RATIO > '999999999999999'", "RATIO >= '1e+20'"},
      {"POSNR IN (1, 5, 9, 7)", "POSNR >= '000001' AND POSNR <= '000009'",
       "POSNR IN ( '000001' , '000005' , '000007' , '000009' )"},
  };
  for (const auto& c : cases) {
    const PushdownPlan pushdown = make_plan(c.text);
    EXPECT_EQ(render_text(pushdown.sent), c.sent);
    EXPECT_EQ(render_text(pushdown.local), c.local);
    EXPECT_TRUE(pushdown.list.is_always_true());
  }
  EXPECT_TRUE(make_plan("TEXT = 'A|B'", Dialect::WhereValidator::None).local.is_always_true());
}

TEST(PushdownPlan, TakesANullInSapForTheInitialValue) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"TEXT <> 'A'", "TEXT <> 'A' OR TEXT IS NULL"},
      {"TEXT <> ''", "TEXT <> ''"},
      {"SMALL BETWEEN 1 AND 5", "SMALL >= '1' AND SMALL <= '5'"},
      {"SMALL < 5 OR TEXT = 'A'", "SMALL < '5' OR SMALL IS NULL OR TEXT = 'A'"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(render_text(make_plan(text).sent), expected);
}

TEST(PushdownPlan, SplitsAListOnlyOnTheKey) {
  const PushdownPlan pushdown = make_plan("BUKRS IN (1, 2, 3, 4, 5)");
  EXPECT_EQ(pushdown.list.tuple_count(), 5U);
  EXPECT_EQ(pushdown.slice_size, 3U);
  EXPECT_TRUE(pushdown.sent.is_always_true() && pushdown.local.is_always_true());
}

TEST(PushdownPlan, RefusesANullTestThatSapCannotBeAsked) {
  EXPECT_THROW(make_plan("TEXT = 'A|B' OR SMALL IS NULL"), UsageError);
}

}  // namespace
}  // namespace spile::filter
