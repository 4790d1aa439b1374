#include "server/schedule/run_filter.hpp"

#include <fmt/format.h>

#include <charconv>

namespace spile::server {
namespace {

constexpr std::int64_t default_run_limit = 50;
constexpr std::int64_t max_run_limit = 1000;

std::int64_t parse_parameter(const std::string& name, const std::string& text, std::int64_t max) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, number).ptr == end && number >= 1 && number <= max) return number;
  throw UsageError({fmt::format("the parameter {} cannot be '{}'", name, text),
                    fmt::format("give a whole number from 1 to {}", max)});
}

}  // namespace

RunFilter parse_run_filter(const std::multimap<std::string, std::string>& parameters) {
  RunFilter filter{.limit = default_run_limit};
  for (const auto& [name, text] : parameters) {
    if (name == "job") {
      filter.job = text;
    } else if (name == "id") {
      filter.id = parse_parameter(name, text, INT64_MAX);
    } else if (name == "before") {
      filter.before_id = parse_parameter(name, text, INT64_MAX);
    } else if (name == "limit") {
      filter.limit = parse_parameter(name, text, max_run_limit);
    } else {
      throw UsageError({"/runs has no parameter " + name, "it takes job, id, limit and before"});
    }
  }
  return filter;
}

}  // namespace spile::server
