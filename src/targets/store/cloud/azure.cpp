#include <fmt/format.h>

#include <azure/core/http/curl_transport.hpp>
#include <azure/identity/default_azure_credential.hpp>

#include "common/http.hpp"
#include "spile/error.hpp"
#include "targets/store/cloud/sources.hpp"

namespace spile {
namespace {

namespace core = Azure::Core;

std::shared_ptr<core::Credentials::TokenCredential> create_default_chain() {
  core::Http::CurlTransportOptions transport;
  transport.CAInfo = find_ca_file();
  core::Credentials::TokenCredentialOptions options;
  options.Transport.Transport = std::make_shared<core::Http::CurlTransport>(transport);
  return std::make_shared<Azure::Identity::DefaultAzureCredential>(options);
}

}  // namespace

CredentialSource make_azure_source() {
  return [chain = std::shared_ptr<core::Credentials::TokenCredential>()]() mutable {
    try {
      if (!chain) chain = create_default_chain();
      core::Credentials::TokenRequestContext request;
      request.Scopes = {"https://storage.azure.com/.default"};
      const auto token = chain->GetToken(request, {});
      return Credential{.token = token.Token,
                        .expiry = static_cast<std::chrono::system_clock::time_point>(token.ExpiresOn)};
    } catch (const std::exception& error) {
      const std::string_view text = error.what();
      throw TargetError(
          {.problem = fmt::format("cannot sign in to Azure: {}", text.substr(0, text.find('\n'))),
           .remedy = "run `az login`, or set AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN, or "
                     "AZURE_TENANT_ID with AZURE_CLIENT_ID and AZURE_CLIENT_SECRET"});
    }
  };
}

}  // namespace spile
