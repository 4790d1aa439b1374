#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/identity-management/auth/STSAssumeRoleCredentialsProvider.h>
#include <aws/sts/STSClient.h>

#include "spile/error.hpp"
#include "targets/store/aws_credentials.hpp"
#include "targets/store/cloud/aws_sdk.hpp"
#include "targets/store/cloud/sources.hpp"

namespace spile {
namespace {

using Provider = std::shared_ptr<Aws::Auth::AWSCredentialsProvider>;

/// Empty unless the profile assumes a role with other credentials.
std::string find_assumed_role(const std::string& profile) {
  const bool has_source = !find_profile_value(profile, "source_profile").empty() ||
                          !find_profile_value(profile, "credential_source").empty();
  return has_source ? find_profile_value(profile, "role_arn") : "";
}

/// The SDK's default chain ignores a profile's role, and would continue with the machine's identity.
Provider create_provider(const std::string& profile, int depth = 0) {
  constexpr int max_depth = 8;
  const std::string role = find_assumed_role(profile);
  if (role.empty() && depth == 0) return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
  const std::string source_profile = find_profile_value(profile, "source_profile");
  Aws::STS::STSClientConfiguration configuration(profile.c_str(), /*shouldDisableIMDS=*/true);
  configuration.credentialProviderConfig.profile = profile;  // which may be only in the credentials file
  if (role.empty() || depth == max_depth)
    return std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>(
        configuration.credentialProviderConfig);
  const Provider source =
      source_profile.empty()
          ? std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>()
          : create_provider(source_profile, source_profile == profile ? max_depth : depth + 1);
  configuration.region = get_aws_region();
  configuration.endpointOverride =
      find_aws_setting({"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"}, "endpoint_url");
  return std::make_shared<Aws::Auth::STSAssumeRoleCredentialsProvider>(
      role, find_profile_value(profile, "role_session_name"), find_profile_value(profile, "external_id"),
      /*loadFrequency=*/3600, std::make_shared<Aws::STS::STSClient>(source, nullptr, configuration));
}

}  // namespace

CredentialSource make_aws_source() {
  return [provider = Provider(), had_credentials = false]() mutable {
    initialize_aws_sdk();
    const std::string profile = get_aws_profile_name();
    if (!provider) provider = create_provider(profile);
    const Aws::Auth::AWSCredentials found = provider->GetAWSCredentials();
    if (had_credentials && found.IsExpiredOrEmpty()) {
      throw TargetError({.problem = "the AWS credentials have expired and cannot be renewed",
                         .remedy = "sign in again, or check their source"});
    }
    if (const std::string role = found.IsEmpty() ? find_assumed_role(profile) : ""; !role.empty()) {
      throw TargetError({.problem = "cannot assume the role " + role + " of the AWS profile " + profile,
                         .remedy = "check the credentials of its source, and the role's trust policy"});
    }
    had_credentials = !found.IsEmpty();
    if (!had_credentials) return Credential();
    return Credential{.access_key = found.GetAWSAccessKeyId(),
                      .secret_key = found.GetAWSSecretKey(),
                      .token = found.GetSessionToken(),
                      .expiry = found.GetExpiration().UnderlyingTimestamp()};
  };
}

}  // namespace spile
