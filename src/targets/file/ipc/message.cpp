#include "targets/file/ipc/message.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "targets/file/format_error.hpp"

namespace spile::ipc {
namespace {

namespace message_slot {
constexpr int version = 0, header_type = 1, header = 2, body_length = 3, custom_metadata = 4;
}

constexpr std::int32_t continuation_marker = -1;

void check_size(std::int64_t size, std::int64_t available_bytes, std::int64_t offset) {
  if (size >= 0 && size <= available_bytes) return;
  throw FormatError(
      fmt::format("the Arrow message at offset {} is truncated or has an invalid length", offset));
}

void check_metadata_version(std::int16_t version) {
  if (version == metadata_version || version == metadata_version - 1) return;
  throw FormatError(fmt::format("Arrow metadata version V{} is not supported, only V4 and V5", version + 1));
}

}  // namespace

std::string encode_message(MessageType type, FlatTableBuilder header, std::int64_t body_bytes) {
  const std::string metadata = FlatTableBuilder()
                                   .add_scalar(message_slot::version, metadata_version)
                                   .add_scalar(message_slot::header_type, type)
                                   .add_table(message_slot::header, std::move(header))
                                   .add_scalar(message_slot::body_length, body_bytes)
                                   .serialize();
  std::string bytes;
  append_value(bytes, continuation_marker);
  append_value(bytes, static_cast<std::int32_t>(metadata.size()));
  return bytes + metadata;
}

FlatTable Message::get_header(MessageType expected) const {
  if (type != expected) {
    throw FormatError(fmt::format("an Arrow message has the header type {}, expected {}",
                                  static_cast<int>(type), static_cast<int>(expected)));
  }
  return FlatTable(metadata).get_table(message_slot::header);
}

std::optional<Message> read_message(const InputFile& file, std::int64_t offset, std::int64_t end_offset) {
  // One request to an object store covers the metadata of most messages.
  constexpr std::int64_t first_read_bytes = 16 << 10;
  check_size(offset, end_offset, offset);
  const std::int64_t available_bytes = end_offset - offset;
  if (available_bytes == 0) return std::nullopt;
  const std::string head = file.read_range(offset, std::min(available_bytes, first_read_bytes));
  check_size(4, available_bytes, offset);
  // Arrow before 0.15 wrote no continuation marker.
  const std::int64_t prefix_bytes = load_value<std::int32_t>(head, 0) == continuation_marker ? 8 : 4;
  check_size(prefix_bytes, available_bytes, offset);
  const std::int64_t metadata_bytes = load_value<std::int32_t>(head, prefix_bytes - 4);
  if (metadata_bytes == 0) return std::nullopt;
  check_size(metadata_bytes, available_bytes - prefix_bytes, offset);

  Message message{.metadata = prefix_bytes + metadata_bytes <= std::ssize(head)
                                  ? head.substr(prefix_bytes, metadata_bytes)
                                  : file.read_range(offset + prefix_bytes, metadata_bytes)};
  const FlatTable root(message.metadata);
  check_metadata_version(root.get_scalar<std::int16_t>(message_slot::version));
  for (const FlatTable& pair : root.get_tables(message_slot::custom_metadata)) {
    if (pair.get_string(0) == "ARROW:experimental_compression")
      throw FormatError("the experimental compression of Arrow 0.17 is not supported");
  }
  message.type = root.get_scalar<MessageType>(message_slot::header_type);
  message.body = {offset + prefix_bytes + metadata_bytes,
                  root.get_scalar<std::int64_t>(message_slot::body_length)};
  check_size(message.body.size, end_offset - message.body.offset, offset);
  return message;
}

Message read_required_message(const InputFile& file, std::int64_t offset, std::int64_t end_offset) {
  if (auto message = read_message(file, offset, end_offset)) return std::move(*message);
  throw FormatError(fmt::format("there is no Arrow message at offset {}", offset));
}

}  // namespace spile::ipc
