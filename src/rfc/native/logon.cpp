#include "rfc/native/logon.hpp"

#include <fmt/format.h>
#include <simdutf.h>

#include <random>

#include "platform/socket.hpp"
#include "rfc/native/scramble.hpp"

namespace spile::rfc::native {
namespace {

constexpr std::size_t max_password_length = 40;

}  // namespace

std::string to_latin1(std::string_view text, std::string_view what) {
  std::string narrow(text.size(), '\0');
  narrow.resize(simdutf::convert_utf8_to_latin1(text.data(), text.size(), narrow.data()));
  if (narrow.empty() && !text.empty()) {
    throw UsageError(
        {.problem = fmt::format("the {} contains a character that the RFC logon cannot encode", what),
         .remedy = "use only Latin-1 characters, entered as UTF-8, or connect through SOAP"});
  }
  return narrow;
}

void check_logon(const ConnectionParams& params) {
  to_latin1(params.user, "user");
  to_latin1(params.language, "language");
  if (to_latin1(params.password, "password").size() > max_password_length) {
    throw UsageError(
        {.problem = "the password is longer than the 40 characters that SAP allows",
         .remedy = "check that the password file, command or variable contains only the password"});
  }
}

Logon make_logon(const ConnectionParams& params, Profile profile) {
  Logon logon{.profile = profile,
              .client = params.client,
              .user = to_latin1(params.user, "user"),
              .language = to_latin1(params.language, "language"),
              .host = platform::get_local_host_name()};
  std::random_device random;
  for (std::uint8_t& byte : logon.guid.emplace()) byte = random();
  return logon;
}

Logon add_password(Logon logon, const ConnectionParams& params) {
  if (!params.password.empty())
    logon.scrambled_password = scramble(to_latin1(params.password, "password"), std::random_device()());
  return logon;
}

std::optional<std::string> find_logon_rejection(const ReplyStatus& status) {
  const auto& failure = status.failure;
  if (!failure || (failure->name == no_authority_error && status.authenticated)) return std::nullopt;
  return failure->text.empty() ? failure->name : failure->text;
}

SystemInfo complete_system_info(SystemInfo reported, const ConnectionParams& params) {
  if (reported.client.empty()) reported.client = params.client;
  if (reported.user.empty()) reported.user = params.user;
  if (reported.language.empty()) reported.language = params.language;
  return reported;
}

}  // namespace spile::rfc::native
