#include "rfc/native/tags.hpp"

#include <fmt/format.h>

#include <utility>

#include "common/text.hpp"

namespace spile::rfc::native {

Bytes TagReader::expect(Tag tag) {
  const TagRecord record = next();
  if (record.tag != tag) {
    throw_protocol_error(fmt::format("found record {:04x}, expected {:04x}", std::to_underlying(record.tag),
                                     std::to_underlying(tag)));
  }
  return record.value;
}

TagWriter& TagWriter::bytes(Tag tag, Bytes value) {
  Writer to(out_);
  to.u16(std::to_underlying(tag)).u16(std::min<std::size_t>(value.size(), 0xffff));
  if (value.size() >= 0xffff) to.u32(value.size());
  to.bytes(value).u16(std::to_underlying(tag));
  return *this;
}

TagWriter& TagWriter::write_utf16(Tag tag, std::string_view value, std::size_t length) {
  std::u16string text = to_utf16(value);
  text.resize(std::max(text.size(), length), u' ');
  return bytes(tag, {reinterpret_cast<const std::uint8_t*>(text.data()), 2 * text.size()});
}

TagWriter& TagWriter::write_u32s(Tag tag, std::initializer_list<std::uint32_t> values) {
  Writer to(out_);
  to.u16(std::to_underlying(tag)).u16(4 * values.size());
  for (const std::uint32_t value : values) to.u32(value);
  to.u16(std::to_underlying(tag));
  return *this;
}

}  // namespace spile::rfc::native
