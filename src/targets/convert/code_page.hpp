#pragma once

#include <optional>
#include <string_view>

namespace spile {

/// The size in bytes of the UTF-8 `text` in a Windows code page; nullopt if a character cannot be encoded.
std::optional<std::size_t> get_encoded_size(std::string_view text, int code_page);

}  // namespace spile
