#include "targets/store/google_credentials.hpp"

#include "common/text.hpp"
#include "platform/process.hpp"
#include "targets/store/cloud_module.hpp"

namespace spile {
namespace {

std::function<Credential()> make_fetch_function(std::string fixed_token) {
  if (fixed_token.empty()) fixed_token = trim(platform::get_env("GOOGLE_OAUTH_ACCESS_TOKEN"));
  if (!fixed_token.empty()) return [fixed_token] { return Credential{.token = fixed_token}; };
  return make_lazy_source(&CloudModule::google);
}

}  // namespace

GoogleCredentials::GoogleCredentials(const std::string& fixed_token)
    : cache_(make_fetch_function(fixed_token)) {}

void GoogleCredentials::authorize(HttpRequest& request) {
  request.headers.push_back("Authorization: Bearer " + cache_.get(request.stop).token);
}

}  // namespace spile
