#pragma once

#include "sandbox/net/http.hpp"
#include "sandbox/system.hpp"

namespace spile::sandbox {

/// Runs the call in a SOAP envelope, and answers with the result or a fault. `wait` is that of Caller.
HttpResponse handle_envelope(System& system, std::string envelope,
                             const std::function<void(std::chrono::nanoseconds)>& wait);

}  // namespace spile::sandbox
