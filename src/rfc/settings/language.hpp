#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace spile::rfc::settings {

/// SAP's one-character key for two letters in any case, or for such a key itself, whose case matters.
std::optional<std::string> find_language_key(std::string_view language);

/// The two letters for a key, or the key if it has none.
std::string to_language_code(std::string_view key);

}  // namespace spile::rfc::settings
