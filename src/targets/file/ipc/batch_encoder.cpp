#include "targets/file/ipc/batch_encoder.hpp"

#include <lz4frame.h>

#include <limits>

#include "spile/error.hpp"

namespace spile::ipc {
namespace {

/// The rows of one column in one of the batches that make up a message.
struct ColumnPart {
  const ColumnArray* cells;
  std::int64_t row_count;
};
using ColumnParts = std::span<const ColumnPart>;

/// Up to 8 bits from `index`. It reads no byte beyond them.
unsigned read_bits(const std::uint8_t* bitmap, std::int64_t index, int bit_count) {
  const unsigned mask = (1U << bit_count) - 1;
  if (bitmap == nullptr) return mask;
  unsigned bits = bitmap[index / 8];
  if (index % 8 + bit_count > 8) bits |= unsigned{bitmap[index / 8 + 1]} << 8;
  return (bits >> (index % 8)) & mask;
}

/// Appends one bitmap of all parts, where a null pointer stands for set bits. Returns how many are unset.
std::int64_t append_bitmap(Buffer& body, ColumnParts parts, std::int64_t row_count,
                           const std::uint8_t* ColumnArray::* bitmap) {
  const std::size_t size = (row_count + 7) / 8;
  std::uint8_t* output = body.extend(size);
  std::memset(output, 0, size + 1);  // the excess goes to the slack
  std::int64_t set_count = 0;
  std::int64_t index = 0;
  for (const auto& [cells, count] : parts) {
    for (std::int64_t row = 0; row < count; row += 8) {
      const int bit_count = static_cast<int>(std::min<std::int64_t>(8, count - row));
      const unsigned bits = read_bits(cells->*bitmap, cells->offset + row, bit_count) << (index % 8);
      output[index / 8] |= bits;
      output[index / 8 + 1] |= bits >> 8;
      set_count += std::popcount(bits);
      index += bit_count;
    }
  }
  return row_count - set_count;
}

/// Appends nothing if no value is null. Returns the number of nulls.
std::int64_t append_validity(Buffer& body, ColumnParts parts, std::int64_t row_count) {
  if (std::ranges::all_of(parts, [](const ColumnPart& part) { return part.cells->validity == nullptr; }))
    return 0;
  const std::size_t size = body.size();
  const std::int64_t null_count = append_bitmap(body, parts, row_count, &ColumnArray::validity);
  if (null_count == 0) body.resize(size);
  return null_count;
}

void append_offsets(Buffer& body, ColumnParts parts, std::int64_t row_count) {
  auto* output = reinterpret_cast<std::int32_t*>(body.extend((row_count + 1) * sizeof(std::int32_t)));
  *output++ = 0;
  std::int64_t data_bytes = 0;
  for (const auto& [cells, count] : parts) {
    const auto shift = static_cast<std::int32_t>(data_bytes - cells->at<std::int32_t>(0));
    data_bytes += std::ssize(cells->bytes(0, count));
    if (data_bytes > std::numeric_limits<std::int32_t>::max())
      throw DataError({.problem = "one batch holds over 2 GB in one column"});
    for (std::int64_t row = 1; row <= count; ++row) *output++ = cells->at<std::int32_t>(row) + shift;
  }
}

void append_values(Buffer& body, const Column& column, ColumnParts parts) {
  for (const auto& [cells, count] : parts) {
    if (column.is_variable_length()) {
      const std::string_view bytes = cells->bytes(0, count);
      body.append(bytes.data(), bytes.size());
    } else {
      body.append(cells->values + cells->offset * column.width(), count * column.width());
    }
  }
}

}  // namespace

BatchEncoder::Result BatchEncoder::encode_batch(const RecordLayout& layout,
                                                std::span<const RecordBatch> parts) {
  std::int64_t row_count = 0;
  for (const RecordBatch& part : parts) row_count += part.count;
  body_.clear();
  std::vector<FieldNode> nodes;
  std::vector<BufferRange> buffers;
  std::size_t buffer_offset = 0;
  const auto add_buffer = [&] {
    buffers.push_back(finish_buffer(buffer_offset));
    buffer_offset = body_.size();
  };
  std::vector<ColumnPart> column_parts;
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    const Column& column = layout.columns[i];
    column_parts.clear();
    for (const RecordBatch& part : parts) {
      if (part.count > 0) column_parts.push_back({&part.columns[i], part.count});
    }
    nodes.push_back({row_count, append_validity(body_, column_parts, row_count)});
    add_buffer();
    if (column.is_variable_length()) {
      append_offsets(body_, column_parts, row_count);
      add_buffer();
    }
    if (column.type == ColumnType::Bool) {
      append_bitmap(body_, column_parts, row_count, &ColumnArray::values);
    } else {
      append_values(body_, column, column_parts);
    }
    add_buffer();
  }

  FlatTableBuilder header;
  header.add_scalar(batch_slot::length, row_count)
      .add_structs(batch_slot::nodes, nodes)
      .add_structs(batch_slot::buffers, buffers);
  if (compression_ == BodyCompression::Lz4Frame) {
    header.add_table(batch_slot::compression,
                     FlatTableBuilder().add_scalar(compression_slot::codec, BufferCodec::Lz4Frame));
  }
  return {encode_message(MessageType::RecordBatch, std::move(header), std::ssize(body_.bytes())),
          {body_.data<char>(), body_.size()}};
}

BufferRange BatchEncoder::finish_buffer(std::size_t offset) {
  const auto size = static_cast<std::int64_t>(body_.size() - offset);
  if (compression_ == BodyCompression::Lz4Frame && size > 0) {
    compressed_.resize(LZ4F_compressFrameBound(size, nullptr));
    const std::size_t frame_bytes =
        LZ4F_compressFrame(compressed_.data(), compressed_.size(), body_.data() + offset, size, nullptr);
    if (LZ4F_isError(frame_bytes) != 0) throw TargetError({.problem = LZ4F_getErrorName(frame_bytes)});
    body_.resize(offset);
    body_.append(&size, sizeof size);
    body_.append(compressed_.data(), frame_bytes);
  }
  const BufferRange range{static_cast<std::int64_t>(offset),
                          static_cast<std::int64_t>(body_.size() - offset)};
  const std::size_t padding_bytes = (alignment - body_.size() % alignment) % alignment;
  std::memset(body_.extend(padding_bytes), 0, padding_bytes);
  return range;
}

}  // namespace spile::ipc
