#include "targets/file/ipc/writer.hpp"

#include "targets/file/ipc/schema.hpp"
#include "targets/file/ipc/schema_message.hpp"

namespace spile::ipc {

Writer::Writer(RecordLayout layout, Container container, BodyCompression compression, WriteBytes write_bytes)
    : layout_(std::move(layout)),
      container_(container),
      write_bytes_(std::move(write_bytes)),
      encoder_(compression) {}

void Writer::write_batch(std::span<const RecordBatch> parts) {
  write_schema_once();
  const auto [metadata, body] = encoder_.encode_batch(layout_, parts);
  if (container_ == Container::File) {
    blocks_.push_back({.offset = written_bytes_,
                       .metadata_bytes = static_cast<std::int32_t>(metadata.size()),
                       .body_bytes = std::ssize(body)});
  }
  write(metadata);
  write(body);
}

void Writer::finish() {
  write_schema_once();
  write(end_of_stream);
  if (container_ == Container::Stream) return;
  std::string footer = FlatTableBuilder()
                           .add_scalar(footer_slot::version, metadata_version)
                           .add_table(footer_slot::schema, encode_schema(layout_))
                           .add_structs(footer_slot::dictionaries, std::vector<Block>())
                           .add_structs(footer_slot::record_batches, blocks_)
                           .serialize();
  append_value(footer, static_cast<std::int32_t>(footer.size()));
  write(footer.append(file_magic));
}

void Writer::write_schema_once() {
  if (written_bytes_ > 0) return;
  if (container_ == Container::File)
    write(std::string(file_magic).append(alignment - file_magic.size(), '\0'));
  write(encode_schema_message(layout_));
}

void Writer::write(std::string_view bytes) {
  if (!bytes.empty()) write_bytes_(bytes);
  written_bytes_ += std::ssize(bytes);
}

}  // namespace spile::ipc
