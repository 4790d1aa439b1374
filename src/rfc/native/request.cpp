#include "rfc/native/request.hpp"

#include <fmt/format.h>

#include "rfc/native/ni.hpp"
#include "rfc/native/tags.hpp"
#include "rfc/xml/parameters.hpp"

namespace spile::rfc::native {
namespace {

using namespace std::string_view_literals;
using Role = Parameter::Role;

constexpr std::string_view release = "754";
constexpr std::size_t xml_chunk_bytes = 16'384;
constexpr std::size_t fragments_per_ack = 21;
constexpr std::uint32_t receive_buffer_bytes = 0x8500;

void write_table(TagWriter& to, const Parameter& table, Profile profile, std::uint32_t id) {
  const Rows& rows = table.rows;
  to.write_utf16(Tag::TableName, table.name);
  if (profile == Profile::Sdk) to.write_u32s(Tag::TableId, {id});
  to.write_u32s(Tag::TableShape,
                {static_cast<std::uint32_t>(rows.width()), static_cast<std::uint32_t>(rows.size())});
  for (std::size_t row = 0; row < rows.size(); ++row) {
    to.bytes(profile == Profile::Sdk ? Tag::Row : Tag::ShortRow, {rows.row(row), rows.width()});
  }
}

void write_xml(TagWriter& to, const Parameter& parameter) {
  std::string text;
  xml::write_parameter(text, parameter);
  to.bytes(Tag::XmlBoundary);
  for (std::size_t at = 0; at < text.size(); at += xml_chunk_bytes) {
    to.write_text(Tag::XmlText, std::string_view(text).substr(at, xml_chunk_bytes));
  }
  to.bytes(Tag::XmlBoundary);
}

}  // namespace

void write_logon(Buffer& out, const Logon& logon) {
  Writer(out).text(logon_magic);
  write_logon_records(out, logon);
}

void write_logon_records(Buffer& out, const Logon& logon) {
  const bool plain = logon.profile == Profile::Plain;
  TagWriter to(out);
  to.write_text(Tag::Header, "\3\1\1\1\1\1\0\0"sv).write_u32s(Tag::Flags, {plain ? 0xe09U : 0xe0bU});
  to.write_text(Tag::Encoding, "\4\1\0\3\0\x0a\2\0\0\0\x23"sv);
  if (plain) to.bytes(Tag::NoEdits);
  if (logon.guid) to.bytes(Tag::Guid, *logon.guid);
  to.write_text(Tag::Client, logon.client);
  if (!logon.user.empty()) to.write_text(Tag::User, logon.user);
  if (!logon.scrambled_password.empty()) to.write_text(Tag::Password, logon.scrambled_password);
  to.write_text(Tag::Language, logon.language);
  if (logon.is_snc_password_logon) to.bytes(Tag::SncPasswordLogon);
  to.write_text(Tag::LogonEnd, "\1").write_text(Tag::Address, logon.address);
  if (plain) to.write_text(Tag::Address6, "::1");
  to.write_text(Tag::PartnerType, "E").write_text(Tag::Release, release).write_text(Tag::Kernel, release);
  to.write_text(Tag::Host, logon.host)
      .write_text(Tag::Destination, "<unknown>")
      .write_text(Tag::Program, logon.program);
  to.bytes(Tag::CallBegin).write_text(Tag::CallerRelease, release).write_text(Tag::Function, "RFCPING").end();
}

void write_call(Buffer& out, const Call& call, Profile profile) {
  TagWriter to(out);
  to.bytes(Tag::CallBegin).write_utf16(Tag::CallerRelease, release).write_utf16(Tag::Function, call.function);
  to.bytes(Tag::ParametersBegin);
  for (const Parameter& parameter : call.parameters) {
    if (parameter.is_output()) to.write_utf16(Tag::Requested, parameter.name);
  }
  for (const auto& [name, role, rows] : call.parameters) {
    if ((role == Role::Import || role == Role::Changing) && (rows.size() > 0 || rows.layout().is_string())) {
      to.write_utf16(Tag::ParameterName, name)
          .bytes(Tag::ParameterValue, rows.bytes().bytes().first(rows.width()));
    }
  }
  std::uint32_t tables = 0;
  for (const Parameter& parameter : call.parameters) {
    if (parameter.role == Role::ImportTable) write_xml(to, parameter);
    if (is_sent_table(parameter)) write_table(to, parameter, profile, ++tables);
  }
  to.end();
}

void write_initialize(Buffer& out, std::string_view host, int instance, std::string_view id, bool uses_snc) {
  const std::string dispatcher = fmt::format("sapdp{:02}", instance);
  AppcHeader header{.function = Function::Initialize,
                    .info2 = 1,
                    .info3 = 0xc0,
                    .info4 = 4,
                    .parameter_length = 373,
                    .info = 5};
  if (uses_snc) header.info2 |= AppcHeader::snc_handshake_flag;
  header.set_text_at(48, 8, "NWRFC");
  header.set_text_at(56, 8, host);
  header.set_text_at(64, 8, dispatcher);
  header.set_u32_at(72, 0x49010000);
  header.marker = 0;
  header.index = 0xffff;
  Buffer body;
  Writer to(body);
  to.write_padded("NWRFC", 32)
      .u16(0x0101)
      .write_padded("CPIC", 8, 0)
      .write_padded(id, 32)
      .u32(1)
      .u32(-2)
      .u32(-2)
      .u8(2)
      .fill(18);
  to.write_padded(host, 128, 0)
      .fill(16)
      .write_padded(program_name, 12)
      .fill(48)
      .write_padded(dispatcher, 64, 0);
  write_record(out, header, body.bytes());
}

AppcHeader Conversation::with_conversation_id(AppcHeader header) const {
  header.conversation = id_;
  header.index = index_;
  return header;
}

void Conversation::write_set_partner(Buffer& out, std::string_view host) const {
  AppcHeader header = with_conversation_id(
      {.function = Function::SetPartner, .info2 = 1, .parameter_length = 144, .info = 4});
  header.set_text_at(48, 8, host);
  header.set_u32_at(56, host.size());
  Buffer body;
  Writer(body).write_padded(host, 128).fill(16);
  write_record(out, header, body.bytes());
}

void Conversation::write_allocate(Buffer& out) const {
  write_record(out, with_conversation_id({.function = Function::Allocate, .info = 1}));
}

void Conversation::write_cancel(Buffer& out) const {
  write_record(out, with_conversation_id({.function = Function::Cancel, .info3 = 8, .info = 1}));
}

void Conversation::write_deallocate(Buffer& out) const {
  write_record(out, with_conversation_id({.function = Function::Deallocate}));
}

void Conversation::write_single_record(Buffer& out, AppcHeader header, Bytes body) const {
  header.parameter_length = 8;
  header.info = 5;
  header.vector = 0x0c;
  const std::size_t start = ni::begin(out);
  with_conversation_id(header).write(out);
  Writer(out).bytes(body).u32(body.size()).u32(receive_buffer_bytes);
  ni::end(out, start);
}

void Conversation::write_snc_handshake(Buffer& out, Bytes frame) const {
  AppcHeader header{.info2 = AppcHeader::snc_active_flag | AppcHeader::snc_handshake_flag};
  header.set_u32_at(48, receive_buffer_bytes);
  write_single_record(out, header, frame);
}

std::vector<std::size_t> Conversation::write_message(Buffer& out, Bytes message,
                                                     const Protect& protect) const {
  const std::uint8_t snc_flag = protect ? AppcHeader::snc_active_flag : 0;
  Buffer frame;
  const auto make_body = [&](Bytes fragment) {
    frame.clear();
    if (protect) protect(frame, fragment);
    return protect ? frame.bytes() : fragment;
  };
  if (message.size() <= max_fragment_bytes) {
    write_single_record(out, {.info2 = snc_flag}, make_body(message));
    return {};
  }
  std::vector<std::size_t> ack_offsets;
  Cursor in(message);
  for (std::size_t number = 0; !in.empty(); ++number) {
    const Bytes fragment = make_body(in.take(std::min(max_fragment_bytes, in.rest().size())));
    const bool needs_ack = number > 0 && number % fragments_per_ack == 0;
    AppcHeader header =
        with_conversation_id({.function = needs_ack ? Function::SendData : Function::AsyncSendData,
                              .info2 = snc_flag,
                              .info = needs_ack});
    header.set_u32_at(48, fragment.size());
    write_record(out, header, fragment);
    if (needs_ack) ack_offsets.push_back(out.size());
  }
  AppcHeader receive = with_conversation_id({.function = Function::Receive, .info = 1});
  receive.set_u32_at(48, protect ? receive_buffer_bytes : max_fragment_bytes);
  write_record(out, receive);
  return ack_offsets;
}

}  // namespace spile::rfc::native
