#pragma once

#include "common/http.hpp"
#include "targets/store/credential_cache.hpp"

namespace spile {

/// Credentials for AWS, renewed before they expire. Thread-safe.
class AwsCredentials {
 public:
  /// Uses `fixed` if it has an access key, else AWS_ACCESS_KEY_ID, else the AWS SDK's default chain.
  explicit AwsCredentials(const Credential& fixed = {});

  /// Makes `request` signed with SigV4; call it from HttpRequest::authorize. Returns false, and leaves the
  /// request anonymous, if there are no credentials. Throws TargetError or Cancelled.
  bool sign(HttpRequest& request, const std::string& region);

 private:
  CredentialCache cache_;
};

/// The selected profile.
std::string get_aws_profile_name();

/// The value of `key` in that profile of AWS's config file, or "".
std::string find_profile_value(const std::string& profile_name, const std::string& key);

/// The first of the environment's `variables` that is set, else `profile_key` of the selected profile, or "".
std::string find_aws_setting(std::initializer_list<const char*> variables, const std::string& profile_key);

/// AWS_REGION, AWS_DEFAULT_REGION, the profile's region, or us-east-1.
std::string get_aws_region();

/// For a client of `service`, with the CA file in AWS_CA_BUNDLE or the profile.
HttpSettings make_aws_http_settings(const std::string& service);

}  // namespace spile
