#include "rfc/settings/url.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "common/url.hpp"
#include "rfc/failure.hpp"
#include "rfc/settings/address.hpp"

namespace spile::rfc::settings {
namespace {

void read_query(Entry& entry, const Url& url) {
  for (const auto& [key, value] : url.list_parameters()) {
    if (!value)
      entry.throw_usage_error("has a part after the ? that is not KEY=VALUE",
                              "write %26 for an & in a value");
    if (lower(trim(key)) == "url") entry.throw_usage_error("has a URL within its URL");
    entry.set(lower(key) == "sap-language" ? "lang" : key, trim(*value));
  }
}

void read_rfc_host(Entry& entry, std::string_view authority) {
  while (authority.ends_with('/') && !upper(authority).ends_with("/H/")) authority.remove_suffix(1);
  const auto [host, port] = split_port(authority);
  if (!host.starts_with('/') && host.contains('/')) {
    entry.throw_usage_error("has a path after the host", "write rfc://USER@HOST?sysnr=00&client=100");
  }
  const bool is_group_logon =
      !entry.has("sysnr") && (entry.has("group") || entry.has("msserv") || entry.has("mshost") ||
                              (entry.has("r3name") && port.empty()));
  if (!host.empty()) entry.set(is_group_logon ? "mshost" : "ashost", percent_decode(host));
  if (!port.empty()) entry.set(is_group_logon ? "msserv" : "gwserv", port);
}

/// Sets every key that selects the route and its protection, so that no default for other systems changes
/// them.
void read_websocket_address(Entry& entry, const Url& url) {
  if (url.path.size() > 1 && url.path != "/sap/bc/rfc")
    entry.throw_usage_error("has a path after the host", "write wss://USER@HOST:PORT?client=100");
  const bool uses_tls = url.scheme == "wss";
  entry.set("wshost", strip_brackets(url.host));
  entry.set("wsport", url.port.value_or(uses_tls ? "443" : "80"));
  entry.set("use_tls", uses_tls ? "1" : "0");
  entry.properties.emplace("transport", "native");
  if (uses_tls && !entry.has("snc_partnername")) entry.properties.emplace("snc_mode", "0");
}

/// In USER:PASS?WORD@HOST, parts of the password would be parsed as a port, host or key, and appear in
/// messages.
bool may_split_password(const Url& url) {
  if (!url.query.contains('@')) return false;
  if (url.has_userinfo) return url.password.has_value();
  const std::string key = url.query.substr(0, url.query.find('='));
  return key.contains('@') || (url.port && (!parse_port(*url.port) || find_key(key) == nullptr));
}

void read_url(Entry& entry, const Url& url) {
  const bool is_websocket = url.scheme == "wss" || url.scheme == "ws";
  if (url.scheme != "rfc" && url.scheme != "https" && url.scheme != "http" && !is_websocket) {
    entry.throw_usage_error("is a URL of an unknown kind", "start it with rfc://, wss:// or https://");
  }
  if (may_split_password(url)) {
    entry.throw_usage_error("may hold a password with a ? in it",
                            "give the password in SAP_PASSWD, and write %40 for an @ after the ?");
  }
  read_query(entry, url);
  if (!url.user.empty()) entry.set("user", url.user);
  if (url.password) entry.set("passwd", *url.password);
  // With a SAProuter string in place of the host, that string is the path.
  const std::string location = url.host + (url.port ? ":" + *url.port : "") + url.path;
  if (url.scheme == "rfc") return read_rfc_host(entry, location);
  if (url.host.empty())
    entry.throw_usage_error("names no host", fmt::format("write {}://USER@HOST:PORT?client=100", url.scheme));
  if (is_websocket) return read_websocket_address(entry, url);
  entry.set("url", url.scheme + "://" + location);
}

void read_short_form(Entry& entry, std::string_view text) {
  const std::size_t host_end = text.find(':', text.starts_with('[') ? text.find(']') : 0);
  const auto parts = split(text.substr(std::min(host_end, text.size() - 1) + 1), ':');
  if (parts.size() < 2 || parts.size() > 3) {
    entry.throw_usage_error("is neither a URL nor HOST:SYSNR:CLIENT:LANG",
                            "write rfc://USER@HOST?sysnr=00&client=100");
  }
  entry.set("ashost", split_port(trim(text.substr(0, host_end))).first);
  entry.set("sysnr", trim(parts[0]));
  entry.set("client", trim(parts[1]));
  if (parts.size() == 3) entry.set("lang", trim(parts[2]));
}

/// Without the values after /W/ and /P/.
std::string redact_route(std::string_view route) {
  std::vector<std::string> visible_parts;
  for (const std::string& part : split(route, '/')) {
    // Redact up to the next /H/, because a password may contain a slash.
    const bool is_redacting = !visible_parts.empty() && visible_parts.back() == "***";
    if (is_redacting && upper(part) != "H") continue;
    visible_parts.push_back(part);
    if (upper(part) == "W" || upper(part) == "P") visible_parts.emplace_back("***");
  }
  return join(visible_parts, "/");
}

}  // namespace

std::pair<std::string, std::string> split_port(std::string_view text) {
  const auto [host, port] = split_host_port(text);
  if (text.starts_with('/') && upper(port.value_or("")).contains("/H/")) return {std::string(text), ""};
  return {strip_brackets(host), port.value_or("")};
}

std::optional<Entry> parse_address(std::string_view text, std::string origin) {
  text = trim(text);
  if (!text.contains(':')) return std::nullopt;
  Entry entry{.origin = std::move(origin)};
  if (const auto url = parse_url(text, UrlLeniency::SlashInUserinfo)) {
    read_url(entry, *url);
  } else if (text.contains('@')) {
    entry.throw_usage_error("names a user but is no URL", "write rfc://USER@HOST?sysnr=00&client=100");
  } else {
    read_short_form(entry, text);
  }
  return entry;
}

std::string describe_connection(const Entry& entry) {
  const std::string user = entry.has("user") ? entry.get("user") + "@" : "";
  std::vector<std::string> query;
  const auto show = [&](std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      if (entry.has(name)) query.push_back(fmt::format("{}={}", name, redact_route(entry.get(name))));
    }
  };
  const auto format_url = [&](std::string_view host_key, std::string_view port_key) {
    const std::string host = redact_route(entry.get(host_key));
    return fmt::format("rfc://{}{}{}{}", user, host.contains(':') ? "[" + host + "]" : host,
                       entry.has(port_key) ? ":" : "", entry.get(port_key));
  };
  std::string text;
  if (entry.has("url")) {
    text = entry.get("url");
    text.insert(text.find("://") + 3, user);
  } else if (entry.has("wshost")) {
    text = "rfc://" + user;
    show({"wshost", "wsport"});
  } else if (entry.has("mshost") && !entry.has("ashost")) {
    text = format_url("mshost", "msserv");
    query.push_back("group=" + (entry.has("group") ? entry.get("group") : "PUBLIC"));
    show({"r3name", "saprouter"});
  } else {
    text = format_url(entry.has("gwhost") ? "gwhost" : "ashost", "gwserv");
    show({"sysnr", "saprouter"});
  }
  show({"client"});
  return sanitize_message(query.empty() ? text : text + "?" + join(query, "&"));
}

}  // namespace spile::rfc::settings
