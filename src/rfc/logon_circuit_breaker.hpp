#pragma once

#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>

#include "rfc/connection.hpp"
#include "rfc/password_source.hpp"

namespace spile::rfc {

/// Prevents a wrong password from locking one SAP user. A password that SAP has refused is not sent again,
/// and logons run in parallel only just after one with their password has succeeded. Thread-safe.
class LogonCircuitBreaker {
 public:
  using Logon = std::function<std::unique_ptr<Connection>(const std::string& password)>;

  /// Calls `log_on` with the password of `source`. If that is refused, now or earlier, it reloads the
  /// password and tries a different one once.
  std::unique_ptr<Connection> run_logon(PasswordSource& source, const Logon& log_on,
                                        const std::stop_token& stop);
  /// Lets each rejected password be sent once more.
  void reset() {
    const std::scoped_lock lock(mutex_);
    refusals_.clear();
  }

 private:
  struct Refusal {
    std::exception_ptr error;
    const PasswordSource* source = nullptr;  ///< only compared
  };

  bool has_recently_accepted(const std::string& password) const;
  std::unique_ptr<Connection> try_password(const PasswordSource& source, const Logon& log_on);
  bool reload_password(PasswordSource& source);
  void end_exclusive_logon();

  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_exclusive_logon_ = false;
  std::string accepted_password_;
  std::chrono::steady_clock::time_point parallel_until_;
  std::map<std::string, Refusal> refusals_;  ///< by password
};

}  // namespace spile::rfc
