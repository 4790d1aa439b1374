#include <fmt/format.h>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "rfc/settings/formats.hpp"

namespace spile::rfc::settings {
namespace {

constexpr std::string_view comment_chars = "#/*;";

/// The word before the equals sign. Empty for prose, which SAP's sample file has.
std::string_view parse_key(std::string_view line) {
  const std::string_view key = trim(line.substr(0, line.find('=')));
  return line.contains('=') && key.find_first_of(" \t") == key.npos ? key : "";
}

/// Detects a line such as "SNC_MODE: 1". Skipping it as prose would change the connection.
bool is_mistyped_setting(std::string_view line) {
  const std::size_t end = line.find_first_of(": \t");
  return end != line.npos && find_key(line.substr(0, end)) != nullptr &&
         !trim(line.substr(end + 1)).contains(' ');
}

}  // namespace

std::string_view remove_trailing_comment(std::string_view text) {
  for (const std::string mark : {"#", ";", "//", "/*"})
    text = text.substr(0, std::min(text.find(' ' + mark), text.find('\t' + mark)));
  return trim(text);
}

std::vector<Entry> read_ini(const std::filesystem::path& path) {
  std::vector<Entry> entries;
  Entry defaults{.name = "DEFAULT", .origin = path.string(), .is_third_party = true};
  // For SAP an empty line ends an entry. Here it does so only before a commented-out DEST, because a stray
  // empty line must not drop a setting such as SNC_MODE.
  Entry* current_entry = nullptr;
  bool after_empty_line = false;
  int line_number = 0;
  for (const std::string& raw_line : split_lines(read_text(path, true))) {
    ++line_number;
    const std::string_view line = trim(raw_line), key = parse_key(line);
    if (line.empty()) {
      after_empty_line = true;
      continue;
    }
    if (comment_chars.contains(line[0])) {
      const auto comment = line.substr(std::min(line.find_first_not_of(comment_chars), line.size()));
      if (after_empty_line && upper(parse_key(comment)) == "DEST") current_entry = nullptr;
      continue;
    }
    after_empty_line = false;
    const std::string_view value = trim(line.substr(line.find('=') + 1));
    if (upper(remove_trailing_comment(line)) == "DEFAULT") {
      current_entry = &defaults;
    } else if (upper(key) == "DEST") {
      current_entry = &entries.emplace_back(
          Entry{.name = std::string(value), .origin = path.string(), .is_third_party = true});
    } else if (current_entry != nullptr) {
      current_entry->capture_error([&] {
        if (is_mistyped_setting(line) && !line.contains('=')) {
          current_entry->throw_usage_error(fmt::format("has no equals sign in line {}", line_number),
                                           "write KEY=value");
        }
        if (!key.empty()) current_entry->set(key, value);
      });
    }
  }
  for (Entry& entry : entries) {
    entry.inherit(defaults);
    if (entry.has("mshost") && !entry.has("r3name")) entry.properties["r3name"] = entry.name;
  }
  return entries;
}

}  // namespace spile::rfc::settings
