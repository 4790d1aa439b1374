#include "targets/file/parquet/row_removal.hpp"

#include <deque>
#include <future>
#include <set>

#include "targets/file/parquet/packing.hpp"
#include "targets/file/parquet/stored_chunk.hpp"

namespace spile {
namespace {

using namespace pages;
using DataPage = StoredChunk::DataPage;

/// Columns in progress at a time, which also overlaps the requests to an object store.
constexpr int parallel_column_count = 6;

/// Erases the elements at the ascending `indices`.
void erase_indices(std::vector<std::uint16_t>& values, std::span<const std::size_t> indices) {
  if (indices.empty()) return;
  std::uint16_t* out = values.data() + indices[0];
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const std::size_t end = i + 1 < indices.size() ? indices[i + 1] : values.size();
    out = std::copy(values.data() + indices[i] + 1, values.data() + end, out);
  }
  values.resize(out - values.data());
}

/// Removes rows from one column chunk. Its dictionary and statistics keep no trace of their values.
class ChunkFilter {
 public:
  ChunkFilter(StoredChunk& stored, const StoredType& type, Compression codec)
      : stored_(stored),
        type_(type.physical),
        is_nullable_(type.column.nullable),
        is_signed_(type.has_signed_order()),
        compressor_(codec) {}

  /// Encodes only the pages with a removed row. Nothing if most pages have one, or if the dictionary or the
  /// `statistics` would change.
  std::optional<EncodedChunk> patch(const Statistics& statistics) {
    const auto is_changed = [](const DataPage& page) { return !page.removed_rows.empty(); };
    if (2 * std::ranges::count_if(stored_.pages, is_changed) > std::ssize(stored_.pages) ||
        !statistics.null_count || type_ == PhysicalType::Boolean || type_ == PhysicalType::Float ||
        type_ == PhysicalType::Double)
      return std::nullopt;
    EncodedChunk chunk{.dictionary = stored_.dictionary,
                       .dictionary_size = stored_.dictionary_values.size(),
                       .null_count = *statistics.null_count};
    if (statistics.min && statistics.max) chunk.min_max.emplace(*statistics.min, *statistics.max);
    std::set<std::uint16_t> removed_indices;
    std::set<std::string_view> removed_bounds;
    for (const DataPage& page : stored_.pages) {
      if (!is_changed(page)) {
        chunk.pages.push_back({page.compressed, page.bytes, page.rows, page.is_dictionary_encoded});
        continue;
      }
      auto& content = stored_.decode(page);
      chunk.null_count -= std::ssize(page.removed_rows) - std::ssize(content.removed_values);
      begin_page(page, content);
      if (page.is_dictionary_encoded) {
        for (const std::size_t value : content.removed_values) removed_indices.insert(content.numbers[value]);
        erase_indices(content.numbers, content.removed_values);
        write_dictionary_indices(page_, content.numbers, chunk.dictionary_size);
      } else {
        copy_plain_values(content, [&](Bytes value, bool is_removed) {
          for (const auto* bound : {&statistics.min, &statistics.max}) {
            if (is_removed && *bound == to_text(value)) removed_bounds.insert(**bound);
          }
        });
      }
      end_page(page, chunk);
    }
    if (!are_still_present(std::move(removed_indices), std::move(removed_bounds))) return std::nullopt;
    return chunk;
  }

  EncodedChunk rebuild() {
    constexpr std::uint16_t unused = 0xFFFF;
    require_valid(stored_.dictionary_values.size() < unused, "a dictionary is larger than Spile writes");
    std::vector<std::uint16_t> new_indices(stored_.dictionary_values.size(), unused);
    EncodedChunk chunk;
    for (const DataPage& page : stored_.pages) {
      auto& content = stored_.decode(page);
      chunk.null_count += static_cast<std::int64_t>(page.rows - page.removed_rows.size() -
                                                    (content.value_count - content.removed_values.size()));
      begin_page(page, content);
      if (page.is_dictionary_encoded) {
        erase_indices(content.numbers, content.removed_values);
        for (std::uint16_t& index : content.numbers) {
          if (index >= new_indices.size() || new_indices[index] == unused) [[unlikely]] {
            require_valid(index < new_indices.size(), "a dictionary index is out of range");
            const Bytes value = stored_.dictionary_values[index];
            new_indices[index] = chunk.dictionary_size++;
            chunk.dictionary.append(value.data(), value.size());
            extend_min_max(value, chunk);
          }
          index = new_indices[index];
        }
        write_dictionary_indices(page_, content.numbers, chunk.dictionary_size);
      } else if (type_ == PhysicalType::Boolean) {
        erase_indices(content.numbers, content.removed_values);
        for (const std::uint8_t value : content.numbers) extend_min_max({&value, 1}, chunk);
        write_bit_packed(page_, content.numbers, 1);
      } else {
        copy_plain_values(content, [&](Bytes value, bool is_removed) {
          if (!is_removed) extend_min_max(value, chunk);
        });
      }
      end_page(page, chunk);
    }
    return chunk;
  }

 private:
  /// Without the length prefix.
  std::string_view to_text(Bytes value) const {
    return to_string_view(value).substr(stored_.width > 0 ? 0 : sizeof(std::uint32_t));
  }

  /// An integer that orders as the value does. For text it is only the first byte.
  Int128 to_ordered(Bytes value) const {
    if (type_ == PhysicalType::Int32)
      return is_signed_ ? Int128{load_unaligned<std::int32_t>(value.data())}
                        : load_unaligned<std::uint32_t>(value.data());
    if (type_ == PhysicalType::Int64)
      return is_signed_ ? Int128{load_unaligned<std::int64_t>(value.data())}
                        : load_unaligned<std::uint64_t>(value.data());
    if (type_ == PhysicalType::Float) return flip_negative_float(load_unaligned<std::int32_t>(value.data()));
    if (type_ == PhysicalType::Double) return flip_negative_float(load_unaligned<std::int64_t>(value.data()));
    if (type_ == PhysicalType::ByteArray) return to_text(value).empty() ? -1 : value[sizeof(std::uint32_t)];
    Int128 number = static_cast<std::int8_t>(value[0]);  // NOLINT(*-signed-char-misuse): it has the sign
    for (const std::uint8_t byte : value.subspan(1)) number = number * 256 + byte;
    return number;
  }

  void extend_min_max(Bytes value, EncodedChunk& chunk) {
    const Int128 number = to_ordered(value);
    if (number > min_ && number < max_) return;
    const std::string_view text = to_text(value);
    if (!chunk.min_max) {
      chunk.min_max.emplace(text, text);
      min_ = max_ = number;
    }
    auto& [min_text, max_text] = *chunk.min_max;
    if (stored_.width > 0 ? number > max_ : number >= max_ && text > max_text) {
      std::tie(max_, max_text) = std::tie(number, text);
    } else if (stored_.width > 0 ? number < min_ : number <= min_ && text < min_text) {
      std::tie(min_, min_text) = std::tie(number, text);
    }
  }

  /// Calls `visit(value, is_removed)` for each value, and appends the others to the page.
  void copy_plain_values(const StoredChunk::Content& content, auto visit) {
    Bytes values = content.plain_values;
    const std::uint8_t* run = values.data();
    auto removed = content.removed_values.begin();
    for (std::size_t i = 0; i < content.value_count; ++i) {
      const Bytes value = stored_.take_value(values);
      const bool is_removed = removed != content.removed_values.end() && *removed == i;
      visit(value, is_removed);
      if (!is_removed) continue;
      page_.append(run, value.data() - run);
      run = values.data();
      ++removed;
    }
    page_.append(run, values.data() - run);
  }

  /// Whether the rows that stay have these dictionary indices and plain values. Most show in the first page.
  bool are_still_present(std::set<std::uint16_t> indices, std::set<std::string_view> values) {
    std::vector<std::uint8_t> is_used(std::size_t{1} << 16);
    for (const DataPage& page : stored_.pages) {
      if (page.is_dictionary_encoded ? indices.empty() : values.empty()) continue;
      auto& content = stored_.decode(page);
      if (page.is_dictionary_encoded) {
        erase_indices(content.numbers, content.removed_values);
        for (const std::uint16_t index : content.numbers) is_used[index] = 1;
        std::erase_if(indices, [&](std::uint16_t index) { return is_used[index] != 0; });
        continue;
      }
      page_.clear();
      copy_plain_values(content, [&](Bytes value, bool is_removed) {
        if (!is_removed && !values.empty()) values.erase(to_text(value));
      });
    }
    return indices.empty() && values.empty();
  }

  void begin_page(const DataPage& page, StoredChunk::Content& content) {
    page_.clear();
    if (!content.levels.empty()) erase_indices(content.levels, page.removed_rows);
    if (is_nullable_) write_levels(page_, content.levels, page.rows - page.removed_rows.size());
  }

  void end_page(const DataPage& page, EncodedChunk& chunk) {
    if (const std::size_t row_count = page.rows - page.removed_rows.size(); row_count > 0)
      chunk.pages.push_back(
          {compressor_.compress(page_), page_.size(), row_count, page.is_dictionary_encoded});
  }

  StoredChunk& stored_;
  PhysicalType type_;
  bool is_nullable_;
  bool is_signed_;
  PageCompressor compressor_;
  Buffer page_;
  Int128 min_ = 0;
  Int128 max_ = 0;
};

}  // namespace

void write_remaining_rows(ParquetFileWriter& writer, Compression codec, const InputFile& file,
                          const RowGroup& group, std::span<const std::int64_t> removed_rows) {
  const std::vector<StoredType>& types = writer.get_types();
  const auto filter_column = [&](int index) {
    const ChunkMetadata& metadata = group.columns[index].metadata;
    StoredChunk stored(file, metadata, types[index], removed_rows);
    ChunkFilter filter(stored, types[index], codec);
    auto patched = metadata.statistics ? filter.patch(*metadata.statistics) : std::nullopt;
    return patched ? std::move(*patched) : filter.rebuild();
  };
  std::deque<std::future<EncodedChunk>> pending;
  int next_column = 0;
  writer.write_row_group(group.row_count - std::ssize(removed_rows), [&](int column) {
    for (; next_column < column + parallel_column_count && next_column < std::ssize(types); ++next_column)
      pending.push_back(std::async(std::launch::async, filter_column, next_column));
    auto chunk = std::move(pending.front());
    pending.pop_front();
    return chunk.get();
  });
}

}  // namespace spile
