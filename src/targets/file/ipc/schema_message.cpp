#include "targets/file/ipc/schema_message.hpp"

#include "targets/file/ipc/message.hpp"
#include "targets/file/ipc/schema.hpp"
#include "targets/store/memory_file.hpp"

namespace spile {

std::string encode_schema_message(const RecordLayout& layout) {
  return ipc::encode_message(ipc::MessageType::Schema, ipc::encode_schema(layout), 0);
}

RecordLayout decode_schema_message(std::string_view bytes) {
  const auto message = ipc::read_required_message(MemoryFile("an Arrow schema", bytes), 0, std::ssize(bytes));
  return ipc::decode_schema(message.get_header(ipc::MessageType::Schema)).layout;
}

}  // namespace spile
