#include "sandbox/net/envelope.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <algorithm>
#include <pugixml.hpp>

#include "common/text.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"
#include "sandbox/functions/xml.hpp"

namespace spile::sandbox {
namespace {

constexpr std::string_view functions_namespace = "urn:sap-com:document:sap:rfc:functions";
constexpr std::string_view envelope_start =
    R"(<?xml version="1.0" encoding="UTF-8"?><SOAP-ENV:Envelope xmlns:SOAP-ENV="http://schemas.xmlsoap.org/soap/envelope/"><SOAP-ENV:Body>)";
constexpr std::string_view envelope_end = "</SOAP-ENV:Body></SOAP-ENV:Envelope>";

std::string get_abap_name(const pugi::xml_node& node) { return from_element_name(node.name()); }

void append_text_row(std::u16string_view row, std::string& text, std::string& xml) {
  row = unpad(row);
  text.resize(3 * row.size());
  text.resize(simdutf::convert_utf16_to_utf8(row.data(), row.size(), text.data()));
  if (text.empty()) text = encode_wtf8(row);  // half a surrogate pair
  xml += "<item><WA>";
  append_xml(text, xml);
  xml += "</WA></item>";
}

std::string run(System& system, const pugi::xml_node& body,
                const std::function<void(std::chrono::nanoseconds)>& wait, bool& truncate) {
  std::map<std::string, std::string> streamed;
  const auto open_table = [&](const Parameter& parameter) -> TextRowSink {
    return [&xml = streamed[parameter.name], text = std::string()](std::u16string_view row) mutable {
      append_text_row(row, text, xml);
    };
  };
  Invocation call(system, system.function(get_abap_name(body)), {wait, open_table});
  std::vector<std::string> sent;
  for (const auto& node : body.children()) {
    if (node.type() == pugi::node_element) sent.push_back(bind_xml_element(node, call));
  }
  system.run(call);
  truncate = call.truncate_reply;

  const std::string name = to_element_name(call.function.name);
  std::string xml =
      fmt::format(R"({}<rfc:{}.Response xmlns:rfc="{}">)", envelope_start, name, functions_namespace);
  for (const auto& parameter : call.function.parameters) {
    const bool table = parameter.direction == Parameter::Tables;
    if (parameter.direction == Parameter::Import || (table && !std::ranges::contains(sent, parameter.name)))
      continue;
    xml += '<' + parameter.name + '>';
    if (parameter.is_lines() || streamed.contains(parameter.name)) {
      xml += parameter.is_lines() ? call.lines : streamed[parameter.name];
    } else if (parameter.has_rows()) {
      xml += format_xml_items(call[parameter.name]);
    } else {
      append_xml_row(call[parameter.name], 0, xml);
    }
    xml += "</" + parameter.name + '>';
  }
  xml += fmt::format("</rfc:{}.Response>{}", name, envelope_end);
  return xml;
}

HttpResponse make_fault(const ServerError::Details& failure, const std::string& function) {
  std::string code = "Client", title = failure.name, detail;
  if (failure.kind == ServerError::Kind::Exception) {
    const auto& parts = failure.variables;
    detail = fmt::format(R"(<rfc:{0}.Exception xmlns:rfc="{1}"><Name>{2}</Name><Text>{3}</Text>)"
                         "<Message><ID>{4}</ID><Number>{5}</Number></Message></rfc:{0}.Exception>",
                         to_element_name(function), functions_namespace, failure.name,
                         escape_xml(parts[0] + parts[1] + parts[2] + parts[3]), failure.message_class,
                         failure.message_number);
  } else {
    const bool denied = failure.name == "RFC_NO_AUTHORITY";
    if (!denied) code = "Server";
    title = denied ? "RFC Authority Error" : "Internal Server Error";
    detail = fmt::format(R"(<rfc:Error xmlns:rfc="urn:sap-com:document:sap:soap:functions">)"
                         "<type>{}</type><message>{}</message></rfc:Error>",
                         escape_xml(failure.name), escape_xml(failure.text));
  }
  return {
      .status = 500,
      .body = fmt::format("{}<SOAP-ENV:Fault><faultcode>SOAP-ENV:{}</faultcode><faultstring>{}</faultstring>"
                          "<detail>{}</detail></SOAP-ENV:Fault>{}",
                          envelope_start, code, title, detail, envelope_end)};
}

}  // namespace

HttpResponse handle_envelope(System& system, std::string envelope,
                             const std::function<void(std::chrono::nanoseconds)>& wait) {
  pugi::xml_document document;
  const bool parsed =
      document.load_buffer_inplace(envelope.data(), envelope.size(),
                                   pugi::parse_default | pugi::parse_ws_pcdata_single, pugi::encoding_utf8);
  const auto body = document.document_element()
                        .find_child([](const auto& node) { return get_abap_name(node) == "Body"; })
                        .find_child([](const auto& node) { return node.type() == pugi::node_element; });
  system.count(&Counters::calls);
  try {
    if (!parsed || body.empty())
      throw make_dump("CX_SXML_PARSE_ERROR", "The request is no SOAP envelope with a call.");
    HttpResponse response;
    response.body = run(system, body, wait, response.truncate);
    return response;
  } catch (const ServerError& error) {
    system.record_failure(error);
    return make_fault(error.details(), get_abap_name(body));
  }
}

}  // namespace spile::sandbox
