#include <charconv>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "rfc/settings/formats.hpp"

namespace spile::rfc::settings {
namespace {

constexpr std::string_view whitespace = " \t\f";

std::string_view skip_whitespace(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(whitespace), text.size()));
}

bool ends_in_escape(std::string_view text) {
  return (text.size() - (text.find_last_not_of('\\') + 1)) % 2 == 1;
}

/// Without comments, and with continued lines joined, as in any of Java's properties files.
std::vector<std::string> split_logical_lines(const std::string& text) {
  std::vector<std::string> lines;
  bool continued = false;
  for (const std::string& raw_line : split_lines(text)) {
    std::string_view line = trim(raw_line);
    if (!continued && (line.empty() || line[0] == '#' || line[0] == '!')) continue;
    if (!continued) lines.emplace_back();
    continued = ends_in_escape(line);
    lines.back() += line.substr(0, line.size() - continued);
  }
  return lines;
}

std::string unescape(const Entry& entry, std::string_view escaped) {
  const std::u16string text = to_utf16(escaped);
  std::u16string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) {
      plain += text[at];
    } else if (text[++at] == 'u') {
      const std::string digits = to_utf8(text.substr(at + 1, 4));
      std::uint16_t code = 0;
      if (std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr - digits.data() != 4) {
        entry.throw_usage_error("has a \\u without four hexadecimal digits", "write a backslash twice");
      }
      plain += static_cast<char16_t>(code);
      at += 4;
    } else {
      const std::size_t control = std::u16string_view(u"tnrf").find(text[at]);
      plain += control == text.npos ? text[at] : u"\t\n\r\f"[control];
    }
  }
  return to_utf8(plain);
}

void read_line(Entry& entry, std::string_view line) {
  const std::size_t end = std::min(line.find_first_of("=: \t\f"), line.size());
  const std::string key = lower(line.substr(0, end));
  std::string_view value = skip_whitespace(line.substr(end));
  if (value.starts_with('=') || value.starts_with(':')) value = skip_whitespace(value.substr(1));
  const std::string name = key.substr(key.rfind('.') + 1);
  if (key == "jco.client." + name || key == "jco.destination.peak_limit") {
    entry.set(name, unescape(entry, value));
  } else if (find_key(name) != nullptr && !key.starts_with("jco.destination.") &&
             !key.starts_with("jco.server.") && !key.starts_with("jco.client.")) {
    entry.throw_usage_error("has the unknown key '" + key + "'", "did you mean jco.client." + name + "?");
  }
}

}  // namespace

std::vector<Entry> read_jco(const std::filesystem::path& path) {
  Entry entry{.name = path.stem().string(), .origin = path.string(), .is_third_party = true};
  entry.capture_error([&] {
    for (const std::string& line : split_logical_lines(read_text(path, true))) read_line(entry, line);
  });
  return {entry};
}

}  // namespace spile::rfc::settings
