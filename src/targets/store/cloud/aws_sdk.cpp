#include "targets/store/cloud/aws_sdk.hpp"

#include <aws/core/Aws.h>
#include <aws/core/client/ClientConfiguration.h>
#include <aws/core/client/CoreErrors.h>
#include <aws/core/http/HttpClient.h>
#include <aws/core/http/standard/StandardHttpRequest.h>
#include <aws/core/http/standard/StandardHttpResponse.h>

#include <mutex>

#include "targets/store/aws_credentials.hpp"

namespace spile {
namespace {

namespace http = Aws::Http;

/// Carries the SDK's requests, since its own client ignores proxy variables and CA files.
class SdkHttpClient final : public http::HttpClient {
 public:
  explicit SdkHttpClient(const Aws::Client::ClientConfiguration& configuration)
      : connect_timeout_(configuration.connectTimeoutMs), idle_timeout_(configuration.requestTimeoutMs) {}

  std::shared_ptr<http::HttpResponse> MakeRequest(
      const std::shared_ptr<http::HttpRequest>& sdk_request, Aws::Utils::RateLimits::RateLimiterInterface*,
      Aws::Utils::RateLimits::RateLimiterInterface*) const override {
    HttpRequest request{.method = http::HttpMethodMapper::GetNameForHttpMethod(sdk_request->GetMethod()),
                        .url = sdk_request->GetURIString()};
    if (idle_timeout_.count() > 0) request.idle_timeout = connect_timeout_ + idle_timeout_;
    for (const auto& [name, value] : sdk_request->GetHeaders())
      request.headers.push_back(name + ": " + value);
    std::string body;
    if (const auto& stream = sdk_request->GetContentBody()) {
      body.assign(std::istreambuf_iterator(stream->seekg(0).rdbuf()), {});
      request.body = body;
    }
    HttpSettings settings = make_aws_http_settings("");
    settings.connect_timeout = connect_timeout_;
    const HttpResponse response = spile::HttpClient(settings).send(request);

    auto result = std::make_shared<http::Standard::StandardHttpResponse>(sdk_request);
    if (response.status == 0) {
      result->SetClientErrorType(Aws::Client::CoreErrors::NETWORK_CONNECTION);
      return result;
    }
    result->SetResponseCode(static_cast<http::HttpResponseCode>(response.status));
    for (const auto& [name, value] : response.headers) result->AddHeader(name, value);
    result->GetResponseBody() << response.body;
    return result;
  }

 private:
  std::chrono::milliseconds connect_timeout_;
  std::chrono::milliseconds idle_timeout_;
};

class SdkHttpFactory final : public http::HttpClientFactory {
 public:
  std::shared_ptr<http::HttpClient> CreateHttpClient(
      const Aws::Client::ClientConfiguration& configuration) const override {
    return std::make_shared<SdkHttpClient>(configuration);
  }
  std::shared_ptr<http::HttpRequest> CreateHttpRequest(const Aws::String& uri, http::HttpMethod method,
                                                       const Aws::IOStreamFactory& streams) const override {
    return CreateHttpRequest(http::URI(uri), method, streams);
  }
  std::shared_ptr<http::HttpRequest> CreateHttpRequest(const http::URI& uri, http::HttpMethod method,
                                                       const Aws::IOStreamFactory& streams) const override {
    auto request = std::make_shared<http::Standard::StandardHttpRequest>(uri, method);
    request->SetResponseStreamFactory(streams);
    return request;
  }
};

}  // namespace

void initialize_aws_sdk() {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    Aws::SDKOptions options;
    options.httpOptions.httpClientFactory_create_fn = [] { return std::make_shared<SdkHttpFactory>(); };
    Aws::InitAPI(options);
  });
}

}  // namespace spile
