#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "rfc/connection.hpp"
#include "rfc/trace.hpp"

namespace spile::rfc {

/// The logon data and timeouts that every transport receives.
struct ConnectionParams {
  std::string client;
  std::string user;
  std::string password;
  std::string language = "E";  ///< SAP's one-character key

  std::chrono::milliseconds connect_timeout = std::chrono::seconds(20);  ///< for each step before the logon
  std::chrono::milliseconds logon_timeout = std::chrono::seconds(60);    ///< it may queue for a work process
  std::chrono::milliseconds call_timeout = std::chrono::minutes(15);

  std::shared_ptr<Trace> trace;  ///< may be null
  ConnectStepObserver observer;

  std::string describe_user() const {
    return (user.empty() ? "the user" : user) + (client.empty() ? "" : " in client " + client);
  }
  void report_step(std::string step, std::string detail) const {
    if (observer) observer({std::move(step), std::move(detail)});
  }
};

/// Opens connections to one address. Each invocation logs on once; it may be called from several threads.
using ConnectionFactory =
    std::function<std::unique_ptr<Connection>(const ConnectionParams&, const std::stop_token&)>;

}  // namespace spile::rfc
