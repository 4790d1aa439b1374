#include "targets/file/parquet/stored_type.hpp"

#include <fmt/format.h>

#include <array>
#include <bit>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "targets/file/parquet/byte_cursor.hpp"
#include "targets/file/parquet/field_id.hpp"

namespace spile::pages {
namespace {

using enum PhysicalType;

constexpr int max_precision = 38;
constexpr std::size_t int96_bytes = 12;

[[noreturn]] void throw_unsupported(const SchemaElement& leaf, std::string_view annotation) {
  throw FormatError(fmt::format("column {} has the unsupported Parquet type {} ({})", leaf.name,
                                get_name(leaf.type.value()), annotation));
}

/// The equivalent of the annotation that older writers use.
LogicalType to_logical_type(const SchemaElement& leaf, ConvertedType converted) {
  using enum ConvertedType;
  const TimeType millis{true, {.millis = Empty{}}};
  const TimeType micros{true, {.micros = Empty{}}};
  if (converted == Utf8 || converted == Enum || converted == Json) return {.string = Empty{}};
  if (converted == Bson) return {.bson = Empty{}};
  if (converted == Decimal)
    return {.decimal = DecimalType{leaf.scale.value_or(0), leaf.precision.value_or(0)}};
  if (converted == Date) return {.date = Empty{}};
  if (converted == TimeMillis || converted == TimeMicros)
    return {.time = converted == TimeMillis ? millis : micros};
  if (converted == TimestampMillis || converted == TimestampMicros)
    return {.timestamp = converted == TimestampMillis ? millis : micros};
  if (converted < Uint8 || converted > ConvertedType::Int64) throw_unsupported(leaf, get_name(converted));
  const int index = std::to_underlying(converted) - std::to_underlying(Uint8);
  return {.integer = IntegerType{static_cast<std::int8_t>(8 << index % 4), converted >= Int8}};
}

StoredType parse_physical_type(const SchemaElement& leaf) {
  const PhysicalType physical = leaf.type.value();
  switch (physical) {
    case Boolean:
      return {{.type = ColumnType::Bool}, physical, 1};
    case Int32:
      return {{.type = ColumnType::Integer, .bytes = 4}, physical, 4};
    case Int64:
      return {{.type = ColumnType::Integer}, physical, 8};
    case Int96:
      return {{.type = ColumnType::Timestamp}, physical, int96_bytes};  // nanoseconds would end in 2262
    case Float:
      return {{.type = ColumnType::Real, .bytes = 4}, physical, 4};
    case Double:
      return {{.type = ColumnType::Real}, physical, 8};
    case ByteArray:
      return {{.type = ColumnType::Binary}, physical, 0};
    case FixedLenByteArray:
      require_valid(leaf.type_length > 0, "a FIXED_LEN_BYTE_ARRAY column has no length");
      return {{.type = ColumnType::Binary}, physical, static_cast<std::size_t>(leaf.type_length.value_or(0))};
  }
  throw_unsupported(leaf, "unknown physical type");
}

void apply_time_type(StoredType& type, const SchemaElement& leaf, const TimeType& time,
                     ColumnType column_type) {
  const bool is_timestamp = column_type == ColumnType::Timestamp;
  type.is_millis = time.unit.millis.has_value();
  if ((!type.is_millis && !time.unit.micros && !time.unit.nanos) || (type.is_millis && time.unit.nanos) ||
      type.physical != (type.is_millis && !is_timestamp ? Int32 : Int64))
    throw_unsupported(leaf, is_timestamp ? "TIMESTAMP" : "TIME");
  type.column = {.type = column_type,
                 .nanos = time.unit.nanos.has_value(),
                 .zone = is_timestamp && time.is_adjusted_to_utc ? "UTC" : ""};
}

void apply_logical_type(StoredType& type, const SchemaElement& leaf, const LogicalType& logical) {
  const auto require_supported = [&](bool is_supported, std::string_view annotation) {
    if (!is_supported) throw_unsupported(leaf, annotation);
  };
  if (logical.string || logical.enumeration || logical.json) {
    require_supported(type.physical == ByteArray, "STRING");
    type.column = {.type = ColumnType::Text};
  } else if (logical.decimal) {
    const auto [scale, precision] = *logical.decimal;
    require_supported((type.is_byte_array() || type.column.type == ColumnType::Integer) && precision > 0 &&
                          precision <= max_precision && scale >= 0 && scale <= max_precision,
                      fmt::format("DECIMAL({}, {})", precision, scale));
    type.column = {.type = ColumnType::Decimal, .precision = precision, .scale = scale};
  } else if (logical.date) {
    require_supported(type.physical == Int32, "DATE");
    type.column = {.type = ColumnType::Date};
  } else if (logical.time) {
    apply_time_type(type, leaf, *logical.time, ColumnType::Time);
  } else if (logical.timestamp) {
    apply_time_type(type, leaf, *logical.timestamp, ColumnType::Timestamp);
  } else if (logical.integer) {
    const auto [bits, is_signed] = *logical.integer;
    require_supported(bits == 64 ? type.physical == Int64
                                 : type.physical == Int32 && (bits == 8 || bits == 16 || bits == 32),
                      fmt::format("INTEGER({})", bits));
    type.column = {.type = ColumnType::Integer, .bytes = bits / 8, .is_unsigned = !is_signed};
  } else if (logical.float16) {
    require_supported(type.physical == FixedLenByteArray && type.width == 2, "FLOAT16");
    type.column = {.type = ColumnType::Real, .bytes = 4};
  } else if (logical.null) {
    type.column = {.type = ColumnType::Text};
    type.is_always_null = true;
  } else {
    require_supported(
        type.is_byte_array() && (logical.bson || logical.uuid || logical.geometry || logical.geography),
        "unknown logical type");
  }
}

void set_decimal_type(SchemaElement& element, const Column& column) {
  element.type = column.precision <= 9 ? Int32 : column.precision <= 18 ? Int64 : FixedLenByteArray;
  if (element.type == FixedLenByteArray) {
    int bytes = 1;
    while (power_of_ten(column.precision) >> (8 * bytes - 1) != 0) ++bytes;
    element.type_length = bytes;
  }
  element.converted_type = ConvertedType::Decimal;
  element.scale = column.scale;
  element.precision = column.precision;
  element.logical_type = {.decimal = DecimalType{column.scale, column.precision}};
}

void set_integer_type(SchemaElement& element, const Column& column) {
  element.type = column.bytes == 8 ? Int64 : Int32;
  if (column.bytes >= 4 && !column.is_unsigned) return;
  const ConvertedType first = column.is_unsigned ? ConvertedType::Uint8 : ConvertedType::Int8;
  element.converted_type = static_cast<ConvertedType>(std::to_underlying(first) +
                                                      std::countr_zero(static_cast<unsigned>(column.bytes)));
  element.logical_type = {.integer =
                              IntegerType{static_cast<std::int8_t>(8 * column.bytes), !column.is_unsigned}};
}

}  // namespace

StoredType parse_stored_type(const SchemaElement& leaf) {
  StoredType type = parse_physical_type(leaf);
  if (leaf.logical_type) {
    apply_logical_type(type, leaf, *leaf.logical_type);
  } else if (leaf.converted_type) {
    apply_logical_type(type, leaf, to_logical_type(leaf, *leaf.converted_type));
  }
  type.column.name = leaf.name;
  type.column.nullable = leaf.repetition != Repetition::Required;
  if (leaf.field_id >= 0)
    set_metadata(type.column.metadata, field_id_key, std::to_string(leaf.field_id.value_or(0)));
  return type;
}

SchemaElement make_schema_element(const Column& column) {
  SchemaElement element{.type = Int64,
                        .repetition = column.nullable ? Repetition::Optional : Repetition::Required,
                        .name = column.name};
  if (const auto id = parse_integer(find_metadata(column.metadata, field_id_key)).value_or(-1);
      id >= 0 && std::in_range<std::int32_t>(id))
    element.field_id = static_cast<std::int32_t>(id);
  const TimeUnit unit = column.nanos ? TimeUnit{.nanos = Empty{}} : TimeUnit{.micros = Empty{}};
  switch (column.type) {
    case ColumnType::Bool:
      element.type = Boolean;
      break;
    case ColumnType::Integer:
      set_integer_type(element, column);
      break;
    case ColumnType::Real:
      element.type = column.bytes == 4 ? Float : Double;
      break;
    case ColumnType::Decimal:
      set_decimal_type(element, column);
      break;
    case ColumnType::Number:
    case ColumnType::Text:
      element.converted_type = ConvertedType::Utf8;
      element.logical_type = {.string = Empty{}};
      [[fallthrough]];
    case ColumnType::Binary:
      element.type = ByteArray;
      break;
    case ColumnType::Date:
      element.type = Int32;
      element.converted_type = ConvertedType::Date;
      element.logical_type = {.date = Empty{}};
      break;
    case ColumnType::Time:
      element.logical_type = {.time = TimeType{false, unit}};
      break;
    case ColumnType::Timestamp:
      if (!column.nanos) element.converted_type = ConvertedType::TimestampMicros;
      element.logical_type = {.timestamp = TimeType{!column.zone.empty(), unit}};
      break;
  }
  return element;
}

}  // namespace spile::pages
