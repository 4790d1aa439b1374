#include "rfc/soap/endpoint.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "rfc/settings/language.hpp"

namespace spile::rfc::soap {

EndpointConnection::EndpointConnection(const ConnectionParams& params, const Endpoint& endpoint)
    : client_(add_logon(endpoint.http, params)),
      query_(fmt::format("?sap-client={}&sap-language={}", params.client,
                         settings::to_language_code(params.language))) {
  const Url url = parse_endpoint_url(endpoint);
  peer_ = format_origin(url);
  service_path_ = url.path.size() > 1 ? url.path.substr(0, url.path.find('#')) : "/sap/bc/soap/rfc";
}

EndpointConnection::Response EndpointConnection::post(std::string_view path, std::string_view body,
                                                      std::string_view step,
                                                      std::chrono::milliseconds timeout,
                                                      const ResponseSizeLimit& size_limit,
                                                      const std::stop_token& stop) {
  body_.resize(0);
  const HttpResponse response = client_.send(
      {.method = "POST",
       .url = fmt::format("{}{}{}", peer_, path.empty() ? service_path_ : path, query_),
       // The caller inflates gzip, since libdeflate takes a third of the time of libcurl's zlib.
       .headers = {"Content-Type: text/xml; charset=utf-8", "SOAPAction: \"\"", "Accept-Encoding: gzip"},
       .body = body,
       .idle_timeout = timeout,
       .stop = stop,
       .on_body = [&](std::string_view part) {
         size_limit.check_encoded_size(body_.size() + part.size());
         body_.append(part.data(), part.size());
       }});
  if (response.failure == HttpFailure::IdleTimeout) throw_timeout(peer_, step, timeout);
  if (response.failure == HttpFailure::ProxyDenied) return {.status = 407};
  if (response.failure != HttpFailure::None) {
    throw_transfer_error(response.failure,
                         fmt::format("{} failed while {}: {}", peer_, step, sanitize_message(response.body)));
  }
  return {.status = response.status,
          .gzipped = lower(response.get_header("content-encoding")).contains("gzip"),
          .body = {body_.data<char>(), body_.size()}};
}

}  // namespace spile::rfc::soap
