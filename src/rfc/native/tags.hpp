#pragma once

#include <initializer_list>

#include "rfc/native/bytes.hpp"

namespace spile::rfc::native {

/// The record tags of a message. Records with other tags may occur and are skipped.
enum class Tag : std::uint16_t {
  Destination = 0x0006,
  Address = 0x0007,
  Host = 0x0008,
  CallerRelease = 0x000b,
  PartnerType = 0x0011,
  Release = 0x0012,
  Kernel = 0x0013,
  CodePage = 0x0016,
  Address6 = 0x0018,
  Header = 0x0101,
  Function = 0x0102,
  Flags = 0x0103,
  Encoding = 0x0106,
  User = 0x0111,
  Client = 0x0114,
  Language = 0x0115,
  Password = 0x0117,
  Program = 0x0130,
  LogonUser = 0x0150,
  LogonClient = 0x0151,
  LogonLanguage = 0x0152,
  LogonStatus = 0x0161,
  ParameterName = 0x0201,
  ParameterValue = 0x0203,
  Requested = 0x0205,
  TableName = 0x0301,
  TableShape = 0x0302,
  Row = 0x0303,
  ShortRow = 0x0304,  ///< trailing repetitions of the last byte may be omitted
  Compressed = 0x0305,
  CompressedEnd = 0x0306,
  UsedWidth = 0x0310,
  TableId = 0x0330,
  EditsBegin = 0x0331,
  DeleteRow = 0x0332,
  PutRow = 0x0333,
  EditedRow = 0x0334,
  ReplaceTable = 0x0335,
  EditsEnd = 0x0336,
  NoEdits = 0x0337,
  Exception = 0x0401,
  ErrorText = 0x0402,
  RuntimeError = 0x0403,
  MessageText = 0x0404,
  Variable1 = 0x0411,
  Variable2 = 0x0412,
  Variable3 = 0x0413,
  Variable4 = 0x0414,
  MessageClass = 0x0415,
  MessageType = 0x0416,
  MessageNumber = 0x0417,
  ReturnCode = 0x0420,
  SystemId = 0x0450,
  SystemLabel = 0x0451,
  InstanceNumber = 0x0452,
  SystemHost = 0x0453,
  ResultBegin = 0x0500,
  LogonEnd = 0x0501,
  CallBegin = 0x0502,
  Success = 0x0503,
  ParametersBegin = 0x0512,
  Guid = 0x0514,
  ServerTime = 0x0667,
  SncPasswordLogon = 0x0675,
  XmlBoundary = 0x3c02,
  XmlText = 0x3c05,
  FastSerialized = 0x5001,
  End = 0xffff,
};

/// What a logon message starts with: "RFC000000000" in EBCDIC.
inline constexpr std::string_view logon_magic = "\xd9\xc6\xc3\xf0\xf0\xf0\xf0\xf0\xf0\xf0\xf0\xf0";

struct TagRecord {
  Tag tag;
  Bytes value;  ///< points into the message
};

/// Iterates over the records of a message. The last is Tag::End; a message without it is a protocol error.
class TagReader {
 public:
  explicit TagReader(Bytes message) : in_(message) {}

  TagRecord next() {
    const std::uint16_t tag = in_.u16();
    std::size_t size = in_.u16();
    if (size == 0xffff) size = in_.u32();
    const Bytes value = in_.take(size);
    if (in_.u16() != tag) throw_protocol_error("a record does not close with the tag that opened it");
    return {static_cast<Tag>(tag), value};
  }
  /// Whether next() would stay within the message.
  bool has_whole_record() const {
    Cursor in = in_;
    if (in.rest().size() < 6) return false;
    std::size_t size = in.skip(2).u16();
    if (size == 0xffff && in.rest().size() >= 4) size = in.u32();
    return in.rest().size() >= size + 2;
  }
  Tag peek() const { return static_cast<Tag>(Cursor(in_).u16()); }

  /// The value of the next record, which must be a `tag`.
  Bytes expect(Tag tag);

  Bytes rest() const { return in_.rest(); }

 private:
  Cursor in_;
};

/// Appends records to a message.
class TagWriter {
 public:
  explicit TagWriter(Buffer& out) : out_(out) {}

  TagWriter& bytes(Tag tag, Bytes value = {});
  TagWriter& write_text(Tag tag, std::string_view value) { return bytes(tag, as_bytes(value)); }
  /// Writes UTF-8 `value` as UTF-16LE, padded with spaces to at least `length` characters.
  TagWriter& write_utf16(Tag tag, std::string_view value, std::size_t length = 0);
  TagWriter& write_u32s(Tag tag, std::initializer_list<std::uint32_t> values);
  void end() { bytes(Tag::End); }

 private:
  Buffer& out_;
};

}  // namespace spile::rfc::native
