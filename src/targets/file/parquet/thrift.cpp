#include "targets/file/parquet/thrift.hpp"

namespace spile::pages::thrift {
namespace {

constexpr int max_depth = 32;

/// A boolean takes a byte as an element, and none as a field.
void skip_element(ByteCursor& input, int type, int depth) {
  skip_field(input, type == True || type == False ? I8 : static_cast<WireType>(type), depth);
}

}  // namespace

std::pair<WireType, std::uint64_t> read_list_header(ByteCursor& input) {
  const auto header = input.read_number<std::uint8_t>();
  const std::size_t size = header >> 4;
  return {static_cast<WireType>(header & 15), size == long_list_marker ? input.read_varint() : size};
}

WireType read_field_header(ByteCursor& input, std::int64_t& id) {
  const auto header = input.read_number<std::uint8_t>();
  const auto type = static_cast<WireType>(header & 15);
  if (type == Stop) return type;
  id = header >> 4 != 0 ? id + (header >> 4) : input.read_zigzag();
  require_valid(std::in_range<std::int16_t>(id), "a Thrift field ID exceeds 16 bits");
  return type;
}

void skip_field(ByteCursor& input, WireType type, int depth) {
  require_valid(depth < max_depth, "Thrift values are nested too deeply");
  if (type == I8 || type == Double) {
    input.read_bytes(type == I8 ? 1 : sizeof(double));
  } else if (type == I16 || type == I32 || type == I64) {
    input.read_varint();
  } else if (type == Binary) {
    input.read_bytes(input.read_varint());
  } else if (type == List || type == Set) {
    const auto [element_type, size] = read_list_header(input);
    for (std::uint64_t i = 0; i < size; ++i) skip_element(input, element_type, depth + 1);
  } else if (type == Map) {
    const std::uint64_t size = input.read_varint();
    const int types = size > 0 ? input.read_number<std::uint8_t>() : 0;
    for (std::uint64_t i = 0; i < size; ++i) {
      skip_element(input, types >> 4, depth + 1);
      skip_element(input, types & 15, depth + 1);
    }
  } else if (type == Struct) {
    std::int64_t id = 0;
    while (const WireType member_type = read_field_header(input, id))
      skip_field(input, member_type, depth + 1);
  } else {
    require_valid(type == True || type == False, "a Thrift field has an unknown type");
  }
}

}  // namespace spile::pages::thrift
