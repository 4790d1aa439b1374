#include "spile/text.hpp"

#include <fmt/format.h>

namespace spile {

std::string format_count(std::int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return fmt::format("{} {}{}", fmt::group_digits(count), plural.empty() ? singular : plural,
                     plural.empty() ? "s" : "");
}

std::string format_size(std::int64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size < 1e6) return fmt::format("{:.0f} kB", size / 1e3);
  return size < 1e9 ? fmt::format("{:.1f} MB", size / 1e6) : fmt::format("{:.2f} GB", size / 1e9);
}

}  // namespace spile
