#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

/// Parsing and formatting of dates, and date windows.
namespace spile {

using Day = std::chrono::sys_days;

/// Parses a date (2026-03-01, 20260301, 1.3.2026) or a keyword (today, yesterday, week-start, month-end ...),
/// followed by any offsets such as -7d, +2w, -1m or -1y; also "7 days ago". Returns nullopt for other text.
std::optional<Day> parse_day(std::string_view text, Day today);

Day get_local_date();

std::string format_iso_date(Day day);
/// YYYYMMDD.
std::string format_sap_date(Day day);

/// An inclusive date range.
struct Window {
  Day first;
  Day last;
  std::string text() const;
};

/// Splits `all` at the calendar boundaries of `unit`: 'd', 'w', 'm' or 'y'. Weeks start on Monday. Throws
/// UsageError for too many windows.
std::vector<Window> split_into_windows(Window all, char unit);

}  // namespace spile
