#pragma once

#include <filesystem>
#include <vector>

#include "rfc/settings/keys.hpp"

/// Readers for connection files. Each throws UsageError if the file is unreadable. An error in one entry is
/// stored in Entry::load_error, so that the other entries remain usable.
namespace spile::rfc::settings {

/// Spile's own file. Its [defaults] come as the entry of that name.
std::vector<Entry> read_toml(const std::filesystem::path& path);
inline constexpr std::string_view defaults_name = "defaults";

/// sapnwrfc.ini; each entry has the file's DEFAULT settings.
std::vector<Entry> read_ini(const std::filesystem::path& path);

/// NAME.jcoDestination, which holds one entry.
std::vector<Entry> read_jco(const std::filesystem::path& path);

/// SAPUILandscape.xml, with the local files that it includes.
std::vector<Entry> read_landscape(const std::filesystem::path& path);

/// Truncates at the first #, ;, // or /* that follows white space, and trims.
std::string_view remove_trailing_comment(std::string_view text);

}  // namespace spile::rfc::settings
