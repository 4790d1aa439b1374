#include "rfc/native/appc.hpp"

namespace spile::rfc::native {
namespace {
constexpr std::size_t detail_offset = 48;
}  // namespace

void AppcHeader::set_u32_at(std::size_t offset, std::uint32_t value) {
  for (std::size_t i = 0; i < 4; ++i) detail.at(offset - detail_offset + i) = value >> (24 - 8 * i);
}

void AppcHeader::set_text_at(std::size_t offset, std::size_t width, std::string_view text) {
  for (std::size_t i = 0; i < width; ++i) {
    detail.at(offset - detail_offset + i) = i < text.size() ? text[i] : ' ';
  }
}

AppcHeader AppcHeader::parse(Bytes payload) {
  Cursor in(payload);
  if (in.u8() != version) throw_protocol_error("a record has no APPC header");
  AppcHeader header;
  header.function = static_cast<Function>(in.u8());
  header.info2 = in.skip(8).u8();
  header.time = in.skip(1).u32();
  header.info3 = in.u8();
  header.timeout = static_cast<std::int32_t>(in.u32());
  header.info4 = in.u8();
  header.sequence = in.u32();
  header.parameter_length = in.u16();
  header.info = in.skip(2).u8();
  header.vector = in.u8();
  header.return_code = in.u32();
  header.sap_return_code = in.u32();
  std::ranges::copy(in.take(8), header.conversation.begin());
  std::ranges::copy(in.take(28), header.detail.begin());
  header.marker = in.u16();
  header.index = in.u16();
  return header;
}

void AppcHeader::write(Buffer& out) const {
  Writer to(out);
  to.u8(version).u8(static_cast<std::uint8_t>(function)).u8(2).u8(0).u16(0xffff).fill(4);
  to.u8(info2).u8(0).u32(time).u8(info3).u32(timeout).u8(info4).u32(sequence).u16(parameter_length).fill(2);
  to.u8(info).u8(vector).u32(return_code).u32(sap_return_code);
  to.text({conversation.data(), conversation.size()}).bytes(detail).u16(marker).u16(index);
}

void write_record(Buffer& out, const AppcHeader& header, Bytes body) {
  Writer(out).u32(AppcHeader::size + body.size());
  header.write(out);
  Writer(out).bytes(body);
}

}  // namespace spile::rfc::native
