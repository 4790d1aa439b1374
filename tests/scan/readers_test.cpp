#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

using sandbox::Profile;

TEST(Readers, EachRelativeGivesTheSameRows) {
  auto settings = make_settings(Profile::Classic);
  settings.readers = sandbox::known_readers();
  settings.demo_rows = 150;
  const SandboxFixture fixture(settings);
  const auto expected = fixture.stored("BSEG", fixture.read("BSEG", {{"limit", "0"}}).columns);
  for (const auto& reader : settings.readers) {
    const Result result = fixture.read("BSEG", {{"reader", reader.name}, {"page-rows", "100"}});
    EXPECT_EQ(result.figures.reader, reader.name);
    EXPECT_EQ(result.sorted(), expected) << reader.name;
  }
}

TEST(Readers, TheBestThatExistsAndIsPermittedIsChosen) {
  const struct {
    Profile profile;
    Texts denied;
    std::string expected;
  } cases[] = {{Profile::Class2, {}, "RFC_READ_TABLE with ET_DATA"},
               {Profile::Classic, {}, "YRFC_READ_TABLE"},
               {Profile::Classic, {"YRFC_READ_TABLE"}, "/SAPDS/RFC_READ_TABLE2"},
               {Profile::Class2,
                {"RFC_READ_TABLE", "YRFC_READ_TABLE", "/SAPDS/RFC_READ_TABLE2"},
                "BBP_RFC_READ_TABLE"},
               {Profile::Class1, {"RFC_GET_FUNCTION_INTERFACE"}, "RFC_READ_TABLE"}};
  for (const auto& c : cases) {
    auto settings = make_settings(
        c.profile, {"RFC_READ_TABLE", "BBP_RFC_READ_TABLE", "YRFC_READ_TABLE", "/SAPDS/RFC_READ_TABLE2"});
    settings.denied_functions = c.denied;
    settings.demo_rows = 50;
    const SandboxFixture fixture(settings);
    const Result result = fixture.read("BSEG");
    EXPECT_EQ(result.figures.reader, c.expected);
    EXPECT_EQ(result.sorted(), fixture.stored("BSEG", result.columns)) << c.expected;
  }
}

TEST(Readers, OneMayTakeItsConditionsOnTheHeader) {
  const SandboxFixture fixture(make_settings(Profile::Classic, {"RFC_READ_TABLE", "Z_RFC_READ_BSEG"}));
  const auto matching_rows = fixture.stored("BKPF", {"BUKRS", "BELNR", "GJAHR"}, "WAERS = 'EUR'");
  auto expected = fixture.stored("BSEG", {"BUKRS", "BELNR", "GJAHR", "BUZEI"});
  const std::size_t all = expected.size();
  std::erase_if(expected, [&](const Texts& row) {
    return !std::ranges::contains(matching_rows, Texts(row.begin(), row.end() - 1));
  });
  ASSERT_LT(expected.size(), all);
  const Options options{{"reader", "z_rfc_read_bseg"},
                        {"where", "WAERS = 'EUR'"},
                        {"fields", "BUKRS,BELNR,GJAHR,BUZEI"},
                        {"page-rows", "30"}};
  EXPECT_EQ(fixture.read("BSEG", options).sorted(), expected);
}

TEST(Readers, OneThatFormatsDatesIsDescribedBySettings) {
  SandboxFixture fixture(Profile::Classic);
  // A date that is stored in this order looks, in its slot, like one that a reader has formatted.
  fixture.fill(parse_table("ZT", "*ID NUMC 2, DAY DATS, HOUR TIMS"), {{"01", "26032024", "151609"}});
  EXPECT_EQ(fixture.read("ZT", {{"reader-date", "ddmmyyyy"}, {"reader-time", "SSMMHH"}}).rows[0],
            Texts({"100", "01", "20240326", "091615"}));
  EXPECT_THROW(fixture.read("ZT", {{"reader-date", "DD.MM.YY"}}), UsageError);
}

TEST(Readers, OneThatDumpsOnFloatsGivesWayToAnother) {
  auto settings = make_settings(Profile::Classic, {"RFC_READ_TABLE", "BBP_RFC_READ_TABLE"});
  settings.guesses.float_tables_dump = true;
  SandboxFixture fixture(settings);
  fixture.fill(parse_table("ZT", "*ID NUMC 2, RATE FLTP"), {{"01", "1"}});
  EXPECT_EQ(fixture.read("ZT", {{"fields", "ID"}}).figures.reader, "BBP_RFC_READ_TABLE");
}

TEST(Readers, TheDictionaryTablesServeWhereItsFunctionIsDenied) {
  auto settings = make_settings(Profile::Class2);
  const Table expected = SandboxFixture(settings).connect().describe("VBAP");
  settings.denied_functions = {"DDIF_FIELDINFO_GET"};
  const Table table = SandboxFixture(settings).connect().describe("vbap");
  const auto facts = [](const Field& f) {
    return std::tuple(f.name, f.type, f.length, f.decimals, f.key, f.description, f.conversion_exit,
                      f.reference_field);
  };
  EXPECT_TRUE(std::ranges::equal(table.fields, expected.fields, {}, facts, facts));
  EXPECT_EQ(table.kind, "TRANSP");
}

TEST(RealLayouts, AreReadExactlyWithEveryAmountOverflowing) {
  const char* shared = std::getenv("SPILE_SHARED");
  const auto directory = std::filesystem::path(shared ? shared : "") / "sap" / "dictionary";
  if (!is_directory(directory)) {
    ASSERT_EQ(std::getenv("CI"), nullptr) << directory << " is missing";
    GTEST_SKIP();
  }
  for (const Profile profile : all_profiles) {
    auto settings = make_settings(profile);
    settings.demo_tables = false;
    settings.table_directory = directory;
    settings.generated_rows = 60;
    settings.extreme_values = true;
    const SandboxFixture fixture(settings);
    int tables = 0;
    for (const auto& file : std::filesystem::directory_iterator(directory)) {
      if (file.path().extension() != ".csv") continue;
      const std::string name = file.path().stem();
      const Result result = fixture.read(name, {{"exclude", "unreadable"}, {"page-rows", "25"}});
      ASSERT_FALSE(result.rows.empty()) << name;
      EXPECT_EQ(result.sorted(), fixture.stored(name, result.columns)) << name;
      const std::size_t refused = name == "STXL" ? 1 : name == "VBAP" && profile == Profile::Classic ? 3 : 0;
      EXPECT_EQ(result.columns.size() + refused, fixture.box.describe(name).fields.size()) << name;
      if (name == "BSEG" && profile == Profile::Classic) {
        EXPECT_GE(result.figures.recovered_values, 83);
      }
      ++tables;
    }
    EXPECT_GE(tables, 16);
    EXPECT_EQ(fixture.box.counters().dumps, 0);
  }
}

}  // namespace
}  // namespace spile::testing
