#pragma once

#include <vector>

#include "server/http.hpp"

struct x509_st;

namespace spile::server {

/// Keeps other web sites out, also one whose name has been pointed at this server's address. Thread-safe.
class OriginGuard {
 public:
  /// It accepts the names of loopback, of the endpoint's certificate, and `extra_hosts`.
  OriginGuard(const Endpoint& endpoint, const std::vector<std::string>& extra_hosts);

  /// Throws HttpError for an unknown Host, and for an Origin other than the page's own.
  void check_request(const HttpRequest& request) const;

 private:
  bool is_known_host(const std::string& name) const;

  std::string scheme_;
  std::string address_;
  std::vector<std::string> extra_hosts_;
  std::shared_ptr<x509_st> certificate_;
};

}  // namespace spile::server
