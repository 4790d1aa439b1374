#include "common/days.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <regex>

#include "common/date_literal.hpp"
#include "common/text.hpp"
#include "platform/system_info.hpp"
#include "spile/error.hpp"

namespace spile {
namespace {

using namespace std::chrono;

constexpr Day first_date = year(1) / 1 / 1;
constexpr Day last_date = year(9999) / 12 / 31;
constexpr std::size_t max_window_count = 100'000;
constexpr std::size_t max_text_length = 100;

/// `unit` is 'd', 'w', 'm' or 'y'. The day is clamped to the month: 31 January + 1m is the last of February.
Day add_units(Day day, int count, char unit) {
  if (unit == 'd' || unit == 'w') return day + days(unit == 'w' ? 7 * count : count);
  const year_month_day date = year_month_day(day) + months(unit == 'y' ? 12 * count : count);
  return date.ok() ? Day(date) : Day(date.year() / date.month() / last);
}

Day get_period_start(Day day, char unit) {
  const year_month_day date(day);
  if (unit == 'w') return day - (weekday(day) - Monday);
  return unit == 'd' ? day : Day(date.year() / (unit == 'y' ? January : date.month()) / 1);
}

Day get_period_end(Day day, char unit) { return add_units(get_period_start(day, unit), 1, unit) - days(1); }

std::optional<Day> parse_existing_date(std::string_view text) {
  const int digits = std::stoi(parse_date_literal(text).value_or("0"));
  const year_month_day date = year(digits / 10'000) / (digits / 100 % 100) / (digits % 100);
  return date.ok() ? std::optional<Day>(date) : std::nullopt;
}

}  // namespace

std::optional<Day> parse_day(std::string_view text, Day today) {
  static const std::regex ago(R"((\d{1,4}) *(day|week|month|year)s? +ago)");
  static const std::regex first_of("first[-_ ]of[-_ ](?:the[-_ ])?(week|month|year)");
  static const std::regex date_pattern(
      R"((?:(\d[-./\d]*?)|(today|yesterday|tomorrow)|(week|month|year)[-_ ](start|end))?)"
      R"(((?: *[-+] *\d{1,4} *[dwmy])*))");
  static const std::regex step(R"(([-+]) *(\d+) *(.))");
  if (trim(text).empty() || text.size() > max_text_length) return std::nullopt;
  std::string normalized = std::regex_replace(lower(trim(text)), first_of, "$1-start");
  std::smatch match;
  if (std::regex_match(normalized, match, ago)) normalized = "-" + match.str(1) + match.str(2)[0];
  if (!std::regex_match(normalized, match, date_pattern)) return std::nullopt;

  std::optional<Day> day = today;
  if (match[1].matched) day = parse_existing_date(match.str(1));
  if (match[2] == "yesterday") day = today - days(1);
  if (match[2] == "tomorrow") day = today + days(1);
  const bool end = match[4] == "end";
  if (match[3].matched) day = (end ? get_period_end : get_period_start)(today, match.str(3)[0]);
  for (std::sregex_iterator iterator(match[5].first, match[5].second, step);
       day && iterator != std::sregex_iterator(); ++iterator) {
    const char unit = iterator->str(3)[0];
    // month-end plus or minus months is again the last day of a month.
    const bool keeps_month_end =
        end && (unit == 'm' || unit == 'y') && match[3] != "week" && *day == get_period_end(*day, 'm');
    day = add_units(*day, std::stoi(iterator->str(1) + iterator->str(2)), unit);
    if (*day < first_date || *day > last_date) return std::nullopt;
    if (keeps_month_end) day = get_period_end(*day, 'm');
  }
  return day && *day >= first_date ? day : std::nullopt;
}

Day get_local_date() {
  const std::tm local = platform::get_local_time();
  return year(local.tm_year + 1900) / (local.tm_mon + 1) / local.tm_mday;
}

std::string format_iso_date(Day day) {
  const year_month_day date(day);
  return fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::string format_sap_date(Day day) { return replace_all(format_iso_date(day), "-", ""); }

std::string Window::text() const {
  return format_iso_date(first) + (first == last ? "" : " to " + format_iso_date(last));
}

std::vector<Window> split_into_windows(Window all, char unit) {
  std::vector<Window> windows;
  for (Day day = all.first; day <= all.last; day = windows.back().last + days(1)) {
    if (windows.size() == max_window_count) {
      throw UsageError({.problem = all.text() + " makes over 100,000 windows",
                        .remedy = "choose a longer --step, or fewer days"});
    }
    windows.push_back({day, std::min(get_period_end(day, unit), all.last)});
  }
  return windows;
}

}  // namespace spile
