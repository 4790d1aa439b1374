// Converts each flat Arrow type to the storage that Column::format() names.

#include "targets/rows/import.hpp"

#include <fmt/format.h>

#include <cmath>

#include "targets/rows/format.hpp"

namespace spile {
namespace {

ColumnArray make_view(const ArrowArray& array, std::int64_t offset) {
  const auto buffer = [&](int i) { return i < array.n_buffers ? array.buffers[i] : nullptr; };
  return {.validity = array.null_count != 0 ? static_cast<const std::uint8_t*>(buffer(0)) : nullptr,
          .values = static_cast<const std::uint8_t*>(buffer(1)),
          .data = static_cast<const char*>(buffer(2)),
          .offset = array.offset + offset};
}

double decode_half_float(std::uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? INFINITY : NAN;
  return (bits >> 15) != 0 ? -size : size;
}

/// An ISO 8601 duration.
std::string format_duration(std::int32_t months, std::int32_t days, Int128 nanos) {
  char digits[max_scalar_length];
  std::string_view seconds(digits, write_decimal(digits, nanos, 9));
  seconds = seconds.substr(0, seconds.find_last_not_of('0') + 1);
  if (seconds.ends_with('.')) seconds.remove_suffix(1);
  return fmt::format("P{}M{}DT{}S", months, days, seconds);
}

std::int64_t get_nanos_per_unit(char unit) {
  return unit == 's' ? 1'000'000'000 : unit == 'm' ? 1'000'000 : unit == 'u' ? 1000 : 1;
}

void add_converted(ColumnArrayBuilder& out, std::string_view format, const ArrowArray& array,
                   const ColumnArray& cells, std::int64_t row) {
  const auto* raw = reinterpret_cast<const char*>(cells.values);
  const auto part = [&](int width, int at, auto value) {
    std::memcpy(&value, raw + (cells.offset + row) * width + at, sizeof value);
    return value;
  };
  if (format == "U" || format == "Z") {
    out.add_bytes({cells.data + cells.at<std::int64_t>(row), cells.data + cells.at<std::int64_t>(row + 1)});
  } else if (format.starts_with('v')) {
    const auto size = static_cast<std::size_t>(part(16, 0, 0));
    out.add_bytes({size <= 12 ? raw + (cells.offset + row) * 16 + 4
                              : static_cast<const char*>(array.buffers[2 + part(16, 8, 0)]) + part(16, 12, 0),
                   size});
  } else if (format.starts_with("w:")) {
    const auto size = std::stoul(std::string(format.substr(2)));
    out.add_bytes({raw + (cells.offset + row) * size, size});
  } else if (format == "e") {
    out.add_real(decode_half_float(cells.at<std::uint16_t>(row)));
  } else if (format.starts_with("d:")) {
    out.add_number(format.ends_with(",32")   ? cells.at<std::int32_t>(row)
                   : format.ends_with(",64") ? cells.at<std::int64_t>(row)
                                             : part(32, 0, Int128{}));
  } else if (format == "tdm") {
    out.add_number(floor_divide(cells.at<std::int64_t>(row), 86'400'000));
  } else if (format.starts_with("tt")) {
    out.add_number(cells.at<std::int32_t>(row) * get_nanos_per_unit(format[2]) / 1000);
  } else if (format.starts_with("ts")) {
    out.add_number(Int128{cells.at<std::int64_t>(row)} * get_nanos_per_unit(format[2]) / 1000);
  } else if (format.starts_with("tD")) {
    out.add_bytes(format_duration(0, 0, Int128{cells.at<std::int64_t>(row)} * get_nanos_per_unit(format[2])));
  } else if (format == "tiM") {
    out.add_bytes(format_duration(cells.at<std::int32_t>(row), 0, 0));
  } else if (format == "tiD") {
    out.add_bytes(format_duration(0, part(8, 0, 0), Int128{part(8, 4, 0)} * 1'000'000));
  } else {
    out.add_bytes(format_duration(part(16, 0, 0), part(16, 4, 0), part(16, 8, std::int64_t{})));
  }
}

}  // namespace

ColumnArray import_column(const Column& column, const ArrowSchema& field, const ArrowArray& array,
                          std::int64_t offset, std::int64_t count, const std::shared_ptr<const void>& owner) {
  const std::string_view format = field.format;
  ColumnArray cells = make_view(array, offset);
  if (const std::string native_format = column.format();
      field.dictionary == nullptr && count > 0 &&
      (format == native_format || format == native_format + ",128")) {
    cells.owner = owner;
    return cells;
  }
  ColumnArrayBuilder out(column);
  if (field.dictionary != nullptr) {
    const ColumnArray dictionary_values =
        import_column(column, *field.dictionary, *array.dictionary, 0, array.dictionary->length, owner);
    const auto kind = std::string_view("csilCSIL").find(format);
    const Column index{.type = ColumnType::Integer, .bytes = 1 << (kind % 4), .is_unsigned = kind >= 4};
    for (std::int64_t row = 0; row < count; ++row) {
      cells.is_null(row)
          ? out.add_null()
          : out.add(dictionary_values, static_cast<std::int64_t>(cells.get_integer(index, row)));
    }
  } else {
    for (std::int64_t row = 0; row < count; ++row) {
      format == "n" || cells.is_null(row) ? out.add_null() : add_converted(out, format, array, cells, row);
    }
  }
  return std::move(out).finish();
}

RecordBatch BatchImporter::operator()(Batch batch) const {
  const auto owner = std::make_shared<const Batch>(std::move(batch));
  const Batch& root = *owner;
  RecordBatch rows{root->length};
  rows.columns.reserve(layout_.columns.size());
  for (std::size_t i = 0; i < layout_.columns.size(); ++i) {
    rows.columns.push_back(import_column(layout_.columns[i], *schema_->children[i], *root->children[i],
                                         root->offset, rows.count, owner));
  }
  return rows;
}

}  // namespace spile
