#include "targets/file/ipc/data_type.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "targets/file/format_error.hpp"

namespace spile::ipc {
namespace {

using enum DataType::Storage;

enum class TimeUnit : std::int16_t { Second, Millisecond, Microsecond, Nanosecond };

void check_parameter(bool is_valid, std::string_view name, int value) {
  if (!is_valid) throw FormatError(fmt::format("an Arrow type has the unsupported {} {}", name, value));
}

/// Reads the enum in the first slot. `codes` has the format character of each of its values.
char decode_unit(const FlatTable& parameters, std::string_view codes, std::int16_t default_value) {
  const auto unit = parameters.get_scalar(0, default_value);
  check_parameter(unit >= 0 && unit < std::ssize(codes), "unit or precision", unit);
  return codes[unit];
}

char decode_time_unit(const FlatTable& parameters, TimeUnit default_unit) {
  return decode_unit(parameters, "smun", std::to_underlying(default_unit));
}

DataType decode_integer_type(const FlatTable& parameters) {
  const auto bit_width = parameters.get_scalar<std::int32_t>(0);
  check_parameter(std::ranges::contains(std::array{8, 16, 32, 64}, bit_width), "integer width", bit_width);
  const Column column{
      .type = ColumnType::Integer, .bytes = bit_width / 8, .is_unsigned = !parameters.get_bool(1)};
  return {column.format(), FixedWidth, bit_width};
}

DataType decode_decimal_type(const FlatTable& parameters) {
  const auto precision = parameters.get_scalar<std::int32_t>(0);
  const auto bit_width = parameters.get_scalar<std::int32_t>(2, 128);
  check_parameter(precision > 0, "decimal precision", precision);
  check_parameter(std::ranges::contains(std::array{32, 64, 128, 256}, bit_width), "decimal width", bit_width);
  return {fmt::format("d:{},{},{}", precision, parameters.get_scalar<std::int32_t>(1), bit_width), FixedWidth,
          bit_width};
}

DataType decode_time_type(const FlatTable& parameters) {
  const char unit = decode_time_unit(parameters, TimeUnit::Millisecond);
  const auto bit_width = parameters.get_scalar<std::int32_t>(1, 32);
  check_parameter(bit_width == (unit == 's' || unit == 'm' ? 32 : 64), "time width", bit_width);
  return {std::string("tt") + unit, FixedWidth, bit_width};
}

DataType decode_timestamp_type(const FlatTable& parameters) {
  constexpr std::size_t max_zone_bytes = 255;
  const std::string_view zone = parameters.get_string(1);
  if (zone.size() > max_zone_bytes || zone.contains('\0'))
    throw FormatError("an Arrow timestamp has an invalid time zone");
  return {fmt::format("ts{}:{}", decode_time_unit(parameters, TimeUnit::Second), zone), FixedWidth, 64};
}

}  // namespace

DataType decode_type(TypeTag tag, const FlatTable& parameters) {
  switch (tag) {
    case TypeTag::Null:
      return {"n", None};
    case TypeTag::Bool:
      return {"b", FixedWidth, 1};
    case TypeTag::Int:
      return decode_integer_type(parameters);
    case TypeTag::FloatingPoint: {
      const char precision = decode_unit(parameters, "efg", 0);
      return {{precision}, FixedWidth, 16 << (precision - 'e')};
    }
    case TypeTag::Decimal:
      return decode_decimal_type(parameters);
    case TypeTag::Date: {
      const char unit = decode_unit(parameters, "Dm", 1);
      return {std::string("td") + unit, FixedWidth, unit == 'D' ? 32 : 64};
    }
    case TypeTag::Time:
      return decode_time_type(parameters);
    case TypeTag::Timestamp:
      return decode_timestamp_type(parameters);
    case TypeTag::Duration:
      return {std::string("tD") + decode_time_unit(parameters, TimeUnit::Millisecond), FixedWidth, 64};
    case TypeTag::Interval: {
      constexpr std::string_view units = "MDn";
      const char unit = decode_unit(parameters, units, 0);
      return {std::string("ti") + unit, FixedWidth, 32 << units.find(unit)};
    }
    case TypeTag::FixedSizeBinary: {
      const auto width = parameters.get_scalar<std::int32_t>(0);
      check_parameter(width >= 0, "binary width", width);
      return {fmt::format("w:{}", width), FixedWidth, std::int64_t{8} * width};
    }
    case TypeTag::Binary:
      return {"z", Offsets, 32};
    case TypeTag::Utf8:
      return {"u", Offsets, 32};
    case TypeTag::LargeBinary:
      return {"Z", Offsets, 64};
    case TypeTag::LargeUtf8:
      return {"U", Offsets, 64};
    case TypeTag::BinaryView:
      return {"vz", Views, 128};
    case TypeTag::Utf8View:
      return {"vu", Views, 128};
    default:
      check_parameter(tag >= TypeTag::Null && tag <= TypeTag::LargeListView, "tag", std::to_underlying(tag));
      return {"+", None};
  }
}

std::pair<TypeTag, FlatTableBuilder> encode_type(const Column& column) {
  const TimeUnit unit = column.nanos ? TimeUnit::Nanosecond : TimeUnit::Microsecond;
  FlatTableBuilder parameters;
  switch (column.type) {
    case ColumnType::Bool:
      return {TypeTag::Bool, parameters};
    case ColumnType::Integer:
      return {TypeTag::Int, parameters.add_scalar(0, 8 * column.bytes).add_scalar(1, !column.is_unsigned)};
    case ColumnType::Real:
      return {TypeTag::FloatingPoint, parameters.add_scalar<std::int16_t>(0, column.bytes == 4 ? 1 : 2)};
    case ColumnType::Decimal:
      return {TypeTag::Decimal,
              parameters.add_scalar(0, column.precision).add_scalar(1, column.scale).add_scalar(2, 128)};
    case ColumnType::Binary:
      return {TypeTag::Binary, parameters};
    case ColumnType::Date:
      return {TypeTag::Date, parameters.add_scalar<std::int16_t>(0, 0)};
    case ColumnType::Time:
      return {TypeTag::Time, parameters.add_scalar(0, unit).add_scalar(1, 64)};
    case ColumnType::Timestamp:
      if (!column.zone.empty()) parameters.add_string(1, column.zone);
      return {TypeTag::Timestamp, parameters.add_scalar(0, unit)};
    default:
      return {TypeTag::Utf8, parameters};
  }
}

}  // namespace spile::ipc
