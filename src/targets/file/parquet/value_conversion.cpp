#include "targets/file/parquet/value_conversion.hpp"

#include <cmath>

#include <bit>

#include "targets/rows/format.hpp"

namespace spile::pages {
namespace {

/// A conversion of _Float16 would need a newer libgcc than the packages may assume.
float widen_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 0x1F;
  const int fraction = bits & 0x3FF;
  float magnitude =
      std::ldexp(static_cast<float>(exponent == 0 ? 2 * fraction : 0x400 + fraction), exponent - 25);
  if (exponent == 0x1F) magnitude = fraction == 0 ? INFINITY : NAN;
  return (bits & 0x8000) != 0 ? -magnitude : magnitude;
}

constexpr std::int64_t micros_per_milli = 1000;
constexpr std::int64_t nanos_per_micro = 1000;
constexpr std::int64_t micros_per_day = 86'400'000'000;
constexpr std::int64_t unix_epoch_julian_day = 2'440'588;

/// Stores `convert(index)` as a `Target` for each value. Returns false if one does not fit.
template <class Target>
bool store_each(std::size_t count, std::uint8_t* out, auto convert) {
  bool fits = true;
  for (std::size_t i = 0; i < count; ++i) {
    const auto value = convert(i);
    const auto stored = static_cast<Target>(value);
    if constexpr (sizeof value > sizeof stored) fits &= stored == value;
    std::memcpy(out + i * sizeof stored, &stored, sizeof stored);
  }
  return fits;
}

template <class Source>
bool convert_integers(const StoredType& type, const StoredValues& values, std::uint8_t* out) {
  const auto load = [fixed = values.fixed](std::size_t i) {
    return load_unaligned<Source>(fixed + i * sizeof(Source));
  };
  const std::size_t count = values.count;
  const bool is_unsigned = type.column.is_unsigned;
  if (type.is_millis)
    return store_each<std::int64_t>(count, out,
                                    [=](std::size_t i) { return Int128{load(i)} * micros_per_milli; });
  switch (type.column.width()) {
    case 1:
      return is_unsigned ? store_each<std::uint8_t>(count, out, load)
                         : store_each<std::int8_t>(count, out, load);
    case 2:
      return is_unsigned ? store_each<std::uint16_t>(count, out, load)
                         : store_each<std::int16_t>(count, out, load);
    case sizeof(Source):
      std::memcpy(out, values.fixed, count * sizeof(Source));
      return true;
    default:
      return store_each<Int128>(count, out, load);
  }
}

/// Big-endian two's complement of any length. It loads 16 bytes.
Int128 decode_decimal(std::string_view bytes) {
  constexpr std::size_t max_size = sizeof(Int128);
  for (; bytes.size() > max_size; bytes.remove_prefix(1))
    require_valid(bytes[0] == ((bytes[1] & 0x80) != 0 ? '\xFF' : '\0'), "a decimal exceeds 128 bits");
  require_valid(!bytes.empty(), "a decimal has no bytes");
  const std::uint8_t* first = to_bytes(bytes).data();
  const auto bits = static_cast<unsigned __int128>(std::byteswap(load_unaligned<std::uint64_t>(first)))
                        << 64 |
                    std::byteswap(load_unaligned<std::uint64_t>(first + 8));
  return static_cast<Int128>(bits) >> 8 * (max_size - bytes.size());
}

/// The nanoseconds of the day, and then the Julian day.
Int128 decode_int96_micros(const std::uint8_t* bytes) {
  const Int128 days = load_unaligned<std::int32_t>(bytes + sizeof(std::int64_t)) - unix_epoch_julian_day;
  return days * micros_per_day + floor_divide(load_unaligned<std::int64_t>(bytes), nanos_per_micro);
}

bool try_convert(const StoredType& type, const StoredValues& values, std::uint8_t* out) {
  const auto get_value = [fixed = values.fixed, width = type.width](std::size_t i) {
    return Bytes(fixed + i * width, width);
  };
  switch (type.physical) {
    case PhysicalType::Int32:
      return convert_integers<std::int32_t>(type, values, out);
    case PhysicalType::Int64:
      return convert_integers<std::int64_t>(type, values, out);
    case PhysicalType::Int96:
      return store_each<std::int64_t>(
          values.count, out, [=](std::size_t i) { return decode_int96_micros(get_value(i).data()); });
    case PhysicalType::ByteArray:
      return store_each<Int128>(values.count, out,
                                [&](std::size_t i) { return decode_decimal(values.arrays[i]); });
    case PhysicalType::FixedLenByteArray:
      if (type.column.type == ColumnType::Real)
        return store_each<float>(values.count, out, [=](std::size_t i) {
          return widen_half(load_unaligned<std::uint16_t>(get_value(i).data()));
        });
      return store_each<Int128>(values.count, out,
                                [=](std::size_t i) { return decode_decimal(to_string_view(get_value(i))); });
    default:
      std::memcpy(out, values.fixed, values.count * type.width);
      return true;
  }
}

}  // namespace

void convert_values(const StoredType& type, const StoredValues& values, std::uint8_t* out) {
  if (!try_convert(type, values, out))
    throw FormatError("column " + type.column.name + " has a value outside the range of its type");
}

}  // namespace spile::pages
