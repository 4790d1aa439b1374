#pragma once

// The framing of Arrow IPC, and the slots and structs of Arrow's Message.fbs and File.fbs.

#include "targets/file/ipc/flatbuffer.hpp"
#include "targets/store/input_file.hpp"

namespace spile::ipc {

inline constexpr std::string_view file_magic = "ARROW1";
inline constexpr std::string_view end_of_stream{"\xFF\xFF\xFF\xFF\0\0\0\0", 8};
/// Of messages, and of the buffers in a body.
inline constexpr int alignment = 8;
/// MetadataVersion.V5.
inline constexpr std::int16_t metadata_version = 4;

enum class MessageType : std::uint8_t { None, Schema, DictionaryBatch, RecordBatch };
enum class BufferCodec : std::int8_t { Lz4Frame, Zstd };
/// In place of the length prefix of a compressed buffer.
inline constexpr std::int64_t uncompressed_marker = -1;

namespace batch_slot {
inline constexpr int length = 0, nodes = 1, buffers = 2, compression = 3, variadic_buffer_counts = 4;
}
namespace compression_slot {
inline constexpr int codec = 0, method = 1;
}
namespace dictionary_batch_slot {
inline constexpr int id = 0, data = 1, is_delta = 2;
}
namespace footer_slot {
inline constexpr int version = 0, schema = 1, dictionaries = 2, record_batches = 3;
}

struct FieldNode {
  std::int64_t length = 0;
  std::int64_t null_count = 0;
};

struct BufferRange {
  std::int64_t offset = 0;
  std::int64_t size = 0;
};

/// The location of a message in a file.
struct Block {
  std::int64_t offset = 0;
  std::int32_t metadata_bytes = 0;
  std::int32_t padding = 0;
  std::int64_t body_bytes = 0;
};

/// All of a message but its body.
std::string encode_message(MessageType type, FlatTableBuilder header, std::int64_t body_bytes);

struct Message {
  MessageType type{};
  std::string metadata;
  BufferRange body;  ///< in the file

  /// Borrows from `metadata`. Throws FormatError unless the message has the `expected` type.
  FlatTable get_header(MessageType expected) const;
};

/// The message at `offset`, whose body ends by `end_offset`; nullopt at the end of the stream. Throws
/// FormatError.
std::optional<Message> read_message(const InputFile& file, std::int64_t offset, std::int64_t end_offset);

/// As read_message(), but the end of the stream is an error.
Message read_required_message(const InputFile& file, std::int64_t offset, std::int64_t end_offset);

}  // namespace spile::ipc
