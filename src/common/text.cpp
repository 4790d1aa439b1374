#include "common/text.hpp"

#include <fmt/ranges.h>
#include <simdutf.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "spile/error.hpp"

namespace spile {
namespace {

/// Edit distance, counting a transposition of adjacent characters as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> before_previous(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_previous.swap(previous);
    previous.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (a[i - 1] != b[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        row[j] = std::min(row[j], before_previous[j - 2] + 1);
    }
  }
  return row.back();
}

std::string shift_letters(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return result;
}

}  // namespace

std::string upper(std::string_view text) { return shift_letters(text, 'a', 'A'); }
std::string lower(std::string_view text) { return shift_letters(text, 'A', 'a'); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view whitespace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(whitespace), text.size()));
  return text.substr(0, text.find_last_not_of(whitespace) + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t index = text.find(from); index != std::string_view::npos; index = text.find(from)) {
    result.append(text.substr(0, index)).append(to);
    text.remove_prefix(index + from.size());
  }
  return result.append(text);
}

bool all_digits(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_digit); }

std::optional<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t number = 0;
  const char* end = std::to_address(text.end());
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc() || rest != end) return std::nullopt;
  return number;
}

std::string suggest_names(std::string_view name, std::span<const std::string> candidates) {
  const std::string normalized = upper(name.substr(0, 100));
  std::size_t best = std::clamp<std::size_t>(normalized.size() / 3, 1, 3);
  std::vector<std::string> closest;
  for (const auto& candidate : candidates) {
    const std::size_t distance = edit_distance(normalized, upper(candidate));
    if (distance < best) closest.clear();
    if (distance <= best && closest.size() < 3) closest.push_back(candidate);
    best = std::min(best, distance);
  }
  return closest.empty() ? "" : "did you mean " + join(closest, " or ") + "?";
}

std::u16string to_utf16(std::string_view text) {
  std::u16string result(text.size(), u'\0');
  const std::size_t size = simdutf::convert_utf8_to_utf16le(text.data(), text.size(), result.data());
  if (size == 0 && !text.empty()) {
    throw UsageError({.problem = "a text is not valid UTF-8", .remedy = "save or type it as UTF-8"});
  }
  result.resize(size);
  return result;
}

std::string to_utf8(std::u16string_view text) {
  std::u16string well_formed(text.size(), u'\0');
  simdutf::to_well_formed_utf16le(text.data(), text.size(), well_formed.data());
  std::string result(text.size() * 3, '\0');
  result.resize(
      simdutf::convert_valid_utf16le_to_utf8(well_formed.data(), well_formed.size(), result.data()));
  return result;
}

}  // namespace spile
