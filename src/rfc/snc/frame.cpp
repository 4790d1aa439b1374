#include "rfc/snc/frame.hpp"

#include <utility>

namespace spile::rfc::snc {
namespace {

constexpr std::string_view eyecatcher = "SNCFRAME";
constexpr std::uint8_t version = 6;

}  // namespace

std::uint16_t Levels::encode() const {
  return std::to_underlying(minimum) << 1 | std::to_underlying(maximum) << 3 | std::to_underlying(used) << 5;
}

Levels Levels::decode(std::uint16_t flags) {
  const auto get_level = [&](int shift) { return static_cast<Level>(flags >> shift & 3); };
  const Levels levels{get_level(1), get_level(3), get_level(5)};
  if (levels.minimum < Level::Authentication || levels.used < levels.minimum || levels.maximum < levels.used)
    native::throw_protocol_error("an SNC frame announces invalid protection levels");
  return levels;
}

bool is_frame(Bytes body) { return native::as_text(body).starts_with(eyecatcher); }

Frame Frame::parse(Bytes body) {
  if (!is_frame(body)) native::throw_protocol_error("a record holds no SNC frame");
  native::Cursor in(body.subspan(eyecatcher.size()));
  Frame frame{.type = static_cast<FrameType>(in.u8())};
  const std::size_t full_header_size = in.skip(1).u16(), token_size = in.u32(), data_size = in.u32();
  if (full_header_size < header_size) native::throw_protocol_error("an SNC frame's header is too short");
  frame.mechanism_id = in.u16();
  frame.flags = in.u16();
  frame.extension = in.take(full_header_size - header_size);
  frame.token = in.take(token_size);
  frame.data = in.take(data_size);
  return frame;
}

void Frame::write(Buffer& out) const {
  native::Writer to(out);
  to.text(eyecatcher).u8(std::to_underlying(type)).u8(version).u16(header_size + extension.size());
  to.u32(token.size()).u32(data.size()).u16(mechanism_id).u16(flags);
  to.bytes(extension).bytes(token).bytes(data);
}

}  // namespace spile::rfc::snc
