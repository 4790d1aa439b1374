#include "targets/file/ipc/batch_decoder.hpp"

#include <fmt/format.h>

#include <limits>

#include "targets/file/format_error.hpp"
#include "targets/file/ipc/array.hpp"
#include "targets/file/ipc/body_reader.hpp"

namespace spile::ipc {
namespace {

using enum DataType::Storage;

std::int64_t get_length(const FlatTable& batch) {
  const auto length = batch.get_scalar<std::int64_t>(batch_slot::length);
  if (length < 0 || length >= std::numeric_limits<std::int32_t>::max())
    throw FormatError(fmt::format("an Arrow batch has the unsupported row count {}", length));
  return length;
}

/// The arrays of one RecordBatch table, which has one for each of `types`.
class ArrayReader {
 public:
  ArrayReader(const InputFile& file, BufferRange body, const FlatTable& batch,
              std::span<const DataType> types, bool reads_whole_body)
      : types_(types),
        row_count_(get_length(batch)),
        nodes_(batch.get_structs<FieldNode>(batch_slot::nodes)),
        ranges_(batch.get_structs<BufferRange>(batch_slot::buffers)),
        body_(file, body, batch, reads_whole_body) {
    const auto variadic_counts = batch.get_structs<std::uint64_t>(batch_slot::variadic_buffer_counts);
    auto variadic_count = variadic_counts.begin();
    for (const DataType& type : types) {
      std::size_t buffer_count = type.storage == None ? 0 : type.storage == Offsets ? 3 : 2;
      if (type.storage == Views) {
        if (variadic_count == variadic_counts.end() || *variadic_count > ranges_.size()) throw_mismatch();
        buffer_count += *variadic_count++;
      }
      first_buffers_.push_back(first_buffers_.back() + buffer_count);
    }
    if (nodes_.size() != types.size() || first_buffers_.back() != ranges_.size() ||
        !std::ranges::all_of(nodes_, [&](const FieldNode& node) { return node.length == row_count_; }))
      throw_mismatch();
    // No buffer bounds the length of an array of the null type.
    constexpr std::int64_t max_rows_without_body = 1 << 24;
    if (row_count_ > max_rows_without_body && body.size == 0) throw_mismatch();
  }

  std::int64_t get_row_count() const { return row_count_; }

  ColumnArray read_array(std::size_t index, const Column& column) {
    std::vector<std::string_view> buffers;
    for (std::size_t i = first_buffers_[index]; i < first_buffers_[index + 1]; ++i)
      buffers.push_back(body_.read_buffer(ranges_[i]));
    return decode_array(column, types_[index], nodes_[index], buffers, body_.get_owner());
  }

 private:
  [[noreturn]] static void throw_mismatch() {
    throw FormatError("the arrays of an Arrow batch do not match its schema or its row count");
  }

  std::span<const DataType> types_;
  std::int64_t row_count_;
  std::vector<FieldNode> nodes_;
  std::vector<BufferRange> ranges_;
  std::vector<std::size_t> first_buffers_{0};
  BodyReader body_;
};

}  // namespace

BatchDecoder::BatchDecoder(StoredSchema schema)
    : schema_(std::move(schema)), dictionaries_(schema_.fields.size()) {
  for (const StoredField& field : schema_.fields) {
    all_indices_.push_back(static_cast<int>(array_types_.size()));
    array_types_.push_back(field.index_type.value_or(field.type));
  }
}

void BatchDecoder::read_dictionary(const InputFile& file, const Message& message) {
  const FlatTable header = message.get_header(MessageType::DictionaryBatch);
  const auto id = header.get_scalar<std::int64_t>(dictionary_batch_slot::id);
  bool is_used = false;
  for (const int index : all_indices_) {
    const StoredField& field = schema_.fields[index];
    if (!field.index_type || field.dictionary_id != id) continue;
    is_used = true;
    auto& chunks = dictionaries_[index];
    if (!header.get_bool(dictionary_batch_slot::is_delta)) chunks.clear();
    ArrayReader arrays(file, message.body, header.get_table(dictionary_batch_slot::data), {&field.type, 1},
                       true);
    chunks.push_back({chunks.empty() ? 0 : chunks.back().first_index + chunks.back().size,
                      arrays.get_row_count(), arrays.read_array(0, schema_.layout.columns[index])});
  }
  if (!is_used) throw FormatError(fmt::format("no column has the Arrow dictionary {}", id));
}

RecordBatch BatchDecoder::read_batch(const InputFile& file, const Message& message) const {
  return read_columns(file, message, all_indices_);
}

RecordBatch BatchDecoder::read_columns(const InputFile& file, const Message& message,
                                       std::span<const int> indices) const {
  ArrayReader arrays(file, message.body, message.get_header(MessageType::RecordBatch), array_types_,
                     indices.size() == all_indices_.size());
  RecordBatch rows{arrays.get_row_count()};
  for (const int index : indices) {
    const Column& column = schema_.layout.columns[index];
    if (const auto& index_type = schema_.fields[index].index_type) {
      const Column index_column = parse_column_format(column.name, index_type->format);
      rows.columns.push_back(
          expand_dictionary(index, index_column, arrays.read_array(index, index_column), rows.count));
    } else {
      rows.columns.push_back(arrays.read_array(index, column));
    }
  }
  return rows;
}

ColumnArray BatchDecoder::expand_dictionary(int index, const Column& index_column, const ColumnArray& indices,
                                            std::int64_t row_count) const {
  const auto& chunks = dictionaries_[index];
  const std::int64_t size = chunks.empty() ? 0 : chunks.back().first_index + chunks.back().size;
  ColumnArrayBuilder values(schema_.layout.columns[index]);
  for (std::int64_t row = 0; row < row_count; ++row) {
    if (indices.is_null(row)) {
      values.add_null();
      continue;
    }
    const auto position = static_cast<std::int64_t>(indices.get_integer(index_column, row));
    if (position < 0 || position >= size) {
      throw FormatError(fmt::format("column {} has the index {} into a dictionary of {} values",
                                    index_column.name, position, size));
    }
    const auto chunk =
        std::prev(std::ranges::upper_bound(chunks, position, {}, &DictionaryChunk::first_index));
    values.add(chunk->values, position - chunk->first_index);
  }
  return std::move(values).finish();
}

}  // namespace spile::ipc
