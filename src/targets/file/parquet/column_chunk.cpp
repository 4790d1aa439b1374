#include "targets/file/parquet/column_chunk.hpp"

#include <array>
#include <bit>
#include <numeric>

#include "spile/error.hpp"
#include "targets/file/parquet/packing.hpp"

namespace spile::pages {
namespace {

using Key = Dictionary::Key;
using Bits = unsigned __int128;

/// Limits are checked after this many rows.
constexpr std::size_t step_rows = 1024;
constexpr std::size_t max_page_rows = 1 << 16;
constexpr std::size_t length_bytes = 4;
/// The longest text that fits a key beside its length.
constexpr std::size_t max_inline_text_length = sizeof(Key) - 1;

constexpr auto all_indices = [] {
  std::array<std::uint16_t, step_rows> indices{};
  std::ranges::iota(indices, 0);
  return indices;
}();

constexpr auto text_masks = [] {
  std::array<Bits, max_inline_text_length + 1> masks{};
  for (std::size_t size = 0; size <= max_inline_text_length; ++size) masks[size] = (Bits{1} << 8 * size) - 1;
  return masks;
}();

Key make_key(Bits bits) { return {static_cast<std::uint64_t>(bits), static_cast<std::uint64_t>(bits >> 64)}; }

/// Writes 16 bytes, of which the first `bytes` are significant.
void store_number(std::uint8_t* at, Int128 value, int bytes) {
  Key bits = make_key(value);
  if (bytes > 8) {
    const Key top = make_key(static_cast<Bits>(value) << 8 * (16 - bytes));
    bits = {std::byteswap(top.high), std::byteswap(top.low)};
  }
  std::memcpy(at, &bits, sizeof bits);
}

std::string encode_number(Int128 value, int bytes) {
  std::array<std::uint8_t, sizeof value> stored{};
  store_number(stored.data(), value, bytes);
  return {stored.begin(), stored.begin() + bytes};
}

/// The first bytes usually decide, without a call of memcmp().
bool is_less(std::string_view left, std::string_view right) {
  if (left.empty() || right.empty() || left[0] == right[0]) return left < right;
  return static_cast<std::uint8_t>(left[0]) < static_cast<std::uint8_t>(right[0]);
}

std::uint16_t* extend_numbers(Buffer& buffer, std::size_t count) {
  return reinterpret_cast<std::uint16_t*>(buffer.extend(count * sizeof(std::uint16_t)));
}

}  // namespace

void append_text(Buffer& out, std::string_view text) {
  const auto length = static_cast<std::uint32_t>(text.size());
  std::uint8_t* at = out.extend(length_bytes + length);
  std::memcpy(at, &length, length_bytes);
  std::ranges::copy(text, reinterpret_cast<char*>(at) + length_bytes);
}

void write_levels(Buffer& page, std::span<const std::uint16_t> levels, std::size_t row_count, int width) {
  const std::size_t start = page.size();
  page.extend(length_bytes);
  levels.empty() ? write_rle_run(page, 1, row_count, width) : write_rle_hybrid(page, levels, width);
  const auto length = static_cast<std::uint32_t>(page.size() - start - length_bytes);
  std::memcpy(page.data() + start, &length, length_bytes);
}

void write_dictionary_indices(Buffer& page, std::span<const std::uint16_t> indices,
                              std::size_t dictionary_size) {
  const int width = std::bit_width(std::max<std::size_t>(dictionary_size, 2) - 1);
  *page.extend(1) = width;
  write_rle_hybrid(page, indices, width);
}

void ColumnChunk::add(const ColumnArray& cells, std::int64_t count) {
  ColumnArray remaining{cells.validity, cells.values, cells.data, cells.offset};
  std::array<std::uint16_t, step_rows> scratch;
  for (auto left = static_cast<std::size_t>(count); left > 0;) {
    std::size_t step = std::min(left, step_rows);
    while (column_->is_variable_length() && step > 1 && remaining.bytes(0, step).size() > options_.page_bytes)
      step /= 2;
    if (const RowIndices non_null = add_levels(remaining, step, scratch); !non_null.empty())
      add_values(remaining, non_null);
    remaining.offset += static_cast<std::int64_t>(step);
    rows_ += step;
    left -= step;

    const bool is_dictionary_full =
        is_dictionary_encoded_ &&
        std::max(encoded_.dictionary.size(), dictionary_.size() * sizeof(Key)) > options_.dictionary_bytes;
    if (is_dictionary_full || values_.size() >= options_.page_bytes || rows_ >= max_page_rows) end_page();
    if (is_dictionary_full) {
      is_dictionary_encoded_ = false;
      dictionary_ = {};
      text_starts_ = std::vector<std::uint32_t>();
    }
  }
}

/// Appends the definition levels, and returns the indices of the non-null values.
ColumnChunk::RowIndices ColumnChunk::add_levels(const ColumnArray& cells, std::size_t count,
                                                std::span<std::uint16_t> scratch) {
  if (cells.validity == nullptr) {
    if (!levels_.empty()) levels_.resize(rows_ + count, 1);
    return std::span(all_indices).first(count);
  }
  levels_.resize(rows_ + count, 1);
  std::uint16_t* const levels = levels_.data() + rows_;
  std::size_t non_null = 0;
  for (std::size_t i = 0; i < count; ++i) {
    scratch[non_null] = static_cast<std::uint16_t>(i);
    non_null += levels[i] = !cells.is_null(i);
  }
  encoded_.null_count += static_cast<std::int64_t>(count - non_null);
  if (non_null < count && !column_->nullable)
    throw TargetError({.problem = "column " + column_->name + " is not nullable, but contains a null"});
  return scratch.first(non_null);
}

void ColumnChunk::add_values(const ColumnArray& cells, RowIndices non_null) {
  if (column_->is_variable_length()) return add_texts(cells, non_null);
  if (column_->type == ColumnType::Bool) {
    std::ranges::transform(non_null, extend_numbers(values_, non_null.size()),
                           [&](auto i) { return cells.get_bool(i); });
    for (const auto i : non_null) extend_min_max(cells.get_bool(i), cells.get_bool(i), 1);
    return;
  }
  // Floats are encoded by their bit patterns.
  if (column_->type == ColumnType::Real) {
    return column_->bytes == 4 ? add_numbers<std::int32_t, true>(cells, non_null, 4)
                               : add_numbers<std::int64_t, true>(cells, non_null, 8);
  }
  const bool is_unsigned = column_->is_unsigned;
  switch (column_->width()) {
    case 1:
      return is_unsigned ? add_numbers<std::uint8_t>(cells, non_null, 4)
                         : add_numbers<std::int8_t>(cells, non_null, 4);
    case 2:
      return is_unsigned ? add_numbers<std::uint16_t>(cells, non_null, 4)
                         : add_numbers<std::int16_t>(cells, non_null, 4);
    case 4:
      return is_unsigned ? add_numbers<std::uint32_t>(cells, non_null, 4)
                         : add_numbers<std::int32_t>(cells, non_null, 4);
    case 8:
      return is_unsigned ? add_numbers<std::uint64_t>(cells, non_null, 8)
                         : add_numbers<std::int64_t>(cells, non_null, 8);
    default:
      return add_numbers<Int128>(cells, non_null, options_.number_bytes);
  }
}

template <class Source, bool IsReal>
void ColumnChunk::add_numbers(const ColumnArray& cells, RowIndices non_null, int bytes) {
  const ColumnArray local{.values = cells.values +
                                    cells.offset * sizeof(Source)};  // a copy that no store can alias
  const auto to_ordered = [](Source value) {
    if constexpr (IsReal) return flip_negative_float(value);
    return value;
  };
  Source min_value = to_ordered(local.at<Source>(non_null[0]));
  Source max_value = min_value;
  const auto store = [&](std::uint8_t* at, Source value) {
    min_value = std::min(min_value, to_ordered(value));
    max_value = std::max(max_value, to_ordered(value));
    store_number(at, value, bytes);
  };
  if (is_dictionary_encoded_) {
    std::uint16_t* out = extend_numbers(values_, non_null.size());
    for (const auto i : non_null) {
      const auto value = local.at<Source>(i);
      *out++ = dictionary_.get_or_insert(
          make_key(value), [](auto) { return true; },
          [&] { store(encoded_.dictionary.extend(bytes), value); });
    }
    encoded_.dictionary_size = dictionary_.size();
  } else {
    std::uint8_t* out = values_.extend(non_null.size() * bytes);
    for (const auto i : non_null) store(std::exchange(out, out + bytes), local.at<Source>(i));
  }
  if (std::cmp_less(bytes, sizeof(Source))) {
    const Int128 bound = Int128{1} << (8 * bytes - 1);
    if (min_value < -bound || max_value >= bound)
      throw TargetError(
          {.problem = "column " + column_->name + " has a value with more digits than its precision"});
  }
  extend_min_max(min_value, max_value, bytes);
}

void ColumnChunk::extend_min_max(Int128 min_value, Int128 max_value, int bytes) {
  const auto [low, high] = number_min_max_.value_or(std::pair<Int128, Int128>(min_value, max_value));
  number_min_max_ = {std::min<Int128>(low, min_value), std::max<Int128>(high, max_value)};
  number_bytes_ = bytes;
}

void ColumnChunk::add_texts(const ColumnArray& cells, RowIndices non_null) {
  const ColumnArray local{.values = cells.values + cells.offset * sizeof(std::int32_t), .data = cells.data};
  const auto store = [&](Buffer& out, std::string_view text) {
    append_text(out, text);
    if (!encoded_.min_max) encoded_.min_max.emplace(text, text);
    if (is_less(text, encoded_.min_max->first)) encoded_.min_max->first = text;
    if (is_less(encoded_.min_max->second, text)) encoded_.min_max->second = text;
  };
  if (!is_dictionary_encoded_) {
    for (const auto i : non_null) store(values_, local.bytes(i));
    return;
  }
  const char* const end = std::to_address(local.bytes(non_null.back()).end());
  std::uint16_t* const out = extend_numbers(values_, non_null.size());
  const auto insert = [&](std::string_view text) {
    text_starts_.push_back(encoded_.dictionary.size() + length_bytes);
    store(encoded_.dictionary, text);
  };
  RowIndices positions = std::span(all_indices).first(non_null.size());
  std::array<std::uint16_t, step_rows> filled_positions;
  // With fewer bytes than values some are empty, and usually most. Those share one lookup.
  if (end - local.bytes(non_null.front()).data() < std::ssize(non_null)) {
    std::fill_n(out, non_null.size(),
                dictionary_.get_or_insert({}, [](auto) { return true; }, [&] { insert(""); }));
    std::size_t filled_count = 0;
    for (const auto position : positions) {
      filled_positions[filled_count] = position;
      filled_count += local.bytes(non_null[position]).empty() ? 0 : 1;
    }
    positions = std::span(filled_positions).first(filled_count);
  }
  for (const auto position : positions) {
    const std::string_view text = local.bytes(non_null[position]);
    const auto on_insert = [&] { insert(text); };
    if (text.size() > max_inline_text_length) [[unlikely]] {
      const auto equals = [&](std::uint16_t number) {
        return text == std::string_view(encoded_.dictionary.data<char>() + text_starts_[number], text.size());
      };
      out[position] =
          dictionary_.get_or_insert({std::hash<std::string_view>()(text), ~text.size()}, equals, on_insert);
      continue;
    }
    Bits bits = 0;
    if (end - text.data() >= std::ssize(text_masks)) {
      std::memcpy(&bits, text.data(), sizeof bits);
      bits &= text_masks[text.size()];
    } else {
      for (std::size_t at = 0; at < text.size(); ++at)
        bits |= Bits{static_cast<std::uint8_t>(text[at])} << 8 * at;
    }
    out[position] = dictionary_.get_or_insert(
        make_key(bits | Bits{text.size()} << 8 * max_inline_text_length), [](auto) { return true; },
        on_insert);
  }
  encoded_.dictionary_size = dictionary_.size();
}

void ColumnChunk::end_page() {
  if (rows_ == 0) return;
  Buffer page;
  if (column_->nullable) write_levels(page, levels_, rows_);
  const std::span numbers(values_.data<std::uint16_t>(), values_.size() / sizeof(std::uint16_t));
  if (is_dictionary_encoded_) {
    write_dictionary_indices(page, numbers, dictionary_.size());
  } else if (column_->type == ColumnType::Bool) {
    write_bit_packed(page, numbers, 1);
  } else {
    page.append(values_.data(), values_.size());
  }
  encoded_.pages.push_back(
      {options_.compressor->compress(page), page.size(), std::exchange(rows_, 0), is_dictionary_encoded_});
  levels_.clear();
  values_.clear();
}

EncodedChunk ColumnChunk::finish() {
  end_page();
  if (number_min_max_) {
    const auto encode = [&](Int128 value) {
      if (column_->type == ColumnType::Real) {
        value = number_bytes_ == 4 ? flip_negative_float(static_cast<std::int32_t>(value))
                                   : flip_negative_float(static_cast<std::int64_t>(value));
      }
      return encode_number(value, number_bytes_);
    };
    encoded_.min_max.emplace(encode(number_min_max_->first), encode(number_min_max_->second));
  }
  return std::exchange(*this, {*column_, options_}).encoded_;
}

}  // namespace spile::pages
