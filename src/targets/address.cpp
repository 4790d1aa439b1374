#include "targets/address.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "common/text.hpp"
#include "platform/paths.hpp"
#include "spile/error.hpp"
#include "spile/redaction.hpp"

namespace spile {

std::string get_url_scheme(std::string_view target) {
  const auto colon = target.find(':');
  if (colon == std::string_view::npos || platform::has_drive_letter(target)) return {};
  const auto scheme = target.substr(0, colon);
  return std::ranges::all_of(
             scheme, [](unsigned char character) { return std::isalnum(character) != 0 || character == '+'; })
             ? lower(scheme)
             : "";
}

TargetUrl parse_target_url(std::string_view text) {
  const std::string scheme = get_url_scheme(text);
  const auto url = parse_url(text);
  // A password with an unescaped / or ? would be parsed as port and path, and displayed.
  const bool may_split_password = url && ((!url->has_userinfo && url->port && url->path.contains('@')) ||
                                          url->query.substr(0, url->query.find('=')).contains('@'));
  if (!url || url->scheme != scheme || may_split_password || (url->port && !parse_integer(*url->port))) {
    throw UsageError(
        {.problem = "the address in --to is malformed",
         .remedy = fmt::format("write {}://USER@HOST:PORT/NAME, with %40 for @, %2F for / and %3F for ? "
                               "inside a part",
                               scheme)});
  }
  TargetUrl address{.scheme = scheme,
                    .user = url->user,
                    .password = url->password.value_or(""),
                    .host = percent_decode(url->host),
                    .port = url->port.value_or(""),
                    .path = percent_decode(url->path.substr(url->path.empty() ? 0 : 1))};
  register_secret(address.password);
  for (const auto& [key, value] : url->list_parameters()) {
    if (!key.empty()) address.query[key] = value.value_or("");
  }
  return address;
}

std::string TargetUrl::display_name() const {
  return fmt::format("{}://{}{}{}/{}", scheme, user.empty() ? "" : user + "@", host,
                     port.empty() ? "" : ":" + port, path);
}

std::string TargetUrl::take_param(const std::string& key, std::string default_value) {
  auto node = query.extract(key);
  return node ? std::move(node.mapped()) : std::move(default_value);
}

void TargetUrl::reject_unknown_params(std::string_view supported_params) const {
  if (query.empty()) return;
  throw UsageError({.problem = fmt::format("unknown query parameter {1} in the {0}:// address", scheme,
                                           query.begin()->first),
                    .remedy = fmt::format("supported parameters: {}", supported_params)});
}

std::string generate_random_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace spile
