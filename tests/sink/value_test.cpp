#include "targets/convert/value.hpp"

#include <gtest/gtest.h>

#include <random>

#include "common/decimal.hpp"
#include "targets/convert/parse.hpp"
#include "targets/db/dialect.hpp"
#include "targets/rows/format.hpp"

namespace spile {
namespace {

/// Converts `text` for a column of type `declared`. Returns the value, NULL, or ! for a row error.
std::string convert_text(std::string_view text, std::string_view declared,
                         std::string_view dialect = "postgresql") {
  const Column from;
  const Column to = find_dialect(dialect).parse_column_type(declared);
  ColumnArrayBuilder in(from);
  in.add_bytes(text);
  ColumnArrayBuilder out(to);
  if (!ValueConverter(from, to, {}).add(out, std::move(in).finish(), 0).problem.empty()) return "!";
  const ColumnArray cells = std::move(out).finish();
  return cells.is_null(0) ? "NULL" : format_cell(to, cells, 0, {.sql = true});
}

TEST(Value, ConvertsExactlyOrFails) {
  const struct {
    std::string_view text, declared, expected, dialect = "postgresql";
  } cases[] = {
      {" 3.07500-", "numeric(9,3)", "-3.075"},
      {"0.0005", "numeric(9,3)", "!"},
      {"1000000", "numeric(9,3)", "!"},
      {"1,5", "numeric(9,3)", "!"},
      {"1.5E+3", "integer", "1500"},
      {"-1.5E-40", "numeric", "-0.00000000000000000000000000000000000000015"},
      {"0000032767", "smallint", "32767"},
      {"32768", "smallint", "!"},
      {"-1", "int unsigned", "!", "mysql"},
      {"8388608", "mediumint", "!", "mysql"},
      {"18446744073709551615", "bigint(20) unsigned", "18446744073709551615", "mysql"},
      {"0.1", "double precision", "0.1"},
      {"12345678901234567.89", "double precision", "!"},
      {"16777217", "real", "!"},
      {"20240229", "date", "2024-02-29"},
      {"20260229", "date", "!"},
      {"20260301000000", "date", "2026-03-01"},
      {"20260301091615", "date", "!"},
      {"20260301091615", "DATE", "2026-03-01 09:16:15", "oracle"},
      {"00000000", "date", "NULL"},
      {"20260301", "timestamp", "2026-03-01 00:00:00"},
      {"20260301091615.1234560", "timestamp", "2026-03-01 09:16:15.123456"},
      {"20260301091615.1234567", "timestamp", "!"},
      {"20260301091615.5", "datetime", "!", "mysql"},
      {"20400101", "timestamp", "!", "mysql"},
      {"17000101", "datetime", "!", "sqlserver"},
      {"2026-03-01T00:30:00+01:00", "timestamp(0) with time zone", "2026-02-28 23:30:00"},
      {"240000", "time", "23:59:59.999999"},
      {"240000", "time(0)", "!"},
      {"096000", "time", "!"},
      {"X", "boolean", "1"},
      {"-", "boolean", "!"},
      {"äö😀", "character varying(3)", "äö😀"},
      {"äö😀", "nvarchar(3)", "!", "sqlserver"},
      {"ä€", "varchar(2) cp1252", "ä€", "sqlserver"},
      {"äöü", "varchar(2) cp1252", "!", "sqlserver"},
      {"Łódź", "varchar(9) cp1252", "!", "sqlserver"},
      {"Łódź", "varchar(4) cp1250", "Łódź", "sqlserver"},
      {"Łódź", "text cp1252", "!", "sqlserver"},
      {"東京", "varchar(4) cp932", "東京", "sqlserver"},
      {"東京", "varchar(3) cp932", "!", "sqlserver"},
      {"Łódź", "varchar(6) cp65001", "!", "sqlserver"},
      {"Łódź", "varchar(7) cp65001", "Łódź", "sqlserver"},
      {"20790606235900", "smalldatetime", "2079-06-06 23:59:00", "sqlserver"},
      {"20790607", "smalldatetime", "!", "sqlserver"},
      {"19000101", "smalldatetime", "1900-01-01 00:00:00", "sqlserver"},
      {"18991231", "smalldatetime", "!", "sqlserver"},
      {"20260301091615", "smalldatetime", "!", "sqlserver"},
      {"12345678901234.56", "SMALLDECIMAL", "12345678901234.56", "hana"},
      {"123456789012345.67", "SMALLDECIMAL", "!", "hana"},
      {"12345678901234567", "SMALLDECIMAL", "!", "hana"},
      {"1.2345678901234567890123456789012345", "DECIMAL", "!", "hana"},
      {"1.2345678901234567890123456789012345", "NUMBER", "1.2345678901234567890123456789012345", "oracle"},
      {"1234567890123456789012345678901", "NUMERIC", "!", "bigquery"},
      {"äö", "VARCHAR2(3 BYTE)", "!", "oracle"},
  };
  for (const auto& c : cases)
    EXPECT_EQ(convert_text(c.text, c.declared, c.dialect), c.expected) << c.text << " " << c.declared;
}

TEST(Value, DecimalRoundTripsThroughText) {
  std::mt19937_64 random(5);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  for (int i = 0; i < 20'000; ++i) {
    const int scale = static_cast<int>(random() % 15);
    const Int128 value =
        (static_cast<Int128>(static_cast<std::int64_t>(random())) * (Int128{1} << 62) + random()) %
        power_of_ten(1 + static_cast<int>(random() % 31));
    char text[max_scalar_length];
    const auto number = parse_big_decimal({text, write_decimal(text, value, scale)});
    ASSERT_TRUE(number && number->to_unscaled(scale) == value &&
                parse_big_decimal(number->to_plain_string()) == number)
        << i;
  }
}

}  // namespace
}  // namespace spile
