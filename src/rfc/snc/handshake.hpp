#pragma once

#include "platform/socket.hpp"
#include "rfc/snc/provider.hpp"
#include "rfc/snc/session.hpp"
#include "rfc/step_context.hpp"

namespace spile::rfc::snc {

struct Settings {
  Provider provider;
  platform::GssName own_name;
  platform::GssName partner_name;
  Level level = Level::Privacy;  ///< the minimum; the server may raise it
  bool uses_single_sign_on = true;
};

inline constexpr const char* rejection_remedy =
    "check that SAP has SNC enabled on this port (48NN), with the name in snc_partnername and the mechanism "
    "of snc_lib";

/// Sends a frame and returns the body of the server's response, which is valid until the next call.
using Exchange = std::function<Bytes(const Frame&)>;

/// Establishes a context with the server that `settings` names. `wait` limits the library's calls, which may
/// ask a key server. Throws Cancelled, or ConnectionError through `step`.
Session run_handshake(const Settings& settings, const Exchange& exchange, const StepContext& step,
                      const platform::WaitContext& wait);

Protection describe_protection(const Settings& settings, Level level);

}  // namespace spile::rfc::snc
