#pragma once

#include "rfc/native/bytes.hpp"

namespace spile::rfc::native {

/// Returns the Tag::Password value for a Latin-1 `password`. This is obfuscation, not encryption.
std::string scramble(std::string_view password, std::uint32_t seed);

/// The inverse of scramble().
std::string unscramble(Bytes value);

}  // namespace spile::rfc::native
