#include <gtest/gtest.h>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

using sandbox::Profile;

Result typed(const SandboxFixture& fixture, const Options& options = {}) {
  return drain(fixture.connect(options).read("ZT"));
}

TEST(Values, ArriveExactOnEveryProfile) {
  const struct {
    std::string_view type;
    std::string stored, expected;
  } cases[] = {
      {"CURR 13 2", "12345678901.25", "12345678901.25"},
      {"CURR 13 2", "-99999999999.99", "-99999999999.99"},
      {"DEC 9 5", "-3.075", "-3.07500"},
      {"DEC 3 1", "-99.9", "-99.9"},
      {"DEC 3 3", "-0.123", "-0.123"},
      {"DEC 1 0", "-5", "-5"},
      {"DEC 21 7", "19991231235959.1234567", "19991231235959.1234567"},
      {"DEC 31 14", "-99999999999999999.99999999999999", "-99999999999999999.99999999999999"},
      {"INT2", "-32768", "-32768"},
      {"INT4", "-2147483648", "-2147483648"},
      {"INT8", "-9223372036854775808", "-9223372036854775808"},
      {"DECFLOAT16", "-0.1234567890123456", "-0.1234567890123456"},
      {"DECFLOAT34", "1.234", "1.234"},
      {"DATS", "00000000", "null"},
      {"DATS", "        ", "null"},
      {"DATS", "19700102", "1"},
      {"TIMS", "000000", "0"},
      {"TIMS", "240000", "86399999999"},
      {"TIMS", "      ", "null"},
      {"UTCLONG", "1970-01-02 00:00:01.0000020", "86401000002"},
      {"NUMC 6", "000017", "000017"},
      {"CHAR 9", "  a|`b", "  a|`b"},
      {"CHAR 4", "", ""},
      {"CHAR 4", std::string("a\0b", 3), std::string("a\0b", 3)},
      {"CHAR 4", "😀ä", "😀ä"},
  };
  for (const Profile profile : all_profiles) {
    SandboxFixture fixture(profile);
    for (const auto& c : cases) {
      fixture.fill(parse_table("ZT", "*ID NUMC 2, V " + std::string(c.type)), {{"01", c.stored}});
      EXPECT_EQ(typed(fixture).rows, std::vector<Texts>({{"100", "01", c.expected}}))
          << c.type << " on " << static_cast<int>(profile);
    }
  }
}

TEST(Values, ALostMinusIsRecoveredWhereOnlyDataMayBeUsed) {
  SandboxFixture fixture(Profile::Class1);
  std::vector<Texts> rows;
  for (int id = 100; id < 200; ++id) rows.push_back({std::to_string(id), id % 10 == 0 ? "-99.9" : "99.9"});
  fixture.fill(parse_table("ZT", "*ID NUMC 3, V DEC 3 1"), rows);
  const Result result = fixture.read("ZT", {{"reader-result", "DATA"}});
  EXPECT_EQ(result.sorted(), fixture.stored("ZT", result.columns));
  EXPECT_EQ(result.figures.recovered_values, 100);
}

TEST(Values, TimeStampsThatAllLoseTheirCenturyCostOneMorePass) {
  SandboxFixture fixture(Profile::Classic);
  Table table = parse_table("ZT", "*ID NUMC 4, STAMP DEC 21 7");
  table.fields.back().data_element = "TIMESTAMPL";
  std::vector<Texts> rows;
  for (int id = 1000; id < 1900; ++id)
    rows.push_back({std::to_string(id), "20240326101500.000" + std::to_string(id)});
  fixture.fill(table, rows);
  const Result result = fixture.read("ZT");
  EXPECT_EQ(result.sorted(), fixture.stored("ZT", result.columns));
  EXPECT_EQ(fixture.calls("ZT").size(), 2U);
}

TEST(Values, ThoseThatNoReaderCarriesAreRefusedByNameBeforeReading) {
  SandboxFixture fixture(Profile::Classic);
  fixture.fill(parse_table("ZT", "*ID NUMC 2, GUID RAW 16, RATE FLTP"),
               {{"01", std::string(32, 'A'), "0.1234567890123"}});
  const std::string message = get_error_message<UsageError>([&] { typed(fixture); });
  EXPECT_HAS(message, "GUID (RAW 16): the reader gives 16 of its 32 hex digits");
  EXPECT_HAS(message, "--exclude GUID,RATE");
  EXPECT_HAS(message, "--approximate --exclude GUID");
  EXPECT_EQ(typed(fixture, {{"exclude", "unreadable"}}).columns, Texts({"MANDT", "ID"}));
  EXPECT_EQ(typed(fixture, {{"exclude", "guid"}, {"approximate", "true"}}).rows[0][2], "0.123456789");
}

TEST(Values, ATableWithAStringIsNeverSentToAClassicReader) {
  SandboxFixture fixture(make_settings(Profile::Classic, {"RFC_READ_TABLE", "/BODS/RFC_READ_TABLE2"}));
  fixture.fill(parse_table("ZT", "*ID NUMC 2, BLOB RAWSTRING"), {{"01", "AB"}});
  EXPECT_HAS(get_error_message<UsageError>([&] { typed(fixture, {{"fields", "ID"}}); }), "BLOB is RAWSTRING");
  EXPECT_EQ(fixture.box.counters().dumps, 0);
}

class BadRows : public ::testing::Test {
 protected:
  BadRows() {
    fixture.fill(parse_table("ZT", "*ID NUMC 2, DAY DATS, HOUR TIMS"),
                 {{"01", "19700101", "000001"}, {"02", "20240230", "250000"}, {"03", "19700103", "000003"}});
  }
  SandboxFixture fixture{Profile::Class2};
};

TEST_F(BadRows, EndTheReadWithKeyFieldAndValue) {
  EXPECT_HAS(get_error_message<DataError>([&] { typed(fixture); }),
             "ID = '02', field DAY, value \"20240230\": there is no such date");
}

TEST_F(BadRows, AreLeftOutAndListedOnRequest) {
  const Result result =
      typed(fixture, {{"max-errors", "1"}, {"row-numbers", "N"}, {"fields", "ID,DAY,HOUR"}});
  EXPECT_EQ(result.rows, std::vector<Texts>({{"1", "01", "0", "1000000"}, {"2", "03", "2", "3000000"}}));
  ASSERT_EQ(result.bad_rows.size(), 1U);
  EXPECT_EQ(result.bad_rows[0].record, 2);
  EXPECT_EQ(result.bad_rows[0].raw, "02|20240230|250000");
  ASSERT_EQ(result.bad_rows[0].faults.size(), 2U);
  EXPECT_EQ(result.bad_rows[0].faults[1].field, "HOUR");
}

TEST_F(BadRows, DoNotCountTowardsTheLimit) {
  EXPECT_EQ(typed(fixture, {{"max-errors", "-1"}, {"limit", "2"}}).rows.size(), 2U);
}

TEST_F(BadRows, MayKeepTheirPlaceWithNulls) {
  const Result result = typed(fixture, {{"bad-values", "null"}});
  EXPECT_EQ(result.rows[1], Texts({"100", "02", "null", "null"}));
  ASSERT_EQ(result.bad_rows.size(), 1U);
  EXPECT_TRUE(result.bad_rows[0].kept);
}

TEST(Values, WhatATypeCannotHoldIsToldWithKeyAndField) {
  SandboxFixture fixture(Profile::Class2);
  fixture.fill(parse_table("ZT", "*ID NUMC 2, TEXT CHAR 3, AT UTCLONG"),
               {{"01", "a\xED\xA0\xBD", "1970-01-01 00:00:00.0000011"}});
  const Result result = typed(fixture);
  EXPECT_EQ(result.rows[0], Texts({"100", "01", "a\uFFFD", "1"}));
  ASSERT_EQ(result.notices.size(), 2U);
  EXPECT_EQ(result.notices[0].key + result.notices[0].field + result.notices[1].field, "ID = '01'TEXTAT");
}

TEST(Values, AReplacementCharacterInALineIsToldAsWell) {
  SandboxFixture fixture(Profile::Class2);
  fixture.fill(parse_table("ZT", "*ID NUMC 2, TEXT CHAR 3, NOTE STRING"), {{"01", "a\xED\xA0\xBD", "x"}});
  const Result result = typed(fixture);
  ASSERT_EQ(result.notices.size(), 1U);
  EXPECT_EQ(result.notices[0].field, "TEXT");
}

TEST(Values, KeysThatWouldBecomeEqualAreAnError) {
  SandboxFixture fixture(Profile::Class2);
  for (const auto& [type, a, b] :
       {std::tuple{"DATS", "00000000", "        "},
        {"CHAR 2", "\xED\xA0\xBD", "\xED\xA0\xBE"},
        {"UTCLONG", "2024-01-01 00:00:00.0000001", "2024-01-01 00:00:00.0000002"}}) {
    fixture.fill(parse_table("ZT", std::string("*K ") + type), {{a}, {b}});
    EXPECT_HAS(get_error_message<DataError>([&] { typed(fixture); }), "would equal another row's");
  }
}

TEST(Values, TakeOtherTypesOnRequest) {
  SandboxFixture fixture(Profile::Class2);
  Table table = parse_table("ZT", "*ID DEC 3, AMOUNT DEC 5 2, STAMP DEC 15");
  table.fields.back().data_element = "TIMESTAMP";
  fixture.fill(table, {{"1", "-0.10", "19700101000002"}, {"2", "0", "0"}});
  EXPECT_EQ(typed(fixture, {{"decimals", "double"}, {"timestamps", "true"}}).rows,
            std::vector<Texts>({{"100", "1", "-0.1", "2000000"}, {"100", "2", "0", "null"}}));
}

TEST(Values, RealAmountsFollowTheCurrencyAlsoInAnotherTable) {
  SandboxFixture fixture(Profile::Classic);
  fixture.fill(parse_table("ZHEAD", "*DOC NUMC 2, WAERS CUKY"), {{"01", "JPY"}, {"02", "EUR"}});
  Table items = parse_table("ZT", "*DOC NUMC 2, OWN CURR 7 2, OTHER CURR 7 2, WAERK CUKY");
  items.fields[2].reference_table = "ZT";
  items.fields[2].reference_field = "WAERK";
  items.fields[3].reference_table = "ZHEAD";
  items.fields[3].reference_field = "WAERS";
  fixture.fill(items,
               {{"01", "12.34", "25.00", "KWD"}, {"02", "12.34", "25.00", "EUR"}, {"03", "1", "1", "EUR"}});
  EXPECT_EQ(typed(fixture, {{"fields", "OTHER"}, {"stored-amounts", "true"}}).rows[0][0], "25.00");
  const Result result =
      typed(fixture,
            {{"real-amounts", "true"}, {"fields", "OWN,OTHER"}, {"max-errors", "1"}, {"decimals", "double"}});
  EXPECT_EQ(result.sorted(), std::vector<Texts>({{"1.234", "2500"}, {"12.34", "25"}}));
  ASSERT_EQ(result.bad_rows.size(), 1U);
  EXPECT_HAS(result.bad_rows[0].faults[0].reason, "its currency does not exist");

  items.fields[1].name = "NUMBER";
  fixture.fill(items, {});
  EXPECT_HAS(get_error_message<UsageError>([&] { typed(fixture, {{"real-amounts", "true"}}); }),
             "no foreign key leads from ZT to ZHEAD");
}

}  // namespace
}  // namespace spile::testing
