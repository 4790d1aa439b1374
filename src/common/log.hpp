#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace spile {

struct LogField {
  LogField(std::string_view field_key, std::string_view text) : key(field_key), value(text) {}
  LogField(std::string_view field_key, std::int64_t number) : key(field_key), value(std::to_string(number)) {}

  std::string_view key;
  std::string value;
};

/// Logs one event, if set_log_handler() has enabled that. Never pass the values of rows. Thread-safe.
void log_event(std::string_view event, std::initializer_list<LogField> fields);

}  // namespace spile
