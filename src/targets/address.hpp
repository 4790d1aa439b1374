#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/url.hpp"

namespace spile {

/// A target URL of the form scheme://user:password@host:port/path?key=value, with its parts decoded.
struct TargetUrl {
  std::string scheme, user, password, host, port, path;
  std::map<std::string, std::string> query;

  /// The URL without its password and query string, which may contain secrets.
  std::string display_name() const;
  /// Removes and returns the query parameter `key`, or `default_value` if it is absent.
  std::string take_param(const std::string& key, std::string default_value = "");
  /// Throws UsageError if a query parameter remains that take_param() did not remove.
  void reject_unknown_params(std::string_view supported_params) const;
};

/// Throws UsageError, which never quotes the text.
TargetUrl parse_target_url(std::string_view text);

/// The URL scheme in lower case; empty if `target` has none.
std::string get_url_scheme(std::string_view target);

/// Sixteen random hexadecimal digits.
std::string generate_random_id();

}  // namespace spile
