#include "rfc/settings/password.hpp"

#include <fmt/format.h>

#include <system_error>

#include "common/text_file.hpp"
#include "platform/process.hpp"
#include "platform/terminal.hpp"
#include "rfc/transport.hpp"
#include "spile/error.hpp"

namespace spile::rfc::settings {
namespace {

constexpr std::size_t max_output = std::size_t{64} << 10;

/// Spaces may be part of a password, so only the line break is removed. Password managers put notes on later
/// lines.
std::string get_first_line(const std::string& text) { return text.substr(0, text.find_first_of("\r\n")); }

std::string run_command(const Entry& entry) try {
  const auto [exit_status, output] = platform::run_shell_command(entry.get("passwd_command"), max_output);
  if (exit_status == 0) return output;
  // Neither the command nor its output is quoted, since both may hold secrets.
  entry.throw_usage_error(fmt::format("has a password command that failed with status {}", exit_status),
                          "run the command by itself to see why");
} catch (const std::system_error&) {
  entry.throw_usage_error("could not start its password command");
}

int count_password_sources(const Entry& entry) {
  return entry.has("passwd") + entry.has("passwd_env") + entry.has("passwd_file") +
         entry.has("passwd_command");
}

}  // namespace

bool needs_password_prompt(const Entry& entry) try {
  return count_password_sources(entry) == 0 && !is_passwordless_logon(entry, choose_transport(entry));
} catch (const UsageError&) {
  return false;  // connecting reports it
}

std::string fetch_password(const Entry& entry) {
  if (count_password_sources(entry) > 1) {
    entry.throw_usage_error("names several sources of its password",
                            "keep one of passwd, passwd_env, passwd_file and passwd_command");
  }
  const auto required = [&](std::string password, const std::string& source) {
    if (password.empty()) entry.throw_usage_error("gets no password from " + source);
    return password;
  };
  if (entry.has("passwd_env"))
    return required(platform::get_env(entry.get("passwd_env")), "the variable that passwd_env names");
  if (entry.has("passwd_command"))
    return required(get_first_line(run_command(entry)), "the first line that its command prints");
  if (entry.has("passwd_file")) {
    return required(get_first_line(read_text(entry.get("passwd_file"))),
                    "the first line of " + entry.get("passwd_file"));
  }
  return entry.get("passwd");
}

std::string prompt_password(const Entry& entry, std::string_view prompt) {
  const auto line = platform::read_hidden_line(prompt);
  if (!line) {
    entry.throw_usage_error("has no password",
                            "set SAP_PASSWD, or give --password-file or --password-command");
  }
  if (get_first_line(*line).empty()) entry.throw_usage_error("was given an empty password");
  return get_first_line(*line);
}

}  // namespace spile::rfc::settings
