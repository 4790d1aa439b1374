#include "common/url.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <tuple>

#include "common/text.hpp"

namespace spile {
namespace {

/// Truncates `text` at the first `delimiter` and returns the part after it, or nullopt if there is none.
std::optional<std::string_view> split_off(std::string_view& text, char delimiter) {
  const auto index = text.find(delimiter);
  if (index == std::string_view::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, index)).substr(index + 1);
}

}  // namespace

std::vector<Url::Parameter> Url::list_parameters() const {
  std::vector<Parameter> parameters;
  for (const std::string& pair : split(query, '&')) {
    if (trim(pair).empty()) continue;
    std::string_view key = pair;
    const auto value = split_off(key, '=');
    parameters.emplace_back(percent_decode(key), value.transform(percent_decode));
  }
  return parameters;
}

std::optional<Url> parse_url(std::string_view text, UrlLeniency leniency) {
  const auto scheme_end = text.find("://");
  if (scheme_end == std::string_view::npos) return std::nullopt;
  Url url{.scheme = lower(text.substr(0, scheme_end))};
  text.remove_prefix(scheme_end + 3);
  url.query = split_off(text, '?').value_or("");
  const auto at_sign = text.rfind('@', leniency == UrlLeniency::AtSignInPath ? text.find('/') : text.size());
  if (at_sign != std::string_view::npos) {
    std::string_view user = text.substr(0, at_sign);
    url.has_userinfo = true;
    url.password = split_off(user, ':').transform(percent_decode);
    url.user = percent_decode(user);
    text.remove_prefix(at_sign + 1);
  }
  const auto path_start = std::min(text.find('/'), text.size());
  std::tie(url.host, url.port) = split_host_port(text.substr(0, path_start));
  url.path = text.substr(path_start);
  return url;
}

std::pair<std::string, std::optional<std::string>> split_host_port(std::string_view text) {
  const auto colon = text.find(':', text.find_last_of(",]") + 1);
  if (colon == std::string_view::npos) return {std::string(text), std::nullopt};
  return {std::string(text.substr(0, colon)), std::string(text.substr(colon + 1))};
}

std::string strip_brackets(std::string_view host) {
  return std::string(host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host);
}

bool is_loopback_host(std::string_view host) {
  const auto octets = split(host, '.');
  const auto is_octet = [](const std::string& text) { return all_digits(text) && parse_integer(text) < 256; };
  return lower(host) == "localhost" || strip_brackets(host) == "::1" ||
         (octets.size() == 4 && octets[0] == "127" && std::ranges::all_of(octets, is_octet));
}

// libcurl has these two, but every connection string would then load it.
std::string percent_encode(std::string_view text) {
  constexpr std::string_view unreserved =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~";
  std::string encoded;
  for (const char character : text)
    encoded += unreserved.contains(character) ? std::string(1, character)
                                              : fmt::format("%{:02X}", static_cast<std::uint8_t>(character));
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    std::uint8_t byte = 0;
    const bool is_escape = text[0] == '%' && text.size() >= 3 &&
                           std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

}  // namespace spile
