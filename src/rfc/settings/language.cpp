#include "rfc/settings/language.hpp"

#include "common/text.hpp"

namespace spile::rfc::settings {
namespace {

/// The two letters, then the key.
constexpr std::string_view languages[] = {"AFa", "ARA", "BGW", "CAc",  "CSC",  "DAK",  "DED", "ELG", "ENE",
                                          "ESS", "ET9", "FIU", "FRF",  "HEB",  "HI묩", "HR6", "HUH", "IDi",
                                          "ISb", "ITI", "JAJ", "KK뱋", "KO3",  "LTX",  "LVY", "MS7", "NLN",
                                          "NOO", "PLL", "PTP", "RO4",  "RUR",  "SHd",  "SKQ", "SL5", "SR0",
                                          "SVV", "TH2", "TRT", "UK8",  "VI쁩", "Z1Z",  "ZFM", "ZH1"};

}  // namespace

std::optional<std::string> find_language_key(std::string_view language) {
  for (const std::string_view known : languages) {
    if (known.substr(0, 2) == upper(language) || known.substr(2) == language)
      return std::string(known.substr(2));
  }
  return std::nullopt;
}

std::string to_language_code(std::string_view key) {
  for (const std::string_view known : languages) {
    if (known.substr(2) == key) return std::string(known.substr(0, 2));
  }
  return std::string(key);
}

}  // namespace spile::rfc::settings
