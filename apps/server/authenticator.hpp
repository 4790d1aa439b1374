#pragma once

#include "server/rate_limiter.hpp"
#include "spile/publication.hpp"

namespace spile::server {

/// How logs and password prompts name the holder of SPILE_SERVE_TOKEN.
inline constexpr std::string_view token_user_name = "token";

/// Each includes those before it.
enum class Role {
  Reader,         ///< queries published tables
  Monitor,        ///< sees metrics and the outcome of runs
  Administrator,  ///< can do all that the server's account can
};

struct Principal {
  std::string user;  ///< empty for the holder of the token
  Role role = Role::Reader;
  /// Unless the client has sent the server's token: a new session token, which replaces its credential.
  std::string session_token;
  std::string session_id;  ///< the same in all tokens of a session

  /// Throws HttpError.
  void require_role(Role required) const;
};

/// Admits requests by their credential and rate. Thread-safe.
class Authenticator {
 public:
  using RejectionListener = std::function<void(const std::string& reason)>;

  /// `token` may be empty. Throws UsageError unless there is a valid credential.
  Authenticator(std::string token, std::vector<PublishedUser> users, std::int64_t max_requests_per_second,
                RejectionListener on_rejection);

  /// For `spile ui`, whose one user is an administrator and signs in with tokens of issue_login_token().
  /// `on_login` is called after each use of one.
  explicit Authenticator(std::function<void()> on_login);

  /// A bearer token that opens one session.
  std::string issue_login_token();

  /// `authorization` is the header, with Bearer or Basic. Throws RequestError.
  Principal admit(std::string_view authorization, const std::string& peer_address);

  /// Invalidates all tokens of the principal's session. Throws RequestError.
  void close_session(const Principal& principal);

 private:
  std::optional<Principal> identify(std::string_view authorization, const std::string& peer_address);
  std::optional<Principal> verify_password(const std::string& name, std::string_view password,
                                           const std::string& peer_address);
  std::optional<Principal> verify_session(std::string_view session_token);
  bool redeem_login_token(std::string_view credential);
  const PublishedUser* find_user(std::string_view name) const;
  Principal open_session(const PublishedUser* user) const;
  Principal renew_session(const PublishedUser* user, const std::string& session_id) const;

  std::string token_;
  std::vector<PublishedUser> users_;
  std::int64_t max_requests_per_second_;
  RejectionListener on_rejection_;
  std::string session_key_;
  RateLimiter requests_;
  RateLimiter password_attempts_;
  Role token_role_ = Role::Monitor;
  std::function<void()> on_login_;
  std::mutex login_mutex_;
  std::vector<std::string> login_tokens_;
  std::mutex closed_mutex_;
  std::map<std::string, std::int64_t> closed_sessions_;  ///< by ID, the expiry of the last token
  std::mutex hash_mutex_;                                ///< one hash at a time, since each takes 32 MB
  std::mutex verified_mutex_;
  std::map<std::string, std::string> verified_passwords_;  ///< their signatures, by user
};

}  // namespace spile::server
