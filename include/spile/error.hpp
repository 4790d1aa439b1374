#pragma once

#include <array>
#include <stdexcept>
#include <string>
#include <utility>

namespace spile {

/// The description of an error and, if one is known, its remedy. Neither contains a secret.
struct Message {
  std::string problem;
  std::string remedy;
};

/// Base class of all Spile exceptions. Branch on the type or on fields, never on the message text.
class Error : public std::runtime_error {
 public:
  explicit Error(const Message& message);

  const std::string& problem() const { return message_.problem; }
  const std::string& remedy() const { return message_.remedy; }

  /// The exit status of the command for this error.
  virtual int exit_status() const { return 1; }

 private:
  Message message_;
};

/// An option, name, condition or input file is invalid, or the request cannot be executed exactly.
class UsageError : public Error {
 public:
  using Error::Error;
  int exit_status() const override { return 2; }
};

/// The connection to SAP could not be opened or was lost. It is no longer usable.
class ConnectionError : public Error {
 public:
  enum class Cause {
    Lost,         ///< unreachable, refused or reset
    Timeout,      ///< no response within the timeout
    Busy,         ///< SAP accepts no further connection for now
    Protocol,     ///< the response is malformed
    TooLarge,     ///< the response exceeds the caller's size limit
    Unsupported,  ///< the transport does not support this system
  };
  ConnectionError(Cause cause, const Message& message) : Error(message), cause_(cause) {}

  Cause cause() const { return cause_; }
  bool retryable() const {
    return cause_ == Cause::Lost || cause_ == Cause::Timeout || cause_ == Cause::Busy;
  }
  int exit_status() const override { return 3; }

 private:
  Cause cause_;
};

/// SAP rejected the logon. It is never retried, since failed attempts lock the user.
class LogonError : public Error {
 public:
  using Error::Error;
  int exit_status() const override { return 4; }
};

/// The user lacks an authorization. The remedy names the authorization object and value to request.
class AuthorizationError : public Error {
 public:
  explicit AuthorizationError(const Message& message, bool of_function = false)
      : Error(message), of_function_(of_function) {}

  /// True if the missing authorization is for calling a function, so that another function may work.
  bool of_function() const { return of_function_; }
  int exit_status() const override { return 5; }

 private:
  bool of_function_;
};

/// A function module failed in SAP.
class ServerError : public Error {
 public:
  enum class Kind {
    Exception,  ///< declared by the function; the connection remains usable
    Dump,       ///< an ABAP runtime error
    Abort,      ///< a message that ended the session
  };
  struct Details {
    Kind kind = Kind::Exception;
    std::string name;  ///< of the exception or the runtime error
    std::string text;
    std::string message_class;
    std::string message_number;
    std::array<std::string, 4> variables;
  };
  ServerError(Details details, const Message& message) : Error(message), details_(std::move(details)) {}

  const Details& details() const { return details_; }
  int exit_status() const override { return 6; }

 private:
  Details details_;
};

/// Rows could not be read or stored exactly.
class DataError : public Error {
 public:
  using Error::Error;
  int exit_status() const override { return 7; }
};

/// The file or database could not be written. It keeps its old content.
class TargetError : public Error {
 public:
  using Error::Error;
  int exit_status() const override { return 8; }
};

/// The reader of a pipe has closed it. The command then ends without a message.
class ClosedPipe : public Error {
 public:
  ClosedPipe() : Error({.problem = "the pipe was closed"}) {}
  int exit_status() const override { return 0; }
};

/// The caller cancelled the operation.
class Cancelled : public Error {
 public:
  Cancelled() : Error({.problem = "cancelled"}) {}
  int exit_status() const override { return 130; }
};

}  // namespace spile
