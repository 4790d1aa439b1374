#include "rfc/soap/envelope.hpp"

#include <fmt/format.h>
#include <libdeflate.h>

#include "common/text.hpp"
#include "rfc/native/bytes.hpp"
#include "rfc/xml/parameters.hpp"

namespace spile::rfc::soap {
namespace {

using Kind = ServerError::Kind;
using native::throw_protocol_error;

/// The texts of all elements below the current one, by lower-case name. Releases nest them differently.
void read_leaves(xml::Reader& in, std::map<std::string, std::string>& leaves) {
  while (const auto name = in.enter()) {
    leaves.emplace(lower(name->ends_with(".Exception") ? ".exception" : *name),
                   trim(to_utf8(xml::to_utf16_lenient(in.text()))));
    read_leaves(in, leaves);
  }
}

ServerError::Details read_fault(xml::Reader& in) {
  std::map<std::string, std::string> leaves;
  read_leaves(in, leaves);
  const bool declared = leaves.contains(".exception");
  const std::string& summary = leaves["faultstring"];
  ServerError::Details details{.name = leaves[declared ? "name" : "type"],
                               .text = leaves["text"].empty() ? leaves["message"] : leaves["text"],
                               .message_class = leaves["id"],
                               .message_number = leaves["number"]};
  for (std::size_t i = 0; i < details.variables.size(); ++i)
    details.variables[i] = leaves[fmt::format("v{}", i + 1)];
  if (summary == "RFC Authority Error") {
    details.name = no_authority_error;
  } else if (declared || (!summary.empty() && summary == upper(summary) && !summary.contains(' '))) {
    if (!declared || details.name.empty()) details.name = summary;
  } else {
    details.kind = details.name.empty() ? Kind::Abort : Kind::Dump;
    if (details.text.empty()) details.text = summary;
  }
  return details;
}

}  // namespace

std::string write_request(const Call& call) {
  const std::string function = xml::to_element_name(call.function);
  std::string out = fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>)"
                                R"(<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>)"
                                R"(<f:{} xmlns:f="urn:sap-com:document:sap:rfc:functions">)",
                                function);
  for (const Parameter& parameter : call.parameters) {
    using enum Parameter::Role;
    // A TABLES parameter that is left out does not come back, and there is no error.
    const bool exported =
        parameter.role == Export || parameter.role == ExportLines || parameter.role == ExportTable;
    if (parameter.role == Table || (!exported && parameter.rows.size() > 0))
      xml::write_parameter(out, parameter);
  }
  return out + fmt::format("</f:{}></e:Body></e:Envelope>", function);
}

bool is_envelope(std::string_view body) {
  try {
    return xml::Reader(body.substr(0, 4096)).enter() == "Envelope";
  } catch (const ConnectionError&) {
    return false;
  }
}

std::optional<ServerError::Details> read_response(std::string_view body, const Call& call, Reply& reply) {
  reply.reset(call);
  xml::Reader in(body);
  in.enter();
  for (auto part = in.enter(); part != "Body"; part = in.enter()) {
    if (!part) throw_protocol_error("a SOAP reply has no body");
    in.leave();
  }
  const auto response_element = in.enter();
  if (response_element == "Fault") return read_fault(in);
  if (response_element != xml::to_element_name(call.function) + ".Response")
    throw_protocol_error("a SOAP reply is not that of the function");
  ResponseSizeLimit size_limit(call.max_reply_bytes);
  while (const auto name = in.enter()) xml::read_parameter(in, *name, call, reply, size_limit);
  in.leave();
  in.leave();
  return std::nullopt;
}

std::string extract_html_text(std::string_view html) {
  html = html.substr(0, std::size_t{256} << 10);
  if (const std::size_t heading = lower(html).find("<h1"); heading != html.npos)
    html.remove_prefix(heading);  // past the title
  const std::string lowercase_html = lower(html);
  std::string text;
  for (std::size_t at = 0; at < html.size();) {
    const std::string_view rest = std::string_view(lowercase_html).substr(at);
    std::size_t end = at;
    if (rest.starts_with('<')) {
      const char* closer = rest.starts_with("<style")    ? "</style"
                           : rest.starts_with("<script") ? "</script"
                           : rest.starts_with("<!--")    ? "-->"
                                                         : "";
      end = std::min(lowercase_html.find('>', lowercase_html.find(closer, at)), html.size());
      text += ' ';
    } else if (const std::size_t size = rest.substr(0, 10).find(';');
               rest.starts_with('&') && size != rest.npos) {
      end = at + size;
      try {
        text += xml::Reader(rest.substr(0, size + 1)).text();
      } catch (const ConnectionError&) {
        text += ' ';  // one of HTML's own names, mostly &nbsp;
      }
    } else {
      text += html[at];
    }
    at = end + 1;
  }
  return sanitize_message(to_utf8(xml::to_utf16_lenient(text)));
}

void gunzip(std::string_view compressed, const Call& call, Buffer& decompressed) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  constexpr std::size_t max_deflate_ratio = 1032;
  std::uint32_t declared_size = 0;  // of the last member, and mostly there is one
  if (compressed.size() >= sizeof declared_size)
    std::memcpy(&declared_size, &compressed[compressed.size() - sizeof declared_size], sizeof declared_size);
  std::size_t capacity = std::min<std::size_t>(declared_size, compressed.size() * max_deflate_ratio);
  for (decompressed.resize(0); !compressed.empty();) {
    ResponseSizeLimit(call.max_reply_bytes).check_encoded_size(capacity);
    decompressed.reserve(capacity);
    std::size_t used = 0, added = 0;
    const auto result = libdeflate_gzip_decompress_ex(
        decompressor.get(), compressed.data(), compressed.size(), decompressed.data() + decompressed.size(),
        decompressed.capacity() - decompressed.size(), &used, &added);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
      capacity = 2 * decompressed.capacity() + 4096;
      continue;
    }
    if (result != LIBDEFLATE_SUCCESS) throw_protocol_error("a reply has invalid gzip data");
    decompressed.resize(decompressed.size() + added);
    compressed.remove_prefix(used);
  }
}

}  // namespace spile::rfc::soap
