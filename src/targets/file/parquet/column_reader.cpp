#include "targets/file/parquet/column_reader.hpp"

#include <array>
#include <bit>

#include "targets/file/parquet/value_conversion.hpp"

namespace spile::pages {
namespace {

/// The entries that are decoded at a time, which keeps temporary arrays in the cache.
constexpr std::size_t step_size = 1024;

int get_level_width(int max_level) { return std::bit_width(static_cast<unsigned>(max_level)); }

/// Reads the levels of a version 1 page, which are absent if their maximum is 0.
RleDecoder open_levels(ByteCursor& body, Encoding encoding, int max_level) {
  if (max_level == 0) return {};
  if (encoding != Encoding::Rle)
    throw FormatError("the Parquet encoding " + get_name(encoding) + " is not supported for levels");
  return {body.read_length_prefixed(), get_level_width(max_level)};
}

/// Appends `count` levels, and returns them.
std::span<const std::uint16_t> append_levels(RleDecoder& decoder, int max_level, std::size_t count,
                                             std::vector<std::uint16_t>& levels) {
  levels.resize(levels.size() + count);
  const auto added = std::span(levels).last(count);
  if (max_level > 0) decoder.read(added);
  require_valid(std::ranges::max(added) <= max_level, "a level exceeds its maximum");
  return added;
}

}  // namespace

ColumnReader::ColumnReader(PageReader pages, PageDecompressor& decompressor, StoredType type,
                           int max_definition_level, int max_repetition_level)
    : pages_(std::move(pages)),
      decompressor_(&decompressor),
      type_(std::move(type)),
      max_definition_level_(max_definition_level),
      max_repetition_level_(max_repetition_level) {}

ColumnArray ColumnReader::read(std::size_t count, Levels* levels) {
  if (levels != nullptr) *levels = {};
  ArrayWriter out(type_.column, count);
  append_entries(count, out, levels);
  return std::move(out).finish();
}

ColumnArray ColumnReader::read_selected(std::span<const std::int64_t> rows) {
  ArrayWriter out(type_.column, rows.size());
  for (std::int64_t next_row = 0; !rows.empty();) {
    std::size_t count = 1;
    while (count < rows.size() && rows[count] == rows[count - 1] + 1) ++count;
    skip_entries(rows[0] - next_row);
    append_entries(count, out, nullptr);
    next_row = rows[count - 1] + 1;
    rows = rows.subspan(count);
  }
  return std::move(out).finish();
}

/// Moves to a page that has entries left.
void ColumnReader::find_data_page() {
  const auto begin_page = [&](const auto& header) {
    if (!header || header->value_count < 0) throw_malformed("a data page has no valid header");
    remaining_count_ = header->value_count;
    encoding_ = header->encoding;
    is_page_open_ = false;
  };
  while (remaining_count_ == 0) {
    const PageHeader& header = pages_.read_header();
    if (header.type == PageType::Data) {
      begin_page(header.data);
    } else if (header.type == PageType::DataV2) {
      begin_page(header.data_v2);
    } else if (header.type == PageType::Dictionary && header.dictionary) {
      read_dictionary(*header.dictionary);
    } else {
      require_valid(header.type == PageType::Index, "a page has an unknown type");
    }
  }
}

void ColumnReader::read_dictionary(const DictionaryPageHeader& header) {
  require_valid(!dictionary_size_ && header.value_count >= 0, "a dictionary page is invalid");
  if (header.encoding != Encoding::Plain && header.encoding != Encoding::PlainDictionary)
    throw FormatError("the Parquet encoding " + get_name(header.encoding) +
                      " is not supported for dictionaries");
  Buffer body;
  decompressor_->decompress(pages_.get_codec(), pages_.read_body(), pages_.get_header().uncompressed_bytes,
                            body);
  const auto decoder = make_value_decoder(Encoding::Plain, type_, body.bytes());
  const StoredValues values = decoder->read(header.value_count);
  dictionary_size_ = values.count;
  if (type_.column.is_variable_length()) {
    dictionary_arrays_.assign_range(to_arrays(values));
    dictionary_ = std::move(body);
  } else {
    convert_values(type_, values, dictionary_.extend(values.count * ArrayWriter::get_width(type_.column)));
  }
}

void ColumnReader::open_page() {
  if (std::exchange(is_page_open_, true)) return;
  const PageHeader& header = pages_.get_header();
  ByteCursor stored(pages_.read_body());
  body_.clear();
  ByteCursor body;
  if (header.type == PageType::Data) {
    const DataPageHeader& page = header.data.value();
    decompressor_->decompress(pages_.get_codec(), stored.get_remaining(), header.uncompressed_bytes, body_);
    body = ByteCursor(body_.bytes());
    repetition_decoder_ = open_levels(body, page.repetition_level_encoding, max_repetition_level_);
    definition_decoder_ = open_levels(body, page.definition_level_encoding, max_definition_level_);
  } else {
    // Only the values are compressed.
    const DataPageHeaderV2& page = header.data_v2.value();
    for (const std::int32_t size : {page.repetition_level_bytes, page.definition_level_bytes})
      body_.append(stored.read_bytes(size).data(), size);
    require_valid(std::ssize(body_) <= header.uncompressed_bytes, "the levels are longer than their page");
    decompressor_->decompress(page.is_compressed.value_or(true) ? pages_.get_codec() : Codec::Uncompressed,
                              stored.get_remaining(), header.uncompressed_bytes - body_.size(), body_);
    body = ByteCursor(body_.bytes());
    repetition_decoder_ = {body.read_bytes(page.repetition_level_bytes),
                           get_level_width(max_repetition_level_)};
    definition_decoder_ = {body.read_bytes(page.definition_level_bytes),
                           get_level_width(max_definition_level_)};
  }
  index_decoder_.reset();
  value_decoder_.reset();
  if (encoding_ == Encoding::RleDictionary || encoding_ == Encoding::PlainDictionary) {
    const int width = body.get_remaining().empty() ? 0 : body.read_number<std::uint8_t>();
    index_decoder_.emplace(body.get_remaining(), width);
  }
  encoded_values_ = body.get_remaining();
}

ValueDecoder& ColumnReader::get_value_decoder() {
  if (!value_decoder_) value_decoder_ = make_value_decoder(encoding_, type_, encoded_values_);
  return *value_decoder_;
}

/// Fills and returns `scratch`, or returns no levels for a run of values.
std::span<const std::uint16_t> ColumnReader::read_flat_levels(std::span<std::uint16_t> scratch) {
  if (max_definition_level_ == 0 || definition_decoder_.try_skip_run(max_definition_level_, scratch.size()))
    return {};
  definition_decoder_.read(scratch);
  return scratch;
}

std::size_t ColumnReader::count_values(std::span<const std::uint16_t> definition_levels) const {
  const auto max_level = static_cast<std::uint16_t>(max_definition_level_);
  std::uint16_t count = 0;  // as narrow as the levels, for vectorization
  for (const std::uint16_t level : definition_levels) count += level == max_level ? 1 : 0;
  return count;
}

void ColumnReader::append_entries(std::size_t count, ArrayWriter& out, Levels* levels) {
  std::array<std::uint16_t, step_size> scratch;
  while (count > 0) {
    find_data_page();
    open_page();
    const std::size_t step = std::min({count, remaining_count_, step_size});
    std::span<const std::uint16_t> definition;
    if (levels != nullptr) {
      append_levels(repetition_decoder_, max_repetition_level_, step, levels->repetition);
      definition = append_levels(definition_decoder_, max_definition_level_, step, levels->definition);
    } else {
      definition = read_flat_levels(std::span(scratch).first(step));
    }
    const std::size_t value_count = definition.empty() ? step : count_values(definition);
    if (value_count > 0) append_values(value_count, out);
    value_count == step ? out.end_step(step) : out.end_step(definition, max_definition_level_, value_count);
    remaining_count_ -= step;
    count -= step;
  }
}

std::span<const std::string_view> ColumnReader::to_arrays(const StoredValues& values) {
  require_valid(!type_.is_always_null || values.count == 0, "a column of the null type has a value");
  if (type_.width == 0) return values.arrays;
  arrays_.resize(values.count);
  for (std::size_t i = 0; i < values.count; ++i)
    arrays_[i] = to_string_view({values.fixed + i * type_.width, type_.width});
  return arrays_;
}

void ColumnReader::append_values(std::size_t count, ArrayWriter& out) {
  const bool is_variable_length = type_.column.is_variable_length();
  if (!index_decoder_) {
    const StoredValues values = get_value_decoder().read(count);
    return is_variable_length ? out.write_arrays(to_arrays(values))
                              : convert_values(type_, values, out.get_free_space());
  }
  std::array<std::uint32_t, step_size> scratch;
  const auto indices = std::span(scratch).first(count);
  index_decoder_->read(indices);
  std::uint32_t max_index = 0;
  for (const std::uint32_t index : indices) max_index = std::max(max_index, index);
  require_valid(max_index < dictionary_size_.value_or(0), "a dictionary index is out of range");
  is_variable_length ? out.gather_arrays(dictionary_arrays_.data(), indices)
                     : out.gather_fixed(dictionary_.data(), indices);
}

void ColumnReader::skip_entries(std::size_t count) {
  std::array<std::uint16_t, step_size> scratch;
  while (count > 0) {
    find_data_page();
    if (count >= remaining_count_) {
      count -= std::exchange(remaining_count_, 0);
      continue;
    }
    open_page();
    const std::size_t step = std::min(count, step_size);
    const auto definition = read_flat_levels(std::span(scratch).first(step));
    const std::size_t value_count = definition.empty() ? step : count_values(definition);
    if (index_decoder_) {
      index_decoder_->skip(value_count);
    } else if (value_count > 0) {
      get_value_decoder().read(value_count);
    }
    remaining_count_ -= step;
    count -= step;
  }
}

}  // namespace spile::pages
