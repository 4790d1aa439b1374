#include "decode/column_builder.hpp"

#include <array>
#include <bit>
#include <memory>

#include "common/text.hpp"
#include "common/types.hpp"
#include "decode/cells.hpp"
#include "decode/mask.hpp"

namespace spile::decode {
namespace {

using Type = Column::Type;

constexpr std::string_view invalid_number = "not a valid number of the field's type";

constexpr std::string_view missing_currency =
    "the row that holds its currency does not exist; --stored-amounts needs no currency";

constexpr std::int64_t currency_factors[max_currency_decimals + 1] = {1,      10,      100,       1000,
                                                                      10'000, 100'000, 1'000'000, 10'000'000};

/// Correctly rounded, as is the division of two doubles that are both exact.
double convert_to_double(Int128 value, int scale) {
  constexpr std::int64_t max_exact = std::int64_t{1} << 53;
  if (scale > max_currency_decimals || value > max_exact || value < -max_exact)
    return *parse_float(format_scaled(value, scale));
  return static_cast<double>(static_cast<std::int64_t>(value)) / static_cast<double>(currency_factors[scale]);
}

constexpr auto hex_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(0xFF);
  for (std::uint8_t i = 0; i < 16; ++i) values["0123456789ABCDEF"[i]] = i;
  return values;
}();

bool is_padded_text(FieldKind kind) {
  using enum FieldKind;
  return kind == Char || kind == Numc || kind == Date || kind == Time || kind == Unknown;
}

bool has_offsets(Type type) { return type == Type::Text || type == Type::Binary; }

std::size_t get_value_bytes(Type type) {
  constexpr std::size_t sizes[] = {4, 4, 8, 16, 2, 4, 8, 8, 4, 8};
  return sizes[static_cast<int>(type)];
}

/// YYYYMMDDhhmmssfffffff as a number; zero if it is initial.
std::optional<Int128> parse_timestamp_digits(const Field& field, const ValueFormat& value_format,
                                             std::string_view cell) {
  if (field.kind == FieldKind::Packed) {
    return parse_fixed_point(field, value_format, cell).transform([&](Int128 v) {
      return v * power_of_ten(7 - field.decimals);
    });
  }
  return to_stored_text(field, value_format, cell).transform([](const std::string& text) {
    Int128 digits = 0;
    for (const char c : text) digits = is_digit(c) ? digits * 10 + (c - '0') : digits;
    return digits;
  });
}

/// Appends each cell without its padding at `text + end`, and stores its end. No cell may be longer than
/// `VectorCount` vectors. Returns the last end.
template <std::size_t VectorCount>
std::size_t copy_short_cells(std::span<const std::string_view> cells, char* text, std::size_t end,
                             std::int32_t* ends) {
  for (const std::string_view cell : cells) {
    const std::uint64_t non_spaces =
        ~match_mask<VectorCount>(std::to_address(cell.begin()), ' ') & prefix_mask(cell.size());
    std::memcpy(text + end, cell.data(), VectorCount * vector_bytes);
    end += std::bit_width(non_spaces << 1 | 1) - 1;  // a blank cell needs no branch
    *ends++ = static_cast<std::int32_t>(end);
  }
  return end;
}

/// The same for cells of any length.
std::size_t copy_long_cells(std::span<const std::string_view> cells, char* text, std::size_t end,
                            std::int32_t* ends) {
  for (const std::string_view cell : cells) {
    std::size_t size = 0;
    for (std::size_t offset = 0; offset < cell.size(); offset += vector_bytes) {
      const std::uint64_t non_spaces = ~match_mask<1>(cell.data() + offset, ' ') &
                                       prefix_mask(std::min(cell.size() - offset, vector_bytes));
      size = non_spaces != 0 ? offset + std::bit_width(non_spaces) : size;
      std::memcpy(text + end + offset, cell.data() + offset, vector_bytes);
    }
    *ends++ = static_cast<std::int32_t>(end += size);
  }
  return end;
}

struct PrivateData {
  std::array<Buffer, 3> buffers;
  std::array<const void*, 3> addresses{};
  std::vector<Batch> children;
  std::vector<ArrowArray*> pointers;
};

Batch make_array(std::unique_ptr<PrivateData> owned, std::size_t rows, std::int64_t nulls,
                 std::int64_t buffers) {
  for (std::size_t i = 0; i < 3; ++i) owned->addresses[i] = owned->buffers[i].data();
  for (auto& child : owned->children) owned->pointers.push_back(child.get());
  Batch array;
  *array.get() = {.length = static_cast<std::int64_t>(rows),
                  .null_count = nulls,
                  .n_buffers = buffers,
                  .n_children = std::ssize(owned->pointers),
                  .buffers = owned->addresses.data(),
                  .children = owned->pointers.data(),
                  .release = [](ArrowArray* self) {
                    delete static_cast<PrivateData*>(self->private_data);
                    self->release = nullptr;
                  }};
  array.get()->private_data = owned.release();
  return array;
}

}  // namespace

ColumnBuilder::ColumnBuilder(const Column& column, const ValueFormat& value_format, std::size_t rows)
    : column_(column), value_format_(value_format), rows_(rows) {
  values_.resize((rows + 1) * get_value_bytes(column.type));
  if (has_offsets(column.type)) {
    values_.data<std::int32_t>()[0] = 0;
    text_.resize(0);
  }
}

void ColumnBuilder::set_null(std::size_t position, std::string_view message) {
  if (nulls_++ == 0) std::memset(validity_.extend(rows_ / 8 + 1), 0xFF, rows_ / 8 + 1);
  validity_.data()[position / 8] &= ~(1U << position % 8);
  if (!message.empty()) diagnostics_.push_back({position, message});
}

void ColumnBuilder::end_value(std::size_t position) {
  values_.data<std::int32_t>()[position + 1] = static_cast<std::int32_t>(text_.size());
}

/// Reserves the text size extrapolated from the rows so far, to make reallocation rare.
void ColumnBuilder::reserve_text(std::size_t bytes, std::size_t cells) {
  if (text_.size() + bytes <= text_.capacity()) return;
  const std::size_t estimated_rest = size_ == 0 ? 0 : text_.size() * (rows_ - size_ - cells) / size_;
  text_.reserve(text_.size() + bytes + estimated_rest + estimated_rest / 8);
}

template <class Value, class Read>
void ColumnBuilder::fill(std::span<const std::string_view> cells, std::string_view message, Read read) {
  Value* values = values_.data<Value>() + size_;
  // Most columns of a real table are initial in most rows. If the first cell is, its repeats are not parsed.
  // Zero is the same in every currency.
  const std::size_t diagnostic_count = diagnostics_.size();
  CellMatcher initial_cell;
  bool is_initial_null = false;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (initial_cell.matches(cells[i])) {
      values[i] = values[0];
      if (is_initial_null) set_null(size_ + i, "");
      continue;
    }
    Value value{};
    const ParseStatus status = read(cells[i], i, value);
    values[i] = status == ParseStatus::Ok ? value : Value{};
    if (status != ParseStatus::Ok) set_null(size_ + i, status == ParseStatus::Invalid ? message : "");
    if (i == 0 && values[0] == Value{} && diagnostics_.size() == diagnostic_count) [[unlikely]] {
      initial_cell = CellMatcher(cells[0]);
      is_initial_null = status == ParseStatus::Null;
    }
  }
}

template <class Value>
void ColumnBuilder::fill_numbers(std::span<const std::string_view> cells,
                                 std::span<const std::int8_t> currency_decimals) {
  const Field& field = *column_.field;
  const auto [min_value, max_value] = get_value_range(field);
  const bool plain = !value_format_.digits_only && !value_format_.local && field.decimals <= 8;
  const bool grouped = value_format_.digits_only;
  const std::size_t decimals = field.decimals;
  const auto unit = static_cast<std::int64_t>(power_of_ten(plain ? field.decimals : 0));
  fill<Value>(cells, invalid_number, [&](std::string_view cell, std::size_t i, Value& result) {
    Int128 value = 0;
    const bool is_parsed =
        plain ? read_plain_number(cell, decimals, unit, value) : grouped && read_grouped_number(cell, value);
    if (!is_parsed || value < min_value || value > max_value) [[unlikely]] {
      const auto slow_result = parse_fixed_point(field, value_format_, cell);
      if (!slow_result) return ParseStatus::Invalid;
      value = *slow_result;
    }
    if (!currency_decimals.empty()) {
      if (currency_decimals[i] < 0 && value != 0) [[unlikely]] {
        diagnostics_.push_back({size_ + i, missing_currency});
        return ParseStatus::Null;
      }
      if (currency_decimals[i] >= 0) value *= currency_factors[column_.scale - currency_decimals[i]];
    }
    if constexpr (std::is_same_v<Value, double>) {
      result = convert_to_double(value, column_.scale);
    } else {
      result = static_cast<Value>(value);
    }
    return ParseStatus::Ok;
  });
}

void ColumnBuilder::fill_padded_text(std::span<const std::string_view> cells) {
  std::size_t bytes = 0;
  std::size_t max_size = 0;
  for (const auto cell : cells) {
    bytes += cell.size();
    max_size = std::max(max_size, cell.size());
  }
  reserve_text(bytes, cells.size());
  const auto copy_cells = max_size <= vector_bytes       ? copy_short_cells<1>
                          : max_size <= 2 * vector_bytes ? copy_short_cells<2>
                          : max_size <= 3 * vector_bytes ? copy_short_cells<3>
                                                         : copy_long_cells;
  text_.resize(copy_cells(cells, text_.data<char>(), text_.size(), values_.data<std::int32_t>() + size_ + 1));
}

void ColumnBuilder::fill_stored_text(std::span<const std::string_view> cells) {
  const Field& field = *column_.field;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (field.kind == FieldKind::String) {
      text_.append(cells[i].data(), cells[i].size());
    } else if (const auto text = to_stored_text(field, value_format_, cells[i])) {
      text_.append(text->data(), text->size());
    } else {
      set_null(size_ + i, "not a valid value of the field's type");
    }
    end_value(size_ + i);
  }
}

void ColumnBuilder::fill_masked(std::span<const std::string_view> cells) {
  const Field& field = *column_.field;
  if (column_.mask->get_method() == MaskMethod::Null) {
    // As offsets, these zeros make each value empty.
    const std::size_t width = get_value_bytes(column_.type);
    std::memset(values_.data() + size_ * width, 0, (cells.size() + 1) * width);
    for (std::size_t i = 0; i < cells.size(); ++i) set_null(size_ + i, "");
    return;
  }
  text_.reserve(rows_ * column_.mask->get_length(field));
  const std::int32_t* offsets = values_.data<std::int32_t>() + size_;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (i > 0 && cells[i] == cells[i - 1]) {
      text_.append(text_.data() + offsets[i - 1], offsets[i] - offsets[i - 1]);
    } else if (is_padded_text(field.kind)) {
      column_.mask->append(field, unpad(cells[i]), text_);
    } else if (field.kind == FieldKind::String) {
      column_.mask->append(field, cells[i], text_);
    } else {
      const auto stored = to_stored_text(field, value_format_, cells[i]);
      column_.mask->append(field, stored ? *stored : unpad(cells[i]), text_);
    }
    end_value(size_ + i);
  }
}

void ColumnBuilder::fill_binary(std::span<const std::string_view> cells) {
  const Field& field = *column_.field;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string_view hex = unpad(cells[i]);
    const std::size_t size = hex.size() / 2;
    std::uint8_t* bytes = text_.extend(size);
    unsigned combined_bits = 0;
    for (std::size_t offset = 0; offset < size; ++offset) {
      const unsigned high = hex_values[static_cast<std::uint8_t>(hex[2 * offset])];
      const unsigned low = hex_values[static_cast<std::uint8_t>(hex[2 * offset + 1])];
      combined_bits |= high | low;
      bytes[offset] = static_cast<std::uint8_t>(high << 4 | low);
    }
    if (combined_bits > 0xF || hex.size() % 2 != 0 ||
        (field.kind == FieldKind::Raw && std::cmp_not_equal(size, field.length))) {
      text_.resize(text_.size() - size);
      set_null(size_ + i, "not a complete hexadecimal value of the field's length");
    }
    end_value(size_ + i);
  }
}

void ColumnBuilder::fill_timestamps(std::span<const std::string_view> cells) {
  fill<std::int64_t>(
      cells, "there is no such timestamp", [&](std::string_view cell, std::size_t i, std::int64_t& value) {
        constexpr std::int64_t ticks = 10'000'000;
        const auto digits = parse_timestamp_digits(*column_.field, value_format_, cell);
        if (digits == 0) return ParseStatus::Null;
        if (!digits || *digits < 0 || *digits >= power_of_ten(21)) return ParseStatus::Invalid;
        const auto seconds = static_cast<std::int64_t>(*digits / ticks);
        const auto fraction = static_cast<std::int64_t>(*digits % ticks);
        std::int32_t days = 0;
        if (!to_epoch_days(seconds / 1'000'000, days) || !to_microseconds(seconds % 1'000'000, value))
          return ParseStatus::Invalid;
        value += days * std::int64_t{86'400'000'000} + fraction / 10;
        if (fraction % 10 != 0)
          diagnostics_.push_back({size_ + i, "the seventh decimal is dropped; --as-text keeps it", false});
        return ParseStatus::Ok;
      });
}

void ColumnBuilder::append(std::span<const std::string_view> cells,
                           std::span<const std::int8_t> currency_decimals) {
  const FieldKind kind = column_.field->kind;
  if (column_.mask) {
    fill_masked(cells);
    size_ += cells.size();
    return;
  }
  switch (column_.type) {
    case Type::Text:
      if (is_padded_text(kind)) {
        fill_padded_text(cells);
      } else {
        fill_stored_text(cells);
      }
      break;
    case Type::Date:
      fill<std::int32_t>(cells, "there is no such date",
                         [](auto cell, auto, auto& days) { return read_date(cell, days); });
      break;
    case Type::Time:
      fill<std::int64_t>(cells, "there is no such time",
                         [](auto cell, auto, auto& time) { return read_time(cell, time); });
      break;
    case Type::Decimal:
      fill_numbers<Int128>(cells, currency_decimals);
      break;
    case Type::Int16:
      fill_numbers<std::int16_t>(cells, currency_decimals);
      break;
    case Type::Int32:
      fill_numbers<std::int32_t>(cells, currency_decimals);
      break;
    case Type::Int64:
      fill_numbers<std::int64_t>(cells, currency_decimals);
      break;
    case Type::Double:
      if (kind != FieldKind::Float) {
        fill_numbers<double>(cells, currency_decimals);
        break;
      }
      fill<double>(cells, invalid_number, [](std::string_view cell, std::size_t, double& value) {
        const auto parsed = parse_float(cell);
        value = parsed.value_or(0);
        return parsed ? ParseStatus::Ok : ParseStatus::Invalid;
      });
      break;
    case Type::Binary:
      fill_binary(cells);
      break;
    case Type::Timestamp:
      fill_timestamps(cells);
  }
  size_ += cells.size();
}

void ColumnBuilder::fill_sequence(std::int64_t first) {
  for (; size_ < rows_; ++size_) values_.data<std::int64_t>()[size_] = first++;
}

void ColumnBuilder::fill_decimals(std::span<const std::int8_t> decimals) {
  std::ranges::copy(decimals, values_.data<std::int16_t>());
  size_ = decimals.size();
}

Batch ColumnBuilder::finish() {
  auto owned = std::make_unique<PrivateData>();
  owned->buffers = {std::move(validity_), std::move(values_), std::move(text_)};
  return make_array(std::move(owned), rows_, nulls_, has_offsets(column_.type) ? 3 : 2);
}

Batch make_batch(std::vector<Batch> columns, std::size_t rows) {
  auto owned = std::make_unique<PrivateData>();
  owned->children = std::move(columns);
  return make_array(std::move(owned), rows, 0, 1);
}

}  // namespace spile::decode
