#include <google/cloud/credentials.h>
#include <google/cloud/oauth2/access_token_generator.h>

#include "common/http.hpp"
#include "spile/error.hpp"
#include "targets/store/cloud/sources.hpp"

namespace spile {
namespace {

namespace cloud = google::cloud;

std::shared_ptr<cloud::oauth2::AccessTokenGenerator> create_token_generator() {
  cloud::Options options;
  if (const std::string ca_file = find_ca_file(); !ca_file.empty())
    options.set<cloud::CARootsFilePathOption>(ca_file);
  return cloud::oauth2::MakeAccessTokenGenerator(*cloud::MakeGoogleDefaultCredentials(options));
}

[[noreturn]] void throw_credentials_error(const std::string& cause) {
  constexpr std::size_t max_length = 300;
  throw TargetError({.problem = "cannot get a Google access token: " +
                                cause.substr(0, std::min(cause.find('\n'), max_length)),
                     .remedy = "set a credentials file in GOOGLE_APPLICATION_CREDENTIALS, run `gcloud auth "
                               "application-default login`, or set GOOGLE_OAUTH_ACCESS_TOKEN"});
}

}  // namespace

CredentialSource make_google_source() {
  return [generator = std::shared_ptr<cloud::oauth2::AccessTokenGenerator>()]() mutable {
    cloud::StatusOr<cloud::AccessToken> token;
    try {
      if (!generator) generator = create_token_generator();
      token = generator->GetToken();
    } catch (const std::exception& error) {  // as for an invalid private key
      throw_credentials_error(error.what());
    }
    if (!token) throw_credentials_error(token.status().message());
    return Credential{.token = token->token, .expiry = token->expiration};
  };
}

}  // namespace spile
