#include "server/authenticator.hpp"

#include <simdutf.h>

#include "server/http.hpp"
#include "server/password_hash.hpp"
#include "server/request_error.hpp"
#include "spile/redaction.hpp"
#include "spile/text.hpp"

namespace spile::server {
namespace {

using enum RequestError::Cause;

/// Since its last use.
constexpr std::chrono::hours session_lifetime(24);
/// For one user and address. Enough for a pool of connections that log on at once.
constexpr double max_password_burst = 100;
constexpr double wrong_passwords_per_second = 0.2;
constexpr std::size_t max_closed_session_count = 100'000;

std::int64_t get_seconds() { return Clock::now().time_since_epoch() / std::chrono::seconds(1); }

std::int64_t compute_session_expiry() { return get_seconds() + session_lifetime / std::chrono::seconds(1); }

}  // namespace

void Principal::require_role(Role required) const {
  if (role >= required) return;
  throw HttpError(HttpError::Status::Forbidden,
                  {"this is for administrators",
                   required == Role::Monitor ? "use the server's token, or set administrator for the user"
                                             : "sign in as a user who has administrator = true"});
}

Authenticator::Authenticator(std::function<void()> on_login)
    : Authenticator(make_random_text(32), {}, Options().number("max-requests"), [](const std::string&) {}) {
  token_role_ = Role::Administrator;
  on_login_ = std::move(on_login);
}

std::string Authenticator::issue_login_token() {
  const std::scoped_lock lock(login_mutex_);
  return login_tokens_.emplace_back(make_random_text(24));
}

bool Authenticator::redeem_login_token(std::string_view credential) {
  std::unique_lock lock(login_mutex_);
  if (std::erase_if(login_tokens_, [&](const auto& token) { return are_secrets_equal(credential, token); }) ==
      0)
    return false;
  lock.unlock();
  on_login_();
  return true;
}

Authenticator::Authenticator(std::string token, std::vector<PublishedUser> users,
                             std::int64_t max_requests_per_second, RejectionListener on_rejection)
    : token_(std::move(token)),
      users_(std::move(users)),
      max_requests_per_second_(max_requests_per_second),
      on_rejection_(std::move(on_rejection)),
      session_key_(make_random_text(32)),
      requests_(static_cast<double>(max_requests_per_second), static_cast<double>(max_requests_per_second)),
      password_attempts_(wrong_passwords_per_second, max_password_burst) {
  register_secret(token_);
  if (token_.empty() && users_.empty()) {
    throw UsageError({"the server has no credential, so it would reject every request",
                      "set SPILE_SERVE_TOKEN to a long random text, or add [users.NAME] to its file"});
  }
  for (const PublishedUser& user : users_) {
    if (user.name == token_user_name)
      throw UsageError({"the user name token stands for SPILE_SERVE_TOKEN", "choose another"});
    if (!is_password_hash(user.password_hash))
      throw UsageError({"the password-hash of the user " + user.name + " is no hash",
                        "make one with `spile serve --hash-password`"});
  }
}

const PublishedUser* Authenticator::find_user(std::string_view name) const {
  const auto found = std::ranges::find(users_, name, &PublishedUser::name);
  return found == users_.end() ? nullptr : &*found;
}

/// `user` is null for the holder of the token.
Principal Authenticator::open_session(const PublishedUser* user) const {
  return renew_session(user, make_random_text(12));
}

/// A session token is NAME:ID:EXPIRY:SIGNATURE.
Principal Authenticator::renew_session(const PublishedUser* user, const std::string& session_id) const {
  const std::string name = user != nullptr ? user->name : "";
  const std::string claim = fmt::format("{}:{}:{}", name, session_id, compute_session_expiry());
  const Role role = user == nullptr          ? token_role_
                    : user->is_administrator ? Role::Administrator
                                             : Role::Reader;
  return {name, role, claim + ":" + compute_signature(session_key_, claim), session_id};
}

std::optional<Principal> Authenticator::verify_session(std::string_view session_token) {
  const auto parts = split(session_token, ':');
  const std::string claim(session_token.substr(0, session_token.rfind(':')));
  if (parts.size() != 4 || !are_secrets_equal(compute_signature(session_key_, claim), parts[3]) ||
      std::stoll(parts[2]) < get_seconds())
    return std::nullopt;
  const std::scoped_lock lock(closed_mutex_);
  if (closed_sessions_.contains(parts[1])) return std::nullopt;
  return renew_session(find_user(parts[0]), parts[1]);
}

void Authenticator::close_session(const Principal& principal) {
  const std::scoped_lock lock(closed_mutex_);
  std::erase_if(closed_sessions_, [now = get_seconds()](const auto& entry) { return entry.second < now; });
  if (closed_sessions_.size() >= max_closed_session_count) {
    throw RequestError(RateLimit,
                       {fmt::format("{} sessions were closed within a day", max_closed_session_count),
                        "restart the server, which ends all sessions"});
  }
  closed_sessions_[principal.session_id] = compute_session_expiry();
}

std::optional<Principal> Authenticator::verify_password(const std::string& name, std::string_view password,
                                                        const std::string& peer_address) {
  const PublishedUser* user = find_user(name);
  const bool is_token = name == token_user_name && !token_.empty();
  const std::string attempt_key = peer_address + " " + (user != nullptr || is_token ? name : "");
  if (!password_attempts_.try_take(attempt_key))
    throw RequestError(RateLimit,
                       {"too many wrong passwords from this address", "try again in a few seconds"});
  // Prefixed, so that it can never pass as the signature of a session.
  const std::string signature = compute_signature(session_key_, fmt::format("password {}", password));
  const auto is_verified = [&] {
    const std::scoped_lock lock(verified_mutex_);
    return user != nullptr && are_secrets_equal(verified_passwords_[name], signature);
  };
  bool is_valid = is_token ? are_secrets_equal(password, token_) : is_verified();
  if (!is_valid && !is_token && !users_.empty()) {
    const std::scoped_lock lock(hash_mutex_);
    // An unknown name takes as long as a known one.
    is_valid = is_verified() ||
               (matches_password_hash(password, (user != nullptr ? *user : users_.front()).password_hash) &&
                user != nullptr);
    if (const std::scoped_lock verified_lock(verified_mutex_); is_valid)
      verified_passwords_[name] = signature;
  }
  if (!is_valid) return std::nullopt;
  password_attempts_.refund(attempt_key);
  return open_session(user);
}

std::optional<Principal> Authenticator::identify(std::string_view authorization,
                                                 const std::string& peer_address) {
  const std::string scheme = lower(authorization.substr(0, authorization.find(' ')));
  const std::string_view credential = trim(authorization.substr(scheme.size()));
  if (scheme == "bearer") {
    if (!token_.empty() && are_secrets_equal(credential, token_)) return Principal{.role = token_role_};
    if (redeem_login_token(credential)) return open_session(nullptr);
    return verify_session(credential);
  }
  std::string pair(credential.size(), '\0');
  const auto decoded = simdutf::base64_to_binary(credential.data(), credential.size(), pair.data());
  pair.resize(scheme == "basic" && decoded.error == simdutf::SUCCESS ? decoded.count : 0);
  const auto colon = pair.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return verify_password(lower(pair.substr(0, colon)), std::string_view(pair).substr(colon + 1),
                         peer_address);
}

Principal Authenticator::admit(std::string_view authorization, const std::string& peer_address) try {
  auto principal = identify(authorization, peer_address);
  if (!principal) {
    throw RequestError(Unauthenticated, {authorization.empty() ? "the request has no credential"
                                                               : "the credential is wrong or has expired",
                                         on_login_ ? "open the latest address that `spile ui` has printed"
                                                   : "give the server's token, or a user and password"});
  }
  if (!requests_.try_take(principal->user)) {
    throw RequestError(RateLimit, {"this user has sent more than " +
                                       format_count(max_requests_per_second_, "request") + " in a second",
                                   "try again, or have the server's --max-requests raised"});
  }
  return std::move(*principal);
} catch (const RequestError& error) {
  on_rejection_(error.cause() == RateLimit ? "rate" : "credential");
  throw;
}

}  // namespace spile::server
