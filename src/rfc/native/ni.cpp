#include "rfc/native/ni.hpp"

#include "common/text.hpp"

namespace spile::rfc::native::ni {

std::size_t parse_payload_size(Bytes prefix) {
  const std::size_t size = Cursor(prefix).u32();
  if (size > max_payload) throw_protocol_error("a record claims " + std::to_string(size) + " bytes");
  return size;
}

void write(Buffer& out, Bytes payload) { Writer(out).u32(payload.size()).bytes(payload); }

std::size_t begin(Buffer& out) {
  Writer(out).u32(0);
  return out.size();
}

void end(Buffer& out, std::size_t start) {
  const std::size_t size = out.size() - start;
  for (std::size_t i = 0; i < prefix_size; ++i) out.data()[start - 1 - i] = size >> 8 * i;
}

ErrorText parse_error(Bytes text) {
  std::vector<std::string> fields = split(from_latin1(text), '\0');  // mark, counter, message, code, ...
  fields.resize(4);
  return {std::string(trim(fields[2])), static_cast<int>(parse_integer(trim(fields[3])).value_or(0))};
}

}  // namespace spile::rfc::native::ni
