// How the generations and relatives of RFC_READ_TABLE differ.

#include <algorithm>

#include "harness.hpp"

namespace spile::sandbox {
namespace {

using enum Profile;

void fill_numbers(SandboxHarness& harness, int count) {
  harness.create_test_table({make_field("A", "DEC", 5, 2)}, std::vector<Row>(count, {"1"}));
}

TEST(Fields, OrderSlotsAndUnknownNames) {
  const struct {
    Profile profile;
    Strings slots;
    std::string unknown;
  } cases[] = {{Classic, {"A:0:5", "ID:6:4"}, "FIELD_NOT_VALID"},
               {Class1, {"ID:0:4", "A:5:5"}, ""},
               {Class2, {"A:0:7", "ID:8:4"}, "TABLE_WITHOUT_DATA"},
               {Hardened, {"A:0:7", "ID:8:4"}, "TABLE_WITHOUT_DATA"}};
  for (const auto& [profile, slots, unknown] : cases) {
    SandboxHarness harness(profile);
    fill_numbers(harness, 1);
    EXPECT_EQ(harness.read({.fields = {"A", "ID"}, .no_data = true}).fields, slots);
    EXPECT_EQ(harness.read({.fields = {"A", "NONE"}}).failure, unknown);
    EXPECT_EQ(harness.read({.table = "zt"}).failure, "TABLE_NOT_AVAILABLE");
    EXPECT_EQ(harness.read({.table = "DFIES"}).failure, "TABLE_WITHOUT_DATA");
  }
}

TEST(Fields, AStringDumpsInClassicAndIsOmittedOtherwise) {
  for (const auto& [profile, row] : {std::pair(Classic, ""), {Class1, "0001 a"}, {Class2, "0001|a"}}) {
    SandboxHarness harness(profile);
    harness.create_test_table({make_field("S", "STRING"), make_field("A", "CHAR", 1)}, {{"s", "a"}});
    EXPECT_EQ(harness.read({.no_data = true}).failure, "");
    if (profile == Classic) {
      EXPECT_EQ(harness.read({.fields = {"A"}}).failure, "!ASSIGN_CASTING_ILLEGAL_CAST");
    } else {
      EXPECT_EQ(harness.read({}).rows, Strings{row});
      EXPECT_EQ(harness.read({}).fields, (Strings{"ID:0:4", "A:5:1"}));
      EXPECT_EQ(harness.read({.et_data = true}).fields, (Strings{"ID:0:4", "S:5:0", "A:6:1"}));
    }
  }
}

TEST(Fields, FloatsDumpOnSomeClassicSystems) {
  SandboxHarness harness(
      {.profile = Classic, .readers = known_readers(), .guesses = {.float_tables_dump = true}});
  harness.create_test_table({make_field("F", "FLTP")}, {{"1"}});
  EXPECT_EQ(harness.read({.fields = {"ID"}}).failure, "!ASSIGN_BASE_WRONG_ALIGNMENT");
  EXPECT_EQ(harness.read({.fields = {"ID"}, .function = "BBP_RFC_READ_TABLE"}).rows, Strings{"0001"});
}

TEST(Fields, ALongFieldNeedsItsLength) {
  SandboxHarness harness;
  harness.create_test_table({make_field("N", "INT2"), make_field("L", "LRAW", 300)}, {{"1", "AB"}});
  EXPECT_EQ(harness.read({.fields = {"L"}}).failure, "OPTION_NOT_VALID");
  EXPECT_EQ(harness.read({.fields = {"N", "L"}}).rows, Strings{"   1 |AB" + std::string(298, '0')});
}

TEST(Width, ClassicChecksBeforeReadingAndClassOnlyIfARowMatches) {
  for (const Profile profile : {Classic, Class1, Class2}) {
    SandboxHarness harness(profile);
    harness.create_test_table({make_field("A", "CHAR", 507), make_field("B", "CHAR", 508)}, {{"a", "b"}});
    EXPECT_EQ(harness.read({.fields = {"ID", "A"}}).failure, "");
    EXPECT_EQ(harness.read({.fields = {"ID", "B"}}).failure, "DATA_BUFFER_EXCEEDED");
    EXPECT_EQ(harness.read({.fields = {"ID", "B"}, .delimiter = ""}).failure, "");
    EXPECT_EQ(harness.read({.no_data = true}).fields.size(), 3U);
    EXPECT_EQ(harness.read({.fields = {"ID", "B"}, .where = {"ID = '0002'"}}).failure,
              profile == Classic ? "DATA_BUFFER_EXCEEDED" : "");
    EXPECT_EQ(harness.read({}).failure,
              profile == Classic ? "!DATA_OFFSET_TOO_LARGE" : "DATA_BUFFER_EXCEEDED");
  }
}

TEST(Paging, SkippedRowsAreReadToo) {
  for (const Profile profile : {Classic, Class1, Class2, Hardened}) {
    SandboxHarness harness(profile);
    fill_numbers(harness, 50);
    EXPECT_EQ(harness.read({.fields = {"ID"}, .count = 2, .skips = 40, .sorted = true}).rows,
              (Strings{"0041", "0042"}));
    EXPECT_EQ(harness.counters().rows_read, 42);
    EXPECT_EQ(harness.counters().rows_returned, 2);
    EXPECT_EQ(harness.read({.count = -1}).rows.size(), 50U);
    EXPECT_TRUE(harness.read({.count = 10, .skips = 60, .sorted = true}).rows.empty());
    EXPECT_EQ(harness.read({.count = 2, .skips = 2}).text,
              profile == Hardened ? "ROWSKIPS requires GET_SORTED" : "");
    EXPECT_EQ(harness.read({.count = 2, .skips = 3, .sorted = true}).text,
              profile == Hardened ? "ROWSKIPS MOD ROWCOUNT <> 0" : "");
  }
}

TEST(Paging, OnlyGetSortedGuaranteesAnOrder) {
  SandboxHarness harness({.order = Order::Shuffled});
  fill_numbers(harness, 500);
  const Strings sample = harness.read({.count = 20}).rows;
  EXPECT_EQ(sample.size(), 20U);
  EXPECT_NE(sample, harness.read({.count = 20}).rows);
  Strings all = harness.read({}).rows;
  EXPECT_FALSE(std::ranges::is_sorted(all));
  std::ranges::sort(all);
  EXPECT_EQ(all, harness.read({.sorted = true}).rows);

  SandboxHarness inserted({.order = Order::Insertion});
  fill_numbers(inserted, 0);
  inserted.insert("ZT", {{"3", ""}, {"1", ""}, {"2", ""}});
  EXPECT_EQ(inserted.read({.fields = {"ID"}, .count = 2}).rows, (Strings{"0003", "0001"}));
}

TEST(Paging, AViewOfKeysCannotBeSorted) {
  SandboxHarness harness;
  harness.create_test_table({}, {{}}, "VIEW");
  EXPECT_EQ(harness.read({.sorted = true}).failure, "OPTION_NOT_VALID");
  EXPECT_EQ(harness.read({}).rows, Strings{"0001"});
}

TEST(Limits, ClassMemoryIncludesFullAndSkippedRows) {
  for (const auto& [profile, fails] :
       {std::pair(Classic, false), {Class1, true}, {Class2, true}, {Hardened, false}}) {
    SandboxHarness harness({.profile = profile, .session_bytes = 100'000});
    harness.create_test_table({make_field("WIDE", "CHAR", 2000)}, std::vector<Row>(100, {""}));
    const std::string dump = "!TSV_TNEW_PAGE_ALLOC_FAILED";
    EXPECT_EQ(harness.read({.fields = {"ID"}, .count = 10}).failure, "");
    EXPECT_EQ(harness.read({.fields = {"ID"}, .count = 10, .skips = 50, .sorted = true}).failure,
              fails ? dump : "");
    EXPECT_EQ(harness.read({.fields = {"ID"}}).failure, dump);
  }
}

TEST(Limits, ExaminingTooManyRowsTimesOut) {
  SandboxHarness harness({.max_examined_rows = 100});
  fill_numbers(harness, 500);
  EXPECT_EQ(harness.read({.where = {"A = '2'"}}).failure, "!TIME_OUT");
  EXPECT_EQ(harness.read({.where = {"A = '2' AND ID > '0450'"}}).failure, "");
}

TEST(Limits, AClusterIsIndexedOnlyByItsPhysicalKey) {
  for (const int physical : {0, 1}) {
    SandboxHarness harness;
    harness.create({.name = "ZT",
                    .kind = physical > 0 ? "CLUSTER" : "",
                    .fields = {as_key(make_field("A", "CHAR", 1)), as_key(make_field("B", "NUMC", 3))}},
                   {.physical_key = physical});
    for (int b = 0; b < 100; ++b) harness.insert("ZT", {{"a", std::to_string(b)}});
    EXPECT_EQ(harness.read({.where = {"A = 'a' AND B > '097'"}}).rows.size(), 2U);
    EXPECT_EQ(harness.counters().rows_examined, physical > 0 ? 100 : 2);
  }
}

TEST(Authorization, ChecksTablesFirstAndFunctionsByNameOrGroup) {
  SandboxHarness harness({.readers = known_readers(),
                          .denied_functions = {"bbpb", "Z_RFC_READ_TABLE"},
                          .denied_tables = {"nowhere"}});
  EXPECT_EQ(harness.read({.table = "NOWHERE"}).failure, "NOT_AUTHORIZED");
  EXPECT_THROW(harness.read({.table = "T001", .function = "BBP_RFC_READ_TABLE"}), AuthorizationError);
  EXPECT_THROW(harness.read({.table = "T001", .function = "Z_RFC_READ_TABLE"}), AuthorizationError);
  EXPECT_EQ(harness.read({.table = "T001"}).rows.size(), 4U);
}

TEST(ReaderVariants, HaveTheirOwnWidthsAndParameters) {
  SandboxHarness harness({.readers = known_readers(), .demo_rows = 20});
  harness.create_test_table(
      {make_field("A", "DEC", 3, 1), make_field("B", "CHAR", 900), make_field("C", "CHAR", 2000)},
      {{"-99.9", "b", ""}});
  const auto read_table2 = [&](Strings fields, std::string result) {
    return harness
        .read(
            {.fields = std::move(fields), .function = "/SAPDS/RFC_READ_TABLE2", .result = std::move(result)})
        .rows;
  };
  EXPECT_EQ(read_table2({"A"}, "TBLOUT128"), Strings{"*9-"});
  EXPECT_EQ(read_table2({"A"}, "TBLOUT512"), Strings{});
  EXPECT_EQ(read_table2({"B"}, "TBLOUT2048"), Strings{"b"});
  EXPECT_EQ(read_table2({}, "TBLOUT8192").size(), 1U);
  EXPECT_EQ(harness.read({.fields = {"A", "B"}, .function = "Z_RFC_READ_TABLE"}).rows, Strings{"*9-|b"});
  EXPECT_EQ(harness.read({.function = "/BODS/RFC_READ_TABLE"}).failure, "DATA_BUFFER_EXCEEDED");
  EXPECT_EQ(harness.read({.function = "YRFC_READ_TABLE"}).rows,
            Strings{"0001|99.9-|b" + std::string(899, ' ') + '|'});
  EXPECT_TRUE(
      harness.read({.fields = {"B"}, .function = "Z_RFC_READ_ALL"}).rows.at(0).starts_with("0001|*9-|b"));

  const auto header = harness.rows("BKPF").back();
  const ReadResult items = harness.read({.table = "BSEG",
                                         .fields = {"BELNR"},
                                         .where = {"AWKEY = '" + *header[23] + "'"},
                                         .function = "Z_RFC_READ_BSEG",
                                         .conditions = "OPTIONS_BKPF"});
  ASSERT_EQ(harness.describe("BKPF").fields[23].name, "AWKEY");
  EXPECT_EQ(items.rows, Strings(harness.rows("BSEG", "BELNR = '" + *header[2] + "'").size(), *header[2]));
}

}  // namespace
}  // namespace spile::sandbox
