#include "rfc/failure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"

namespace spile::rfc {
namespace {

using Kind = ServerError::Kind;

constexpr std::pair<std::string_view, std::string_view> function_groups[] = {
    {"RFC_READ_TABLE", "SDTX"},
    {"DDIF_FIELDINFO_GET", "SDIFRUNTIME"},
    {"RFC_GET_FUNCTION_INTERFACE", "RFC1"},
    {"RFC_GET_STRUCTURE_DEFINITION", "RFC1"},
    {"RFC_SYSTEM_INFO", "SRFC"},
    {"RFCPING", "SYST"},
};

[[noreturn]] void throw_no_authority(std::string_view function) {
  std::string remedy =
      fmt::format("ask for S_RFC with activity 16 (ACTVT), RFC_TYPE FUNC and RFC_NAME {}", function);
  for (const auto& [name, group] : function_groups) {
    if (name == function) remedy += fmt::format(", or RFC_TYPE FUGR and RFC_NAME {}", group);
  }
  throw AuthorizationError(
      {.problem = fmt::format("the SAP user may not call {}", function), .remedy = remedy}, true);
}

/// Newer kernels send the message number and variables, but no message text.
std::string format_server_message(const ServerError::Details& details) {
  if (!details.text.empty()) return details.text;
  std::string text;
  if (!details.message_class.empty()) {
    text = fmt::format("message {} {}", details.message_class, details.message_number);
  }
  for (const std::string& variable : details.variables) {
    if (!variable.empty()) text += " " + variable;
  }
  return text;
}

}  // namespace

void throw_server_error(std::string_view function, ServerError::Details details) {
  if (details.name == no_authority_error) throw_no_authority(function);
  if (details.text.starts_with("UCON RFC Rejected")) {
    throw AuthorizationError(
        {fmt::format("SAP's UCON allowlist rejects calls of {}", function),
         "ask for it to be released in transaction UCONCOCKPIT, where WebSocket RFC has a list of its own"},
        true);
  }
  Message message;
  if (details.kind == Kind::Exception) {
    message.problem = fmt::format("{} raised {}", function, details.name);
  } else if (details.kind == Kind::Dump) {
    message.problem = fmt::format("{} ended with the runtime error {}", function, details.name);
    message.remedy = "transaction ST22 in SAP has the details";
  } else {
    message.problem = fmt::format("SAP aborted {}", function);
  }
  if (const std::string text = format_server_message(details); !text.empty()) message.problem += ": " + text;
  message.problem = sanitize_message(message.problem);
  throw ServerError(std::move(details), message);
}

LogonError make_logon_error(std::string_view user_description, std::string_view reason,
                            std::string_view hint) {
  return LogonError(
      {fmt::format("SAP refused the logon of {}: {}", user_description, sanitize_message(reason)),
       fmt::format("check user, password and client before you try again, as failed logons lock the user{}{}",
                   hint.empty() ? "" : "; ", hint)});
}

void throw_logon_error(std::string_view user_description, std::string_view reason, std::string_view hint) {
  if (!is_connection_limit_message(reason)) throw make_logon_error(user_description, reason, hint);
  throw ConnectionError(ConnectionError::Cause::Busy, {make_logon_error(user_description, reason).problem(),
                                                       "try later, or with fewer --connections"});
}

void throw_timeout(std::string_view peer, std::string_view step, std::chrono::milliseconds timeout) {
  throw ConnectionError(
      ConnectionError::Cause::Timeout,
      {fmt::format("{} did not answer within {:g} s while {}", peer, timeout.count() / 1e3, step),
       step.starts_with("calling")
           ? "raise --timeout, or ask for fewer rows at a time"
           : "check the address and any firewall on the way, or raise --connect-timeout"});
}

bool is_connection_limit_message(std::string_view reason) {
  const std::string text = lower(reason);
  const auto has_any = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return text.contains(word); });
  };
  // "Too many failed attempts" must remain a LogonError, which is never retried.
  if (has_any({"passw", "attempt", "failed logon", "lock", "kennwort", "versuch"})) return false;
  return has_any({"max", "too many", "no more", "no free", "limit", "quota"}) &&
         has_any({"connection", "conversation", "client", "session", "terminal", "logon", "resource"});
}

std::string sanitize_message(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const bool is_space = static_cast<unsigned char>(c) <= ' ' || c == 0x7f;
    if (line.size() >= 600 && (c & 0xc0) != 0x80) return line + "...";
    if (!is_space || !line.ends_with(' ')) line += is_space ? ' ' : c;
  }
  return std::string(trim(line));
}

std::string redact_values(std::string text, const std::vector<std::string>& secrets) {
  for (const std::string& secret : secrets) {
    if (!secret.empty()) text = replace_all(text, secret, "***");
  }
  return text;
}

void ResponseSizeLimit::throw_too_large() const {
  throw ConnectionError(ConnectionError::Cause::TooLarge,
                        {.problem = fmt::format("SAP's reply is larger than the limit of {} bytes", limit_),
                         .remedy = "ask for fewer rows at a time"});
}

}  // namespace spile::rfc
