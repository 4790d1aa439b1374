// What each generation makes of a value, silent losses included.

#include "harness.hpp"

namespace spile::sandbox {
namespace {

using enum Profile;

struct Case {
  Profile profile;
  Field field;
  Value stored;
  std::string expected;
};

Field make_value_field(std::string_view type, int length = 0, int decimals = 0, std::string element = "") {
  Field result = make_field("V", type, length, decimals);
  result.data_element = std::move(element);
  return result;
}

void expect_rendered(const std::vector<Case>& cases, bool et_data, Settings settings = {}) {
  for (const auto& [profile, value_field, stored, expected] : cases) {
    SCOPED_TRACE(value_field.type + ' ' + stored.value_or("NULL"));
    settings.profile = profile;
    settings.demo_tables = false;
    SandboxHarness harness(settings);
    harness.create_test_table({value_field, make_field("END", "CHAR", 1)}, {{stored, "$"}});
    EXPECT_EQ(harness.read({.fields = {"V", "END"}, .et_data = et_data}).rows, Strings{expected + "|$"});
  }
}

const std::string guid = "DBBD843BAFA21FD1B1C2D3E4F5061728";

TEST(Data, TextIsPaddedToItsSlot) {
  expect_rendered(
      {{Classic, make_value_field("CHAR", 6), " a|b", " a|b  "},
       {Classic, make_value_field("CHAR", 4), std::string("a\0\n", 3), std::string("a\0\n ", 4)},
       {Class2, make_value_field("CHAR", 3), "😀", "😀 "},
       {Class2, make_value_field("NUMC", 4), "17", "0017"},
       {Class2, make_value_field("NUMC", 4), "1x", "1x  "},
       {Class2, make_value_field("DATS"), "", "        "},
       {Class2, make_value_field("DATS"), "20240231", "20240231"},
       {Class2, make_value_field("DATS"), std::nullopt, "00000000"},
       {Class2, make_value_field("ACCP"), std::nullopt, "      "},
       {Class2, make_value_field("TIMS"), "240000", "240000"},
       {Class2, make_value_field("UTCLONG"), "2024-03-26 10:15:00.1234567", "2024-03-26 10:15:00.1234567"},
       {Class2, make_value_field("UTCLONG"), "", std::string(27, ' ')}},
      false);
}

TEST(Data, ClassicTruncatesPackedNumbersWithAnAsterisk) {
  expect_rendered(
      {{Classic, make_value_field("CURR", 13, 2), "-100", "      100.00-"},
       {Classic, make_value_field("CURR", 13, 2), "100", "      100.00 "},
       {Classic, make_value_field("CURR", 13, 2), "4184374221", "4184374221.00"},
       {Classic, make_value_field("CURR", 13, 2), "12345678901.25", "*345678901.25"},
       {Classic, make_value_field("CURR", 13, 2), "-12345678901.25", "*45678901.25-"},
       {Classic, make_value_field("DEC", 3, 1), "99", "*.0"},
       {Classic, make_value_field("DEC", 9, 5), "-1.2414", " 1.24140-"},
       {Classic, make_value_field("DEC", 15, 0, "TIMESTAMP"), "20240326101500", "20240326101500 "},
       {Classic, make_value_field("DEC", 21, 7, "TIMESTAMPL"), "20240326101500.1234567",
        "*240326101500.1234567"}},
      false);
}

TEST(Data, Class1DropsTheMinusAndClass2RarelyTruncates) {
  expect_rendered({{Class1, make_value_field("DEC", 3, 1), "-99.9", "99.9"},
                   {Class1, make_value_field("DEC", 3, 1), "-9.9", "9.9-"},
                   {Class1, make_value_field("DEC", 5, 1), "1.5", "1.5   "},
                   {Class2, make_value_field("DEC", 3, 1), "-99.9", "99.9-"},
                   {Class2, make_value_field("DEC", 3), "-999", "999-"},
                   {Class2, make_value_field("DEC", 3, 3), "-0.125", "*125-"},
                   {Class2, make_value_field("DEC", 15, 0, "TIMESTAMP"), "20240326101500", "20240326101500"},
                   {Hardened, make_value_field("DEC", 21, 7, "TIMESTAMPL"), "20240326101500.1234567",
                    "20240326101500.1234567"}},
                  false);
}

TEST(Data, EveryProfileTruncatesIntegersFloatsAndBytes) {
  for (const Profile profile : {Classic, Class1, Class2, Hardened}) {
    expect_rendered({{profile, make_value_field("INT4"), "42", "       42 "},
                     {profile, make_value_field("INT4"), "-42", "       42-"},
                     {profile, make_value_field("INT4"), "2147483647", "2147483647"},
                     {profile, make_value_field("INT2"), "-32768", "*768-"},
                     {profile, make_value_field("FLTP"), "-123.4567890123", "-1.234567890E+02"},
                     {profile, make_value_field("FLTP"), "123.4567890123", " 1.234567890E+02"},
                     {profile, make_value_field("RAW", 16), guid, guid.substr(0, 16)},
                     {profile, make_value_field("DECFLOAT16"), "-1.5", "            -1.5"},
                     {profile, make_value_field("DECFLOAT16"), "-1234567890.123456", "-1.2345678901E+9"}},
                    false);
  }
  expect_rendered({{Classic, make_value_field("FLTP"), "123.4567890123", "1.2345678901E+02"}}, false,
                  {.guesses = {.float_keeps_sign_place = false}});
}

TEST(EtData, ShowsValuesAsTheUserSeesThem) {
  expect_rendered(
      {{Class2, make_value_field("CHAR", 9), " <a&\"b'>", " <a&\"b'>"},
       {Class2, make_value_field("STRING"), "a\r\nb  ", "a\r\nb  "},
       {Class2, make_value_field("RAW", 16), guid, guid},
       {Class2, make_value_field("RAW", 128), std::string(256, 'A'), std::string(255, 'A')},
       {Class2, make_value_field("RAWSTRING"), std::string(600, 'A'), std::string(600, 'A')},
       {Class2, make_value_field("INT4"), "1409196102", "1.409.196.102"},
       {Class2, make_value_field("INT4"), "-123", "123-"},
       {Class2, make_value_field("CURR", 13, 2), "-1234.56", "-1234.56"},
       {Class1, make_value_field("CURR", 13, 2), "-1234.56", "123.456-"},
       {Class2, make_value_field("FLTP"), "123.5", "1,2350000000000000E+02"},
       {Class2, make_value_field("DF34_DEC", 12, 4), "-1234.5", "-1.234,5"},
       {Class2, make_value_field("UTCLONG"), "2024-03-26 10:15:00.1234567", "26.03.2024 10:15:00,1234567"}},
      true);
  expect_rendered(
      {{Class1, make_value_field("CURR", 13, 2), "-1234.56", "1,234.56-"},
       {Class2, make_value_field("UTCLONG"), "2024-03-26 10:15:00", "03/26/2024 10:15:00.0000000"}},
      true,
      {.guesses = {.class1_ignores_decimals = false},
       .number_format = "1,234.56",
       .date_format = "MM/DD/YYYY"});
}

TEST(EtData, OneEmptyFieldComesBackAsTheDelimiter) {
  SandboxHarness harness;
  harness.create_test_table({make_field("A", "CHAR", 5), make_field("B", "CHAR", 5)}, {{"", ""}, {"a", "b"}});
  EXPECT_EQ(harness.read({.fields = {"A"}, .et_data = true}).rows, (Strings{"|", "a"}));
  EXPECT_EQ(harness.read({.fields = {"A", "B"}, .et_data = true}).rows, (Strings{"|", "a|b"}));
  EXPECT_EQ(harness.read({.fields = {"A", "B"}, .delimiter = "", .et_data = true}).rows, (Strings{"", "ab"}));
}

TEST(Writes, RejectInvalidValuesAndRollBack) {
  SandboxHarness harness;
  for (const auto& [kind, value] :
       std::vector<std::pair<Field, std::string>>{{make_value_field("CHAR", 1), "😀"},
                                                  {make_value_field("CHAR", 9), "\xFF"},
                                                  {make_value_field("DEC", 3, 1), "100"},
                                                  {make_value_field("DEC", 3, 1), "0.05"},
                                                  {make_value_field("INT1"), "-1"},
                                                  {make_value_field("INT2"), "32768"},
                                                  {make_value_field("FLTP"), "nan"},
                                                  {make_value_field("RAW", 1), "XY"}}) {
    harness.create_test_table({kind}, {});
    EXPECT_THROW(harness.insert("ZT", {{"1", ""}, {"2", value}}), UsageError) << value;
    EXPECT_THROW(harness.insert("ZT", {{"1", ""}, {"0001", ""}}), UsageError);
    EXPECT_TRUE(harness.rows("ZT").empty());
  }
}

}  // namespace
}  // namespace spile::sandbox
