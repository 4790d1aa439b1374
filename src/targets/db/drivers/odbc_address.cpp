// The connection string of an odbc: address.

#include <fmt/format.h>

#include <array>
#include <ranges>

#include "common/text.hpp"
#include "platform/process.hpp"
#include "targets/db/drivers/odbc.hpp"

namespace spile {
namespace {

/// The KEY=value parts of a connection string, in which braces may enclose a value.
std::vector<std::pair<std::string, std::string>> parse_attributes(std::string_view text) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (std::size_t equals = 0; (equals = text.find('=')) != std::string_view::npos;) {
    std::size_t end = equals + 1;
    if (trim(text.substr(end)).starts_with('{')) {
      while ((end = text.find('}', end)) != std::string_view::npos && text.substr(end).starts_with("}}"))
        end += 2;
    }
    end = std::min(text.find(';', end), text.size());
    pairs.emplace_back(upper(trim(text.substr(0, equals))), text.substr(equals + 1, end - equals - 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pairs;
}

/// Text without `=` is the name of a data source.
std::string get_connection_string(std::string_view target) {
  const std::string text(target.substr(target.find(':') + 1));
  return text.contains('=') ? text : "DSN=" + text;
}

/// The driver of a data source, as the driver manager describes it. Empty if it is unknown.
std::string find_data_source_driver(const OdbcHandle& environment, std::string_view data_source) {
  std::u16string name(256, u'\0');
  std::u16string driver(1024, u'\0');
  for (SQLUSMALLINT direction = SQL_FETCH_FIRST; SQL_SUCCEEDED(ODBC(DataSourcesW)(
           environment, direction, as_sqlwchar(name), 255, nullptr, as_sqlwchar(driver), 1023, nullptr));
       direction = SQL_FETCH_NEXT) {
    if (lower(to_utf8(name.c_str())) == lower(data_source)) return to_utf8(driver.c_str());
  }
  return {};
}

/// The driver's name or path, in lower case. Nothing else tells the database before the logon.
std::string find_driver(const OdbcHandle& environment, std::string_view connection_string) {
  std::string driver;
  for (const auto& [key, value] : parse_attributes(connection_string)) {
    if (key == "DSN" || key == "DRIVER")
      driver += lower(key == "DSN" ? find_data_source_driver(environment, trim(value)) : value) + ";";
  }
  return driver;
}

void append_attribute(std::string& connection_string, std::string_view key, std::string_view value) {
  connection_string += fmt::format("{}{}={}", connection_string.ends_with(';') ? "" : ";", key, value);
}

/// By default these drivers hold a whole result set in memory.
void enable_streaming(std::string& connection_string, std::string_view driver) {
  constexpr std::array<std::string_view, 3> settings[] = {{"psqlodbc", "UseDeclareFetch", "1"},
                                                          {"psqlodbc", "Fetch", "5000"},
                                                          {"postgresql", "UseDeclareFetch", "1"},
                                                          {"postgresql", "Fetch", "5000"},
                                                          {"myodbc", "NO_CACHE", "1"},
                                                          {"mysql", "NO_CACHE", "1"}};
  for (const auto& [driver_name, key, value] : settings) {
    if (driver.contains(driver_name) &&
        !std::ranges::contains(parse_attributes(connection_string) | std::views::keys, upper(key)))
      append_attribute(connection_string, key, value);
  }
}

/// ODBC quotes a value with braces, but Oracle's driver takes them for part of the password, and repeated
/// failures lock the account.
std::string quote_password(const std::string& password, bool is_oracle) {
  if (is_oracle && password.contains(';')) {
    throw UsageError({.problem = "Oracle's ODBC driver cannot be given a password that contains a semicolon",
                      .remedy = "choose another password, or keep it in an Oracle wallet"});
  }
  if (is_oracle || password.find_first_of(" []{}(),;?*=!@%+'\"") == std::string::npos) return password;
  return "{" + replace_all(password, "}", "}}") + "}";
}

}  // namespace

std::string make_connection_string(const OdbcHandle& environment, const DatabaseSettings& settings) {
  std::string text = get_connection_string(settings.address);
  const std::string driver = find_driver(environment, text);
  enable_streaming(text, driver);
  const std::string password = platform::get_env(password_variable);
  const bool is_oracle =
      lower(settings.dialect) == "oracle" || driver.contains("oracle") || driver.contains("sqora");
  if (!password.empty()) append_attribute(text, "PWD", quote_password(password, is_oracle));
  return text;
}

std::string redact_attributes(std::string message, std::string_view connection_string) {
  for (auto [key, value] : parse_attributes(connection_string)) {
    if (value.starts_with('{') && value.ends_with('}')) value = value.substr(1, value.size() - 2);
    if (value.empty() ||
        !(key.contains("PWD") || key.contains("PASS") || key.contains("SECRET") || key.contains("TOKEN")))
      continue;
    message = replace_all(message, value, "***");
  }
  return message;
}

std::string redact_odbc_address(std::string_view target) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : parse_attributes(get_connection_string(target))) {
    constexpr std::string_view public_keys = "|DSN|SERVER|SERVERNAME|SERVERNODE|HOST|PORT|DATABASE|UID|";
    if (public_keys.contains("|" + key + "|")) parts.push_back(key + "=" + value);
  }
  return "odbc:" + join(parts, ";");
}

}  // namespace spile
