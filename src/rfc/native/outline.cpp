#include "rfc/native/outline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "rfc/failure.hpp"
#include "rfc/native/appc.hpp"
#include "rfc/native/hello.hpp"
#include "rfc/native/tags.hpp"
#include "rfc/snc/frame.hpp"

namespace spile::rfc::native {
namespace {

constexpr std::size_t max_message_server_bytes = 512;
constexpr std::size_t max_shown_value_bytes = 64;

constexpr Tag name_tags[] = {Tag::Function,  Tag::Requested,    Tag::ParameterName, Tag::TableName,
                             Tag::Exception, Tag::RuntimeError, Tag::MessageClass,  Tag::MessageNumber,
                             Tag::CodePage,  Tag::Release,      Tag::Kernel};
constexpr Tag control_tags[] = {Tag::Header,      Tag::Flags,      Tag::Encoding,
                                Tag::LogonStatus, Tag::ReturnCode, Tag::TableShape,
                                Tag::TableId,     Tag::UsedWidth,  Tag::ReplaceTable};

std::string format_hex(Bytes bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

Bytes find_header(Bytes payload) {
  if (as_text(payload).starts_with("**MESSAGE**"))
    return payload.first(std::min(payload.size(), max_message_server_bytes));
  if (payload.size() == Hello::size && payload[0] == Hello().version) return payload;
  if (payload.size() < AppcHeader::size || payload[0] != AppcHeader::version) return {};
  const bool has_snc_header = snc::is_frame(payload.subspan(AppcHeader::size));
  return payload.first(
      std::min(payload.size(), AppcHeader::size + (has_snc_header ? snc::Frame::header_size : 0)));
}

std::string format_value(TagRecord record) {
  const Bytes value = record.value;
  if (value.size() > max_shown_value_bytes) return "";
  if (std::ranges::contains(control_tags, record.tag)) return "=" + format_hex(value);
  if (!std::ranges::contains(name_tags, record.tag)) return "";
  return "=" + sanitize_message(value.size() > 1 && value[1] == 0 ? from_utf16(value) : from_latin1(value));
}

}  // namespace

std::string outline_frames(Bytes frames) {
  std::string text;
  for (Cursor in(frames); in.rest().size() >= 4;) {
    const std::size_t size = in.u32();
    if (size > in.rest().size()) return text + fmt::format("  incomplete frame of {} bytes\n", size);
    text += fmt::format("  frame of {} bytes {}\n", size, format_hex(find_header(in.take(size))));
  }
  return text;
}

std::string outline_message(Bytes message) {
  std::string text = " ";
  TagReader in(message.subspan(as_text(message).starts_with(logon_magic) ? logon_magic.size() : 0));
  try {
    while (!in.rest().empty()) {
      const TagRecord record = in.next();
      const std::string value = format_value(record);
      // Rows are summed up, since the size of a short row tells something of its content.
      std::size_t count = 1, size = record.value.size();
      for (; value.empty() && in.has_whole_record() && in.peek() == record.tag; ++count)
        size += in.next().value.size();
      text += fmt::format(" {:04x}{}{}", std::to_underlying(record.tag),
                          count > 1 ? fmt::format("*{}", count) : "",
                          value.empty() ? fmt::format("[{}]", size) : value);
    }
  } catch (const ConnectionError&) {
    text += " (malformed or incomplete)";
  }
  return text + "\n";
}

}  // namespace spile::rfc::native
