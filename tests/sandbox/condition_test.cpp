#include "harness.hpp"

namespace spile::sandbox {
namespace {

using enum Profile;

const std::string long_text = std::string(60, 'x') + std::string(30, 'y');

void create_condition_table(SandboxHarness& harness, std::string kind = "") {
  harness.create_test_table({make_field("T", "CHAR", 90), make_field("N", "DEC", 31, 2),
                             make_field("R", "RAW", 2), make_field("S", "LCHR", 300)},
                            {{"a", "-1.5", "00FF", ""},
                             {"A_b", "12345678901234567890123456789.01", "0100", ""},
                             {"it's", "12345678901234567890123456789.02", "", ""},
                             {"", "0", "", ""},
                             {std::nullopt, std::nullopt, "", ""},
                             {long_text, "2", "", ""}},
                            std::move(kind));
}

/// The last digits of the keys that match, or the failure.
std::string query_ids(SandboxHarness& harness, Strings where) {
  const ReadResult response = harness.read({.fields = {"ID"}, .where = std::move(where)});
  std::string ids = response.failure;
  for (const auto& row : response.rows) ids += row.back();
  return ids;
}

TEST(Condition, SelectsAsOpenSqlDoes) {
  const std::pair<Strings, std::string> cases[] = {
      {{"t eq 'a'"}, "1"},
      {{"T = 'it''s'"}, "3"},
      {{"T = ''"}, "4"},
      {{"T = 'a  '"}, "1"},
      {{"T <> 'a'"}, "2346"},
      {{"NOT T = 'a'"}, "2346"},
      {{"T IS NULL"}, "5"},
      {{"T LIKE 'a%'"}, "1"},
      {{"T LIKE '_#_%' ESCAPE '#'"}, "2"},
      {{"T NOT LIKE '%s'"}, "1246"},
      {{"N < '0'"}, "1"},
      {{"N > '12345678901234567890123456789.01'"}, "3"},
      {{"N BETWEEN '-1.5' AND 2"}, "146"},
      {{"R > '00FF'"}, "2"},
      {{"ID IN ('0001','0003')"}, "13"},
      {{"ID = '0001' OR ID = '0002' AND N = 0"}, "1"},
      {{"( ID = '0001' OR ID = '0004' ) AND N = 0"}, "4"},
      {{"ID = '0001' \" OR ID = '0002'", "* OR ID = '0003'", "OR", "ID = '0004'"}, "14"},
      {{"T =     '" + long_text.substr(0, 63), long_text.substr(63) + "'"}, "6"},
      {{"ID > '0004'" + std::string(61, ' ') + "AND N = 2"}, "56"},
      {{"ID IN ( SELECT ID FROM ZT WHERE N = 2 )"}, "6"},
  };
  SandboxHarness harness(Classic);
  create_condition_table(harness);
  for (const auto& [where, ids] : cases) EXPECT_EQ(query_ids(harness, where), ids) << where[0];
}

TEST(Condition, ManyTestsForInitialValuesKeepTheirLogicForNull) {
  std::vector<Field> fields;
  Strings equalities;
  Strings null_tests;
  for (const char letter : std::string("ABCDEFGHIJ")) {
    const std::string name(1, letter);
    const bool is_number = letter % 2 == 0;
    fields.push_back(is_number ? make_field(name, "DEC", 5, 2) : make_field(name, "CHAR", 4));
    const std::string equality = name + (is_number ? " = '0.00'" : " = ''");
    equalities.push_back(equality + " AND");
    null_tests.push_back("( " + equality + " OR " + name + " IS NULL ) AND");
  }
  std::vector<Row> rows(5, Row(fields.size(), ""));
  rows[1][0] = "x";
  rows[2][9] = "0.01";
  rows[3][4] = rows[4][4] = std::nullopt;
  rows[4][8] = "x";
  SandboxHarness harness(Classic);
  harness.create_test_table(fields, rows);
  const auto query = [&](const std::string& prefix, Strings terms, const std::string& last_term) {
    terms.insert(terms.begin(), prefix + " (");
    terms.push_back(last_term + " )");
    return query_ids(harness, terms);
  };
  EXPECT_EQ(query("", equalities, "ID > '0000'"), "1");
  EXPECT_EQ(query("NOT", equalities, "ID > '0000'"), "235");
  EXPECT_EQ(query("", null_tests, "ID > '0000'"), "14");
  EXPECT_EQ(query("NOT", null_tests, "ID > '0000'"), "235");
  EXPECT_EQ(query("", null_tests, "E = ''"), "1");
}

TEST(Condition, ErrorsDumpInClassicAndRaiseInLaterProfiles) {
  std::string many = "ID IN ( 1";
  for (int i = 0; i < 10; ++i) many += ", 1";
  const std::pair<Strings, std::string> cases[] = {
      {{"T='a'"}, "SAPSQL_PARSE_ERROR"},
      {{"(T = 'a')"}, "SAPSQL_PARSE_ERROR"},
      {{"T != 'a'"}, "SAPSQL_WHERE_UNKNOWN_OPERATOR"},
      {{"T CP 'a*'"}, "SAPSQL_WHERE_UNKNOWN_OPERATOR"},
      {{"T = 'a"}, "SAPSQL_WHERE_QUOTES"},
      {{"T ="}, "SAPSQL_WHERE_MISSING_VALUE"},
      {{"X = 'a'"}, "SAPSQL_INVALID_FIELDNAME"},
      {{"T IN ( 'a', 'b')"}, "SAPSQL_IN_ILLEGAL_LIST"},
      {{"R = 'FF'"}, "SAPSQL_WHERE_ILLEGAL_VALUE"},
      {{"S = 'a'"}, "SAPSQL_PARSE_ERROR"},
      {{"ID LIKE '%%%%%%%%%'"}, "SAPSQL_LIKE_PATTERN_TOO_LONG"},
      {{many + " )"}, "DBIF_RSQL_INVALID_RSQL"},
      {Strings(10'000, "NOT"), "DBIF_RSQL_INVALID_RSQL"},
  };
  for (const Profile profile : {Classic, Class1, Class2}) {
    SandboxHarness harness({.profile = profile, .max_condition_values = 10});
    create_condition_table(harness);
    for (const auto& [where, dump] : cases) {
      const ReadResult response = harness.read({.fields = {"ID"}, .where = where});
      EXPECT_EQ(response.failure, profile == Classic ? '!' + dump : "OPTION_NOT_VALID") << where[0];
      EXPECT_EQ(response.text.starts_with("DB_Error"), profile != Classic) << where[0];
    }
    EXPECT_EQ(query_ids(harness, {"ID = '00001'"}), "!SAPSQL_DATA_LOSS");
  }
}

TEST(Condition, OnlyClassicAllowsTheClientColumn) {
  for (const Profile profile : {Classic, Class2}) {
    SandboxHarness harness(profile);
    EXPECT_EQ(harness.read({.table = "KNA1", .where = {"MANDT = '000'"}}).failure,
              profile == Classic ? "" : "OPTION_NOT_VALID");
    EXPECT_TRUE(harness.read({.table = "KNA1", .where = {"MANDT = '000'"}}).rows.empty());
    EXPECT_EQ(harness.read({.table = "T000", .where = {"MANDT = '000'"}}).rows.size(), 1U);
  }
}

TEST(Condition, StrictModeDumpsOnAnInvalidLiteral) {
  const std::pair<std::string, bool> cases[] = {
      {"D = ''", false},         {"D < '20240431'", false}, {"D = '19000229'", false},
      {"D = '15821010'", false}, {"U = ''", false},         {"U < '240000'", false},
      {"F > '0.5'", false},      {"F < '1E15'", false},     {"D = '00000000'", true},
      {"D < '20240229'", true},  {"U <= '235959'", true},   {"F > '-999999999999999'", true}};
  for (const Profile profile : {Classic, Class1, Class2, Hardened}) {
    SandboxHarness harness(profile);
    harness.create_test_table({make_field("D", "DATS"), make_field("U", "TIMS"), make_field("F", "FLTP")},
                              {});
    for (const auto& [where, is_valid] : cases)
      EXPECT_EQ(query_ids(harness, {where}), is_valid || profile == Classic ? "" : "!SAPSQL_DATA_LOSS")
          << where;
  }
}

TEST(Condition, PoolTablesRestrictTheSyntax) {
  SandboxHarness harness(Classic);
  create_condition_table(harness, "POOL");
  EXPECT_EQ(query_ids(harness, {"T LIKE 'a#_' ESCAPE '#'"}), "!SAPSQL_PARSE_ERROR");
  EXPECT_EQ(query_ids(harness, {"ID IN ( SELECT ID FROM ZT )"}).front(), '!');
  EXPECT_EQ(query_ids(harness, {"ID = T"}).front(), '!');
}

TEST(WhereFilter, RejectsLiteralsThatContainKeywords) {
  const struct {
    std::string where;
    bool class1, class2;
  } cases[] = {{"T = 'LEFT DOOR'", false, true}, {"T = 'THE leftover'", true, false},
               {"T = 'A|B'", true, true},        {"T = '{'", true, true},
               {"T = ':-)'", true, false},       {"( T = 'a'", true, true},
               {"T = 'LEFTOVER'", false, false}, {"ID IN ( SELECT ID FROM ZT )", true, true}};
  for (const Profile profile : {Classic, Class1, Class2, Hardened}) {
    SandboxHarness harness(profile);
    create_condition_table(harness);
    for (const auto& [where, class1, class2] : cases) {
      const bool is_rejected = profile == Class1 ? class1 : profile != Classic && class2;
      EXPECT_EQ(harness.read({.where = {where}, .no_data = true}).text.contains("suspicious"), is_rejected)
          << where;
    }
  }
  SandboxHarness logging({.profile = Class1, .guesses = {.screen_refuses = false}});
  create_condition_table(logging);
  EXPECT_EQ(query_ids(logging, {"T = 'a' OR T = 'A|B'"}), "1");
}

TEST(Collation, DecidesSortingAndRanges) {
  const std::pair<Collation, Strings> cases[] = {
      {Collation::Binary, {"1", "A", "B", "a\t", "a", "😀", "！"}},
      {Collation::Utf8, {"1", "A", "B", "a", "a\t", "！", "😀"}},
      {Collation::Ebcdic, {"a\t", "a", "A", "B", "1", "😀", "！"}},
      {Collation::Linguistic, {"1", "a\t", "a", "A", "B", "😀", "！"}}};
  for (const auto& [collation, order] : cases) {
    SandboxHarness harness({.collation = collation});
    harness.create({.name = "ZT", .fields = {as_key(make_field("K", "CHAR", 3))}});
    harness.insert("ZT", {{"！"}, {"a"}, {"1"}, {"B"}, {"😀"}, {"A"}, {"a\t"}});
    EXPECT_EQ(harness.read({.sorted = true}).rows, order);
    EXPECT_EQ(harness.read({.where = {"K > '" + order[2] + "'"}}).rows,
              Strings(order.begin() + 3, order.end()));
  }
}

}  // namespace
}  // namespace spile::sandbox
