#pragma once

#include <memory>

#include "sandbox/sandbox.hpp"

struct ssl_ctx_st;

namespace spile::sandbox {

/// A server certificate, signed by a temporary CA whose key is then discarded.
class Tls {
 public:
  /// Writes the authority's certificate, and a client's, into `addresses`.
  Tls(const Settings& settings, Addresses& addresses);

  ssl_ctx_st* context() const { return context_.get(); }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace spile::sandbox
