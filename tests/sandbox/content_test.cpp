#include <algorithm>
#include <set>

#include "harness.hpp"

namespace spile::sandbox {
namespace {

TEST(Content, EveryBuiltInTableHasRowsThatTheReaderReturns) {
  SandboxHarness harness({.demo_rows = 200});
  for (const auto& name : harness.tables()) {
    SCOPED_TRACE(name);
    // These are empty, restricted or read-only by design; tests/catalog reads them.
    const Table table = harness.describe(name);
    if (table.kind == "STOB" || (table.kind == "VIEW" && name != "DD02V") || name == "KONV" || name == "MSEG")
      continue;
    const auto rows = harness.rows(name);
    EXPECT_FALSE(rows.empty());
    EXPECT_EQ(harness.read({.table = name, .et_data = true}).rows.size(), rows.size());
    harness.upsert(name, rows);
    EXPECT_TRUE(harness.rows(name) == rows) << "generated values must be in their stored form";
  }
}

TEST(Content, BsegIsAsWideAsARealOne) {
  const Table table = Sandbox().describe("BSEG");
  EXPECT_EQ(table.fields.size(), 371U);
  EXPECT_EQ(std::ranges::count(table.fields, "CURR", &Field::type), 83);
  int width = 0;
  for (const auto& field : table.fields) width += field.length;
  EXPECT_NEAR(width, 2825, 25);
}

TEST(Content, ItemsBelongToHeaders) {
  for (const int count : {1, 7, 200, 213}) {
    const Sandbox sandbox({.demo_rows = count});
    for (const auto& [header, item, key_size] :
         {std::tuple("VBAK", "VBAP", 2), {"BKPF", "BSEG", 4}, {"CDHDR", "CDPOS", 4}}) {
      const auto keys = [&](const char* table) {
        std::set<Row> found;
        for (const Row& row : sandbox.rows(table)) found.emplace(row.begin(), row.begin() + key_size);
        return found;
      };
      EXPECT_EQ(keys(header), keys(item)) << item << count;
    }
    EXPECT_EQ(std::ssize(sandbox.rows("VBAP")), count);
  }
}

TEST(Content, TheSeedDecidesTheRows) {
  const auto rows = [](std::uint64_t seed) { return Sandbox({.seed = seed, .demo_rows = 40}).rows("VBAP"); };
  EXPECT_EQ(rows(1), rows(1));
  EXPECT_NE(rows(1), rows(2));
}

TEST(Content, BenchTablesHaveTheirShape) {
  using Keys = BenchTable::Keys;
  using Values = BenchTable::Values;
  for (const int columns : {2, 5, 45, 55, 371}) {
    for (const Keys keys : {Keys::Range, Keys::Clustered, Keys::Random}) {
      for (const Values values : {Values::Mixed, Values::NotAscii, Values::MostlyBlank, Values::Decimals}) {
        SCOPED_TRACE(testing::Message() << columns << ' ' << int(keys) << ' ' << int(values));
        SandboxHarness harness({.demo_tables = false, .bench_tables = {{"ZT", columns, 30, keys, values}}});
        EXPECT_EQ(std::ssize(harness.describe("ZT").fields), columns);
        const auto rows = harness.rows("ZT");
        harness.upsert("ZT", rows);
        EXPECT_TRUE(harness.rows("ZT") == rows);
        const ReadResult response = harness.read({});
        EXPECT_EQ(response.failure, columns <= 55 ? "" : "DATA_BUFFER_EXCEEDED");
        EXPECT_EQ(response.rows.size(), columns <= 55 ? 30U : 0U);
      }
    }
  }
}

bool has_value(const Value& value) { return value->find_first_not_of("0.") != std::string::npos; }

TEST(Content, SparseTablesHaveSevenInTenColumnsInitialInNearlyAllRows) {
  using enum BenchTable::Values;
  for (const auto& [values, expected_count] : {std::pair(Sparse, 257), std::pair(Filled, 0)}) {
    Sandbox sandbox({.demo_tables = false,
                     .bench_tables = {{.name = "ZT", .columns = 371, .rows = 2000, .values = values}}});
    const auto rows = sandbox.rows("ZT");
    std::vector<std::size_t> sparse_columns;
    for (std::size_t column = 0; column < 371; ++column) {
      const auto count = std::ranges::count_if(rows, [&](const Row& row) { return has_value(row[column]); });
      if (count < 20) sparse_columns.push_back(column);
      EXPECT_TRUE(count < 20 || count == 2000 || column == 3) << column;  // 3 is AEDAT
    }
    EXPECT_EQ(std::ssize(sparse_columns), expected_count);
    const auto unusual_row_count = std::ranges::count_if(rows, [&](const Row& row) {
      return std::ranges::any_of(sparse_columns, [&](std::size_t column) { return has_value(row[column]); });
    });
    EXPECT_NEAR(static_cast<double>(unusual_row_count), values == Sparse ? 20 : 0, 12);
  }
}

TEST(Content, GeneratesDistinctKeysOfEveryType) {
  Sandbox sandbox;
  for (const Field& field :
       {make_field("K", "CHAR", 2), make_field("K", "NUMC", 3), make_field("K", "DATS"),
        make_field("K", "TIMS"), make_field("K", "DEC", 3, 1), make_field("K", "INT2"),
        make_field("K", "RAW", 16), make_field("K", "UTCLONG"), make_field("K", "SSTRING", 9)}) {
    sandbox.create({.name = "ZT", .fields = {as_key(field)}});
    sandbox.generate("ZT", 90);
    sandbox.generate("ZT", 210);
    EXPECT_EQ(sandbox.rows("ZT").size(), 300U) << field.type;
  }
  sandbox.create({.name = "ZT", .fields = {as_key(make_field("K", "NUMC", 1))}});
  EXPECT_THROW(sandbox.generate("ZT", 11), UsageError);
}

TEST(Content, OnlyExtremeValuesOverflowClassicSlots) {
  for (const bool extreme : {false, true}) {
    SandboxHarness harness(Profile::Classic);
    harness.create_test_table({make_field("A", "CURR", 13, 2), make_field("B", "DEC", 3, 1),
                               make_field("C", "DEC", 9, 5), make_field("D", "DEC", 3)},
                              {});
    harness.generate("ZT", 200, extreme);
    for (const char* name : {"A", "B", "C", "D"}) {
      const auto rows = harness.read({.fields = {name}}).rows;
      EXPECT_EQ(std::ranges::any_of(rows, [](const auto& row) { return row.contains('*'); }), extreme)
          << name;
    }
  }
}

TEST(Content, AFileKeepsGeneratedTablesUntilTheyAreWrittenTo) {
  const std::string path = testing::TempDir() + "spile-sandbox-" + std::to_string(getpid());
  const auto count = [&](std::int64_t rows, bool remove) {
    Sandbox sandbox({.bench_tables = {{"ZT", 5, rows}}, .database = path});
    const auto found = sandbox.rows("ZT").size();
    EXPECT_THROW(Sandbox({.database = path}), UsageError);
    if (remove) sandbox.remove("ZT", {});
    return found;
  };
  EXPECT_EQ(count(10, false), 10U);
  EXPECT_EQ(count(10, true), 10U);
  EXPECT_EQ(count(10, false), 10U);
  EXPECT_EQ(count(20, false), 20U);
  std::remove(path.c_str());
}

}  // namespace
}  // namespace spile::sandbox
