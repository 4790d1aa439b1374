#pragma once

#include "rfc/settings/keys.hpp"
#include "rfc/snc/handshake.hpp"

namespace spile::rfc::settings {

/// snc_partnername implies SNC unless snc_mode is off.
inline bool requires_snc(const Entry& entry) {
  return entry.has("snc_mode") ? entry.flag("snc_mode") : entry.has("snc_partnername");
}

inline bool uses_single_sign_on(const Entry& entry) {
  return requires_snc(entry) && (!entry.has("snc_sso") || entry.flag("snc_sso"));
}

/// Loads the library of an entry that requires SNC. Throws UsageError.
snc::Settings make_snc_settings(const Entry& entry);

}  // namespace spile::rfc::settings
