#pragma once

// The clouds' own libraries only find credentials. They are slow to load, so they are in libspile_cloud.

#include "platform/module.hpp"
#include "targets/store/credential_cache.hpp"

namespace spile {

/// Returns the current credential of a default chain. Throws TargetError.
using CredentialSource = std::function<Credential()>;

struct CloudModule {
  CredentialSource (*aws)();
  CredentialSource (*azure)();
  CredentialSource (*google)();
};

extern "C" const CloudModule* spile_get_cloud_module();

/// The source of `cloud`, which loads the module at its first call.
inline CredentialSource make_lazy_source(CredentialSource (*CloudModule::*cloud)()) {
  return [cloud, source = CredentialSource()]() mutable {
    if (!source) source = (SPILE_LOAD_ENTRY_POINT("cloud", spile_get_cloud_module)()->*cloud)();
    return source();
  };
}

}  // namespace spile
