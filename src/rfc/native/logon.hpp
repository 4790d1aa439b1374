#pragma once

#include "rfc/connection_params.hpp"
#include "rfc/native/reply.hpp"
#include "rfc/native/request.hpp"

/// The logon rules that classic RFC and WebSocket RFC share.
namespace spile::rfc::native {

inline constexpr std::size_t max_logon_reply_bytes = std::size_t{1} << 20;

/// Throws UsageError, which calls the text `what`, if Latin-1 lacks one of its characters.
std::string to_latin1(std::string_view text, std::string_view what);

/// Throws UsageError unless user, language and password are Latin-1 and the password has at most 40
/// characters.
void check_logon(const ConnectionParams& params);

/// The logon for `params`, without its password, so that it may be traced.
Logon make_logon(const ConnectionParams& params, Profile profile);

/// `logon` with the password of `params`, if that has one.
Logon add_password(Logon logon, const ConnectionParams& params);

/// Returns SAP's reason if `status` rejects the logon. A user without the right to call RFCPING is accepted.
std::optional<std::string> find_logon_rejection(const ReplyStatus& status);

/// `reported`, with the values of `params` for those that SAP left out.
SystemInfo complete_system_info(SystemInfo reported, const ConnectionParams& params);

}  // namespace spile::rfc::native
