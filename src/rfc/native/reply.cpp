#include "rfc/native/reply.hpp"

#include <utility>

#include "common/text.hpp"
#include "rfc/native/lzh.hpp"
#include "rfc/native/ni.hpp"
#include "rfc/native/request.hpp"
#include "rfc/native/tags.hpp"
#include "rfc/snc/session.hpp"
#include "rfc/xml/parameters.hpp"

namespace spile::rfc::native {
namespace {

using Kind = ServerError::Kind;

constexpr std::size_t max_alignment_padding = 15;
constexpr std::size_t min_row_record_bytes = 7;
constexpr std::size_t compression_header_bytes = 8;

enum class Edit : std::uint32_t { Append = 4, Delete = 5, Insert = 6, Replace = 7, ReplaceAll = 10 };

void copy_row(std::uint8_t* at, std::size_t width, TagRecord row) {
  const std::size_t size = row.value.size();
  const bool repeats = row.tag == Tag::ShortRow;
  if (size == 0 || size > width || (!repeats && width - size > max_alignment_padding)) {
    throw_protocol_error("a row is not as wide as its table");
  }
  std::memcpy(at, row.value.data(), size);
  if (size < width) std::memset(at + size, repeats ? row.value.back() : 0, width - size);
}

bool is_row_tag(Tag tag) { return tag == Tag::Row || tag == Tag::ShortRow || tag == Tag::Compressed; }

bool is_other_serializer(Tag tag) {
  return tag == Tag::FastSerialized || (tag >= Tag{0x4000} && tag <= Tag{0x4004});
}

class Decoder {
 public:
  Decoder(std::span<std::uint8_t> message, const Call& call, Reply& reply)
      : message_(message), in_(message), call_(call), reply_(reply), size_limit_(call.max_reply_bytes) {
    reply.reset(call);
    for (const Parameter& parameter : call.parameters) {
      if (!is_sent_table(parameter)) continue;
      const Rows& rows = parameter.rows;
      Rows* returned = sent_tables_.emplace_back(find_output(parameter.name));
      if (returned != nullptr)
        std::ranges::copy(rows.bytes().bytes(), returned->resize(rows.size(), rows.width()));
    }
  }

  ReplyStatus run() {
    for (TagRecord record; (record = in_.next()).tag != Tag::End;) {
      if (!read_output(record) && !read_failure(record)) read_attribute(record);
    }
    if (!in_.rest().empty()) throw_protocol_error("a reply has data after its end record");
    if (has_logon_status_ && !succeeded_) ensure_failure();  // accepted WebSocket logons have one too
    if (!succeeded_ && !status_.failure)
      throw_protocol_error("a reply has neither a success nor a failure record");
    return std::move(status_);
  }

 private:
  std::string decode_text(Bytes value) const {
    return std::string(unpad<char>(is_utf16_ ? from_utf16(value) : from_latin1(value)));
  }

  Rows* find_output(std::string_view name) {
    const auto found = reply_.outputs.find(name);
    return found == reply_.outputs.end() ? nullptr : &found->second;
  }

  /// Returns the next record that matches `expected`, skipping unknown ones, which a release may add.
  template <class Predicate>
  TagRecord seek(Predicate expected) {
    for (;;) {
      const TagRecord record = in_.next();
      if (expected(record.tag)) return record;
      if (record.tag == Tag::End || record.tag == Tag::TableName || record.tag == Tag::ParameterName ||
          record.tag == Tag::ReplaceTable || record.tag == Tag::XmlBoundary) {
        throw_protocol_error("a parameter lacks its value or some of its rows");
      }
    }
  }
  TagRecord seek(Tag expected) {
    return seek([=](Tag tag) { return tag == expected; });
  }

  /// Concatenates the values of `first` and the following records with its tag, in place in the message.
  std::span<std::uint8_t> coalesce_records(TagRecord first) {
    std::uint8_t* start = message_.data() + (first.value.data() - message_.data());
    std::size_t size = first.value.size();
    while (in_.peek() == first.tag) {
      const Bytes fragment = in_.next().value;
      std::memmove(start + size, fragment.data(), fragment.size());
      size += fragment.size();
    }
    return {start, size};
  }

  void read_value(Rows* rows) {
    const Bytes value = seek(Tag::ParameterValue).value;
    if (rows == nullptr) return;
    size_limit_.consume(value.size());
    const Layout& layout = rows->layout();
    if (layout.is_scalar() && value.size() < layout.width()) {
      if (layout.components()[0].type != Type::Char) throw_protocol_error("a value is shorter than its type");
      rows->resize(0, layout.width());
      rows->add();
    } else {
      rows->resize(1, value.size());
    }
    std::ranges::copy(value, rows->bytes().data());
  }

  /// Reads a table's shape and rows. Skips the rows if `rows` is null (the table was not requested).
  void read_table(Rows* rows) {
    Cursor shape(seek(Tag::TableShape).value);
    const std::size_t width = shape.u32(), count = shape.u32();
    if (count == 0) {
      if (rows != nullptr) rows->resize(0, width);
      if (in_.peek() == Tag::UsedWidth) in_.next();
      return;
    }
    if (width == 0) throw_protocol_error("a table has rows without width");
    if (rows != nullptr) size_limit_.consume(width * count);
    TagRecord record = seek(is_row_tag);
    if (record.tag == Tag::Compressed) {
      auto stream = coalesce_records(record);
      stream = stream.subspan(std::min(compression_header_bytes, stream.size()));
      if (rows == nullptr) return;
      if (get_inflated_size(stream) != width * count)
        throw_protocol_error("a compressed table differs in size from its rows");
      return inflate(stream, {rows->resize(count, width), width * count});
    }
    if (count - 1 > in_.rest().size() / min_row_record_bytes)
      throw_protocol_error("a table lacks some of its rows");
    std::uint8_t* start = rows != nullptr ? rows->resize(count, width) : nullptr;
    for (std::size_t row = 0; row < count; ++row) {
      if (row > 0) record = seek(is_row_tag);
      if (record.tag == Tag::Compressed)
        throw_protocol_error("a table mixes compressed and uncompressed rows");
      if (start != nullptr) copy_row(start + row * width, width, record);
    }
  }

  void read_edit(TagRecord record) {
    Cursor in(record.value);
    const auto edit = static_cast<Edit>(in.u32());
    const std::size_t id = in.u32(), number = in.u32();
    if (id == 0 || id > sent_tables_.size()) throw_protocol_error("an edit names a table that was not sent");
    Rows* rows = sent_tables_[id - 1];
    if (record.tag == Tag::ReplaceTable) return read_table(rows);
    const bool deletes = record.tag == Tag::DeleteRow;
    const TagRecord row = deletes ? record : seek(Tag::EditedRow);
    if (rows == nullptr) return;

    const std::size_t count = rows->size(), width = rows->width();
    const bool adds_row = edit == Edit::Append || edit == Edit::Insert;
    const std::size_t index = edit == Edit::Append ? count : number - 1;
    const bool known = deletes ? edit == Edit::Delete : adds_row || edit == Edit::Replace;
    if (!known || index >= count + adds_row)
      throw_protocol_error("a table edit has an invalid operation or row number");
    if (adds_row) size_limit_.consume(width);
    std::uint8_t* at = rows->resize(count + adds_row, width) + index * width;
    if (deletes) {
      std::memmove(at, at + width, (count - index - 1) * width);
      rows->resize(count - 1, width);
      return;
    }
    if (adds_row) std::memmove(at + width, at, (count - index) * width);
    copy_row(at, width, row);
  }

  bool read_output(TagRecord record) {
    switch (record.tag) {
      case Tag::ParameterName:
        read_value(find_output(decode_text(record.value)));
        break;
      case Tag::TableName:
        read_table(find_output(decode_text(record.value)));
        break;
      case Tag::DeleteRow:
      case Tag::PutRow:
      case Tag::ReplaceTable:
        read_edit(record);
        break;
      case Tag::XmlText: {
        xml::Reader reader(as_text(coalesce_records(record)));
        xml::read_parameter(reader, reader.enter().value_or(""), call_, reply_, size_limit_);
        break;
      }
      case Tag::ServerTime: {
        double microseconds = 0;
        if (record.value.size() == sizeof microseconds) std::memcpy(&microseconds, record.value.data(), 8);
        if (microseconds > 0 && microseconds < 1e15) {
          reply_.server_time = std::chrono::microseconds(static_cast<std::int64_t>(microseconds));
        }
        break;
      }
      default:
        if (is_row_tag(record.tag)) throw_protocol_error("a table has more rows than it announced");
        if (is_other_serializer(record.tag)) {
          throw ConnectionError(ConnectionError::Cause::Unsupported,
                                {.problem = "SAP answered with a serializer that the native client lacks",
                                 .remedy = "connect with transport=sdk, or through SOAP"});
        }
        return false;
    }
    return true;
  }

  ServerError::Details& ensure_failure() {
    if (!status_.failure) status_.failure = {.kind = Kind::Abort};
    return *status_.failure;
  }

  bool read_failure(TagRecord record) {
    const auto& [tag, value] = record;
    switch (tag) {
      case Tag::Exception:
      case Tag::RuntimeError:
        if (ensure_failure().kind == Kind::Dump) break;
        ensure_failure().kind = tag == Tag::Exception ? Kind::Exception : Kind::Dump;
        ensure_failure().name = decode_text(value);
        break;
      case Tag::ErrorText:
      case Tag::MessageText:
        if (tag == Tag::ErrorText || ensure_failure().text.empty())
          ensure_failure().text = decode_text(value);
        break;
      case Tag::Variable1:
      case Tag::Variable2:
      case Tag::Variable3:
      case Tag::Variable4:
        ensure_failure().variables[std::to_underlying(tag) - std::to_underlying(Tag::Variable1)] =
            decode_text(value);
        break;
      case Tag::MessageClass:
        ensure_failure().message_class = decode_text(value);
        break;
      case Tag::MessageNumber:
        ensure_failure().message_number = decode_text(value);
        break;
      case Tag::Success:
        succeeded_ = true;
        break;
      case Tag::ReturnCode:
        if (std::ranges::any_of(value, std::identity())) {
          ensure_failure();
        } else {
          status_.authenticated = succeeded_ = true;
        }
        break;
      case Tag::LogonStatus:
        has_logon_status_ = std::ranges::any_of(value, std::identity());
        break;
      default:
        return false;
    }
    return true;
  }

  void read_attribute(TagRecord record) {
    SystemInfo& system = status_.system;
    switch (record.tag) {
      case Tag::Header:
        is_utf16_ = Cursor(record.value).skip(3).u8() == 5;
        break;
      case Tag::SystemId:
        system.id = decode_text(record.value);
        break;
      case Tag::Host: {
        system.host = decode_text(record.value);
        const auto parts = split(system.host, '_');  // host_SID_NN; older releases send no id of its own
        if (system.id.empty() && parts.size() >= 3) system.id = parts[parts.size() - 2];
        break;
      }
      case Tag::Release:
        system.release = decode_text(record.value);
        break;
      case Tag::Kernel:
        system.kernel = decode_text(record.value);
        break;
      case Tag::LogonUser:
        system.user = decode_text(record.value);
        break;
      case Tag::LogonClient:
        system.client = decode_text(record.value);
        break;
      case Tag::LogonLanguage:
        system.language = decode_text(record.value);
        break;
      default:
        break;
    }
  }

  std::span<std::uint8_t> message_;
  TagReader in_;
  const Call& call_;
  Reply& reply_;
  ResponseSizeLimit size_limit_;
  std::vector<Rows*> sent_tables_;  ///< by table id; null for input-only tables
  ReplyStatus status_;
  bool is_utf16_ = true;
  bool succeeded_ = false;
  bool has_logon_status_ = false;
};

/// Converts letters and digits only; these messages contain nothing else.
char from_ebcdic(std::uint8_t byte) {
  constexpr std::string_view runs[] = {"abcdefghi", "jklmnopqr", " stuvwxyz", "",
                                       "ABCDEFGHI", "JKLMNOPQR", " STUVWXYZ"};
  const std::size_t zone = byte >> 4, digit = byte & 15;
  if (zone == 15 && digit <= 9) return static_cast<char>('0' + digit);
  return zone >= 8 && zone < 15 && digit - 1 < runs[zone - 8].size() ? runs[zone - 8][digit - 1] : ' ';
}

}  // namespace

void ReplyAssembler::start(std::size_t max_reply_bytes, snc::Session* snc) {
  snc_ = snc;
  unverified_reason_.reset();
  message_.resize(0);
  size_limit_ = ResponseSizeLimit(max_reply_bytes);
  wire_bytes_ = 0;
  complete_ = false;
}

bool ReplyAssembler::add(Bytes record) {
  header_ = AppcHeader::parse(record);
  Bytes body = record.subspan(AppcHeader::size);
  const bool ended = is_closed_by_peer();
  if (!ended && header_.function == Function::SapPing) return false;
  if (!ended && header_.function != Function::SapSend && header_.function != Function::Receive) {
    throw_protocol_error("a record of another kind interrupts a reply");
  }
  if (snc_ != nullptr && !body.empty()) {
    // The gateway's own errors are outside SNC.
    if (ended && !snc::is_frame(body)) unverified_reason_ = parse_disconnect_reason(body).value_or("");
    body = unverified_reason_ ? Bytes() : snc_->unprotect(snc::Frame::parse(body));
  }
  size_limit_.check_encoded_size(message_.size() + body.size());
  message_.append(body.data(), body.size());
  wire_bytes_ += ni::prefix_size + record.size();
  complete_ = ended || (header_.vector & AppcHeader::end_of_message_flag) != 0;
  return complete_ || !body.empty();
}

std::optional<std::string> ReplyAssembler::find_disconnect_reason() const {
  if (unverified_reason_ || !is_closed_by_peer()) return unverified_reason_;
  return parse_disconnect_reason(message_.bytes());
}

ReplyStatus decode_reply(std::span<std::uint8_t> message, const Call& call, Reply& reply) {
  return Decoder(message, call, reply).run();
}

std::optional<std::string> parse_disconnect_reason(Bytes body) {
  if (const std::size_t mark = as_text(body).find(ni::error_magic); mark < AppcHeader::size) {
    return sanitize_message(ni::parse_error(body.subspan(mark)).message);
  }
  if (as_text(body).ends_with(std::string_view("\xff\xff\0\0\xff\xff", 6))) return std::nullopt;
  std::string text;
  if (as_text(body).starts_with("\xc6\xd9\xc5\xc5")) {  // "FREE"
    std::ranges::transform(body, std::back_inserter(text), from_ebcdic);
    text.erase(0, text.find_first_not_of("0123456789 ", 4));
  }
  return sanitize_message(text);
}

}  // namespace spile::rfc::native
