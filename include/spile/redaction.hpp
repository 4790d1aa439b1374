#pragma once

#include <string>
#include <string_view>

namespace spile {

/// Replaces secrets with ***. Apply it where a message leaves the program, and before truncating one.
///
/// It covers `user:password@host`, settings such as `password=`, `PWD=` and `sig=`, `SECRET '...'`, bearer
/// tokens, SAProuter passwords, the values of environment variables that are named as secrets, and registered
/// values. Thread-safe.
std::string redact_secrets(std::string_view text);

/// Makes redact_secrets() replace `value` wherever it occurs, for the rest of the process. Values under 8
/// characters are ignored: they also occur as ordinary words, whose replacement would disclose them.
void register_secret(std::string_view value);

/// Registers what redact_secrets() would replace in `text`, since a library may quote it without its context.
void register_secrets_in(std::string_view text);

}  // namespace spile
