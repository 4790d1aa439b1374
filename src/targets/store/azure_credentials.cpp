#include "targets/store/azure_credentials.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <openssl/hmac.h>

#include "common/text.hpp"
#include "targets/convert/parse.hpp"
#include "targets/store/cloud_module.hpp"
#include "targets/store/object_service.hpp"

namespace spile {
namespace {

/// The text that Shared Key authorization signs.
std::string make_canonical_request(const HttpRequest& request, const std::string& account_name) {
  std::map<std::string, std::string> headers;
  for (const std::string& header : request.headers)
    headers[lower(header.substr(0, header.find(':')))] = trim(header.substr(header.find(':') + 1));
  if (!request.body.empty()) headers["content-length"] = std::to_string(request.body.size());
  std::string text = request.method + "\n";
  for (const char* name :
       {"content-encoding", "content-language", "content-length", "content-md5", "content-type", "date",
        "if-modified-since", "if-match", "if-none-match", "if-unmodified-since", "range"}) {
    text += headers[name] + "\n";
  }
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-ms-")) text += fmt::format("{}:{}\n", name, value);
  }
  const Url url = parse_url(request.url).value_or(Url());
  text += "/" + account_name + url.path;
  std::map<std::string, std::string> parameters;
  for (const auto& [key, value] : url.list_parameters()) parameters[lower(key)] = value.value_or("");
  for (const auto& [key, value] : parameters) text += fmt::format("\n{}:{}", key, value);
  return text;
}

std::string compute_signature(const std::string& key, const std::string& text) {
  char digest[32];
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(),
       reinterpret_cast<unsigned char*>(digest), nullptr);
  return encode_base64({digest, sizeof digest});
}

}  // namespace

AzureCredentials::AzureCredentials(const AzureAccount& account)
    : account_name_(account.name),
      sas_token_(account.sas_token),
      bearer_token_(make_lazy_source(&CloudModule::azure)) {
  const auto key = parse_base64(trim(account.key));
  if (!key) {
    throw UsageError({.problem = "the key of the storage account is not base64",
                      .remedy = "copy it from the account's access keys into AZURE_STORAGE_KEY"});
  }
  key_ = *key;
}

void AzureCredentials::authorize(HttpRequest& request) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  request.headers.push_back(fmt::format("x-ms-date: {:%a, %d %b %Y %T} GMT", now));
  if (!key_.empty()) {
    request.headers.push_back(
        fmt::format("Authorization: SharedKey {}:{}", account_name_,
                    compute_signature(key_, make_canonical_request(request, account_name_))));
  } else if (!sas_token_.empty()) {
    request.url += (request.url.contains('?') ? "&" : "?") + sas_token_;
  } else {
    request.headers.push_back("Authorization: Bearer " + bearer_token_.get(request.stop).token);
  }
}

std::string AzureCredentials::get_remedy() const {
  if (!key_.empty()) return "check the key of the account " + account_name_ + ", and the account's firewall";
  if (!sas_token_.empty()) return "use an unexpired SAS token with the permissions rcwdl for this path";
  return "grant the role Storage Blob Data Contributor, or in Fabric the workspace role Contributor";
}

}  // namespace spile
