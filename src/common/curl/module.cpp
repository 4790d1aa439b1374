#include "common/curl/session.hpp"

namespace spile {

const HttpModule* spile_get_http_module() {
  static constexpr HttpModule module{
      .make_session = [](const HttpSettings& settings) -> std::unique_ptr<HttpSession> {
        return std::make_unique<CurlSession>(settings);
      },
      .make_websocket = make_curl_websocket,
      .get_curl_version = [] { return std::string(curl_version()); }};
  return &module;
}

}  // namespace spile
