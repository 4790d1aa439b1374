#pragma once

// Text functions that the library shares with its front ends.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spile {

/// These change ASCII letters only, as SAP's names need.
std::string upper(std::string_view text);
std::string lower(std::string_view text);

/// Without white space at either end.
std::string_view trim(std::string_view text);

std::vector<std::string> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// "did you mean A or B?" for the candidates closest to a misspelt name; empty if none is close.
std::string suggest_names(std::string_view name, std::span<const std::string> candidates);

/// As in "1 row" and "12,000 rows". `plural` defaults to `singular` + "s".
std::string format_count(std::int64_t count, std::string_view singular, std::string_view plural = {});

/// As in "12.3 MB".
std::string format_size(std::int64_t bytes);

/// The content of a user's text file, as UTF-8. Throws UsageError.
std::string read_text_file(const std::string& path);

/// Replaces control characters other than the line feed with '?', since SAP's data may contain them.
std::string sanitize_control_chars(std::string_view text);

/// Rows of cells in aligned columns, sanitized.
std::string format_columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace spile
