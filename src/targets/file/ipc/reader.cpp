#include "targets/file/ipc/reader.hpp"

#include <fmt/format.h>

#include "targets/file/format_error.hpp"

namespace spile::ipc {
namespace {

std::string read_footer(const InputFile& file) {
  constexpr std::int64_t trailer_bytes = sizeof(std::int32_t) + file_magic.size();
  const std::int64_t footer_end = file.get_size() - trailer_bytes;
  const std::string trailer = footer_end < alignment ? "" : file.read_range(footer_end, trailer_bytes);
  if (trailer.ends_with("FEA1")) throw FormatError("Feather version 1 is not supported");
  if (!trailer.ends_with(file_magic)) throw FormatError("it is not an Arrow file, or it is truncated");
  const auto footer_bytes = load_value<std::int32_t>(trailer, 0);
  if (footer_bytes < 0 || footer_bytes > footer_end - alignment)
    throw FormatError(fmt::format("its Arrow footer has the invalid length {}", footer_bytes));
  return file.read_range(footer_end - footer_bytes, footer_bytes);
}

class FileSource final : public RowSource {
 public:
  explicit FileSource(FileReader reader) : reader_(std::move(reader)) {}

  const RecordLayout& layout() const override { return reader_.get_layout(); }
  std::optional<RecordBatch> next() override {
    if (batch_index_ == reader_.get_batch_count()) return std::nullopt;
    return columns_ ? reader_.read_columns(batch_index_++, *columns_) : reader_.read_batch(batch_index_++);
  }
  bool select_columns(const std::vector<int>& indices) override {
    columns_ = indices;
    return true;
  }

 private:
  FileReader reader_;
  std::optional<std::vector<int>> columns_;
  std::size_t batch_index_ = 0;
};

class StreamSource final : public RowSource {
 public:
  StreamSource(std::shared_ptr<InputFile> file, std::int64_t size, std::string operation,
               const Message& schema)
      : file_(std::move(file)),
        size_(size),
        operation_(std::move(operation)),
        decoder_(decode_schema(schema.get_header(MessageType::Schema))),
        offset_(schema.body.offset + schema.body.size) {}

  const RecordLayout& layout() const override { return decoder_.get_layout(); }

  std::optional<RecordBatch> next() override try {
    while (const auto message = read_message(*file_, offset_, size_)) {
      offset_ = message->body.offset + message->body.size;
      if (message->type != MessageType::DictionaryBatch) return decoder_.read_batch(*file_, *message);
      decoder_.read_dictionary(*file_, *message);
    }
    return std::nullopt;
  } catch (const FormatError& error) {
    error.throw_for(operation_);
  }

 private:
  std::shared_ptr<InputFile> file_;
  std::int64_t size_;
  std::string operation_;
  BatchDecoder decoder_;
  std::int64_t offset_;
};

}  // namespace

FileReader::FileReader(std::shared_ptr<InputFile> file, std::string operation)
    : file_(std::move(file)), operation_(std::move(operation)) {
  try {
    const std::string bytes = read_footer(*file_);
    const FlatTable footer(bytes);
    decoder_ = std::make_unique<BatchDecoder>(decode_schema(footer.get_table(footer_slot::schema)));
    blocks_ = footer.get_structs<Block>(footer_slot::record_batches);
    for (const Block& block : footer.get_structs<Block>(footer_slot::dictionaries))
      decoder_->read_dictionary(*file_, read_block(block));
  } catch (const FormatError& error) {
    error.throw_for(operation_);
  }
}

RecordBatch FileReader::read_batch(std::size_t batch_index) const try {
  return decoder_->read_batch(*file_, read_block(blocks_.at(batch_index)));
} catch (const FormatError& error) {
  error.throw_for(operation_);
}

RecordBatch FileReader::read_columns(std::size_t batch_index, std::span<const int> indices) const try {
  return decoder_->read_columns(*file_, read_block(blocks_.at(batch_index)), indices);
} catch (const FormatError& error) {
  error.throw_for(operation_);
}

Message FileReader::read_block(const Block& block) const {
  return read_required_message(*file_, block.offset, file_->get_size());
}

std::unique_ptr<RowSource> read_file_rows(std::shared_ptr<InputFile> file, std::string operation) {
  return std::make_unique<FileSource>(FileReader(std::move(file), std::move(operation)));
}

std::unique_ptr<RowSource> read_stream_rows(std::shared_ptr<InputFile> file, std::int64_t size,
                                            const std::string& operation) try {
  if (size > file->get_size())
    throw FormatError(fmt::format("it has {} bytes, expected {}", file->get_size(), size));
  const Message schema = read_required_message(*file, 0, size);
  return std::make_unique<StreamSource>(std::move(file), size, operation, schema);
} catch (const FormatError& error) {
  error.throw_for(operation);
}

}  // namespace spile::ipc
