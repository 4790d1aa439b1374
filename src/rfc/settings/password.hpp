#pragma once

#include "rfc/settings/keys.hpp"

namespace spile::rfc::settings {

/// The password from the source that `entry` names; empty if it names none. Throws UsageError.
std::string fetch_password(const Entry& entry);

/// Whether `entry` has neither a source of its password nor another credential.
bool needs_password_prompt(const Entry& entry);

/// Asks on the terminal, without echo. Throws UsageError if there is none, and Cancelled on Ctrl-C.
std::string prompt_password(const Entry& entry, std::string_view prompt);

}  // namespace spile::rfc::settings
