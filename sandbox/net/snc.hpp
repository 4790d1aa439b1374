#pragma once

#include "rfc/snc/provider.hpp"
#include "rfc/snc/session.hpp"
#include "sandbox/settings.hpp"

namespace spile::sandbox {

/// The server's SNC identity.
struct SncService {
  /// Throws UsageError unless the library has a key for `settings.snc_name`.
  explicit SncService(const Settings& settings);

  rfc::snc::Provider provider;
  platform::GssName name;
  rfc::snc::Levels levels;
};

/// The server's side of one SNC connection. Its members throw ConnectionError.
class SncAcceptor {
 public:
  explicit SncAcceptor(const SncService& service);

  bool is_established() const { return session_.has_value(); }

  /// Returns the response to a handshake frame, or nullopt if the library rejects its token.
  std::optional<Buffer> accept(rfc::native::Bytes body);

  /// These need an established context.
  std::string get_client_name() const { return context_->get_initiator_name(); }
  rfc::snc::Session& get_session() { return session_.value(); }

 private:
  const SncService& service_;
  std::shared_ptr<platform::GssContext> context_;
  std::optional<rfc::snc::Session> session_;
};

}  // namespace spile::sandbox
