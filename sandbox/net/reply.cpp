#include <fmt/format.h>

#include <algorithm>

#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"
#include "sandbox/functions/xml.hpp"
#include "sandbox/net/messages.hpp"

namespace spile::sandbox {
namespace {

using namespace rfc::native;
using namespace std::string_view_literals;

constexpr std::size_t compression_threshold = 8192;
constexpr std::size_t compressed_chunk_bytes = 250;
constexpr std::uint32_t compressed_magic = 0x7b0200ea;  // as recorded; the third byte varies
constexpr std::size_t xml_chunk_bytes = 1024;

void write_items(TagWriter& to, const std::string& name, std::string_view items) {
  to.bytes(Tag::XmlBoundary).write_text(Tag::XmlText, "<" + name + ">");
  for (std::size_t at = 0; at < items.size(); at += xml_chunk_bytes)
    to.write_text(Tag::XmlText, items.substr(at, xml_chunk_bytes));
  to.write_text(Tag::XmlText, "</" + name + ">").bytes(Tag::XmlBoundary);
}

}  // namespace

OutputTable::OutputTable(const rfc::Layout& layout, bool may_compress)
    : width_(layout.width()), used_(layout.components().back().offset + layout.components().back().bytes()) {
  if (may_compress && width_ % 2 == 0) lzh_.emplace(width_ / 2);
  for (std::size_t at = 0; at < width_; at += 2) padded_.append(" ", 2);
}

bool OutputTable::is_compressed() const { return lzh_ && count_ * width_ > compression_threshold; }

void OutputTable::add(Bytes row) {
  if (++count_ * width_ > std::numeric_limits<std::uint32_t>::max()) {
    throw make_dump("TSV_TNEW_PAGE_ALLOC_FAILED", "The table is too large to be sent.");
  }
  if (lzh_) lzh_->add({reinterpret_cast<const char16_t*>(row.data()), row.size() / 2});
  if (is_compressed()) return;
  std::ranges::copy(row, padded_.data());
  // Servers leave off the bytes that only align the next row.
  TagWriter(records_).bytes(used_ < width_ ? Tag::Row : Tag::ShortRow, padded_.bytes().first(used_));
}

void OutputTable::write(TagWriter& to, Buffer& message) {
  const auto width = static_cast<std::uint32_t>(width_);
  to.write_u32s(Tag::TableShape, {width, count_});
  if (!is_compressed()) return message.append(records_.data(), records_.size());
  const Buffer& stream = lzh_->finish();
  if (used_ < width_) to.write_u32s(Tag::UsedWidth, {static_cast<std::uint32_t>(used_)});
  Buffer fragment;
  Writer(fragment).u32(compressed_magic).u32(stream.size());
  for (Cursor in(stream.bytes()); !in.empty(); fragment.clear()) {
    Writer(fragment).bytes(in.take(std::min(compressed_chunk_bytes - fragment.size(), in.rest().size())));
    Writer(fragment).fill(compressed_chunk_bytes - fragment.size());
    to.bytes(Tag::Compressed, fragment.bytes());
  }
  to.bytes(Tag::CompressedEnd);
}

void write_attributes(Buffer& out, const System& system, const Session& session, bool accepted) {
  TagWriter to(out);
  const auto text = [&](Tag tag, std::string_view value, std::size_t length = 0) {
    accepted ? to.write_utf16(tag, value, length) : to.write_text(tag, fmt::format("{:{}}", value, length));
  };
  to.write_text(Tag::Header, accepted ? "\1\1\1\5\4\1\0\3"sv : "\1\1\1\1\1\1\0\0"sv)
      .write_u32s(Tag::Flags, {0xe0b});
  to.write_text(Tag::Encoding, "\4\1\0\3\0\3\2\0\0\0\x23"sv);
  to.write_text(Tag::LogonStatus, session.is_websocket ? "\1"sv : "\0"sv);
  text(Tag::CodePage, session.is_websocket && !accepted ? "1101" : "1100");
  text(Tag::SystemId, system_id);
  if (accepted) {
    text(Tag::SystemLabel, "SANDBOX", 10);
    text(Tag::InstanceNumber, fmt::format("{:02}", session.server));
    text(Tag::SystemHost, host_name);
  }
  text(Tag::Address, session.address.substr(0, 15), 15);
  text(Tag::Address6, session.address);
  text(Tag::Host, make_instance_name(session.server));
  text(Tag::PartnerType, "3");
  text(Tag::Kernel, "793", 4);
  text(Tag::Release, system.release(), 4);
  text(Tag::Destination, "<unknown>");
  text(Tag::Program, accepted ? "SAPLSYSU" : "SAPMSSY1");
  if (!accepted) return;
  text(Tag::LogonUser, system.settings.user, 12);
  text(Tag::LogonClient, system.settings.client);
  text(Tag::LogonLanguage, session.language, 1);
}

void write_logon_failure(Buffer& out, const System& system, const Session& session,
                         const std::string& reason) {
  write_attributes(out, system, session, false);
  TagWriter(out).bytes(Tag::ResultBegin).write_text(Tag::ErrorText, reason).end();
}

void write_result(Buffer& out, const Request& request, Invocation& call, const Session& session,
                  std::map<std::string, OutputTable>& streamed, std::chrono::nanoseconds elapsed) {
  std::vector<const Parameter*> exports;
  std::vector<std::pair<const Parameter*, std::optional<std::uint32_t>>> tables;
  for (const auto& parameter : call.function.parameters) {
    if (parameter.direction == Parameter::Import ||
        !std::ranges::contains(request.requested_outputs, parameter.name))
      continue;
    const auto sent = std::ranges::find(request.tables, parameter.name, &Request::InputTable::name);
    if (parameter.direction == Parameter::Export) {
      exports.push_back(&parameter);
    } else {
      tables.emplace_back(&parameter, sent == request.tables.end() ? std::nullopt : sent->id);
    }
  }
  const auto encoded = [&](const Parameter& parameter) -> OutputTable& {
    const auto [table, added] = streamed.try_emplace(parameter.name, parameter.layout, session.compresses);
    const rfc::Rows& rows = call[parameter.name];
    for (std::size_t row = 0; added && row < rows.size(); ++row)
      table->second.add({rows.row(row), rows.width()});
    return table->second;
  };

  TagWriter to(out);
  to.bytes(Tag::ResultBegin);
  for (const auto& [parameter, id] : tables) {
    if (id) to.write_u32s(Tag::EditsBegin, {*id});
  }
  to.bytes(Tag::Success)
      .write_text(Tag::Guid, session.guid)
      .write_u32s(Tag::ReturnCode, {0})
      .bytes(Tag::ParametersBegin);
  for (const Parameter* parameter : exports) to.write_utf16(Tag::Requested, parameter->name);
  for (const Parameter* parameter : exports) {
    if (parameter->is_lines()) {
      write_items(to, parameter->name, call.lines);
    } else if (parameter->has_table_type()) {
      write_items(to, parameter->name, format_xml_items(call[parameter->name]));
    } else {
      to.write_utf16(Tag::ParameterName, parameter->name)
          .bytes(Tag::ParameterValue, call[parameter->name].bytes().bytes());
    }
  }
  std::uint32_t next_table_id = 30;
  for (const auto& [parameter, id] : tables) {
    if (id) continue;
    to.write_utf16(Tag::TableName, parameter->name);
    if (session.compresses) to.write_u32s(Tag::TableId, {++next_table_id});
    encoded(*parameter).write(to, out);
  }
  to.write_utf16(Tag::Program, "SAPL" + call.function.group, 40);
  for (const auto& [parameter, id] : tables) {
    if (!id) continue;
    if (!parameter->name.starts_with("OPTIONS")) {  // the only tables that no function changes
      OutputTable& table = encoded(*parameter);
      table.write(to.write_u32s(Tag::ReplaceTable, {10, *id, table.size()}), out);
    }
    to.write_u32s(Tag::EditsEnd, {*id});
  }
  const double microseconds = std::chrono::duration<double, std::micro>(elapsed).count();
  to.bytes(Tag::ServerTime, {reinterpret_cast<const std::uint8_t*>(&microseconds), sizeof microseconds})
      .end();
}

void write_failure(Buffer& out, const ServerError::Details& failure, bool after_logon) {
  const bool dumped = failure.kind == ServerError::Kind::Dump;
  TagWriter to(out);
  to.bytes(Tag::ResultBegin);
  if (after_logon) to.write_u32s(Tag::ReturnCode, {0});
  if (!failure.message_class.empty()) {
    to.write_utf16(Tag::MessageClass, failure.message_class)
        .write_utf16(Tag::MessageType, dumped ? "X" : "E");
  }
  to.write_utf16(Tag::MessageNumber, failure.message_number);
  for (std::size_t i = 0; i < failure.variables.size(); ++i) {
    const auto tag = static_cast<Tag>(static_cast<std::size_t>(Tag::Variable1) + i);
    if (!failure.variables[i].empty()) to.write_utf16(tag, to_valid_utf8(failure.variables[i]));
  }
  to.write_utf16(dumped ? Tag::RuntimeError : Tag::Exception, failure.name);
  if (dumped) to.write_utf16(Tag::ErrorText, to_valid_utf8(failure.text));
  to.end();
}

}  // namespace spile::sandbox
