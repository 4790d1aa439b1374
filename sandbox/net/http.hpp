#pragma once

#include <map>

#include "sandbox/net/socket.hpp"
#include "sandbox/system.hpp"

namespace spile::sandbox {

struct HttpRequest {
  std::string method;
  std::string path;
  std::map<std::string, std::string> query;
  std::map<std::string, std::string> headers;  ///< names in lower case
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string type = "text/xml; charset=utf-8";
  std::string body;
  std::map<std::string, std::string> headers;
  bool close = false;     ///< disconnect after the response
  bool truncate = false;  ///< send half of the body, then disconnect
};

/// An error as SAP's web server shows it.
HttpResponse make_html_page(int status, std::string_view text);

/// The server's end of a WebSocket. Its members throw Disconnect once the connection has ended.
struct WebSocketPeer {
  std::function<void(std::string& message)> receive;
  std::function<void(Bytes message)> send;
  std::function<void(std::string_view reason)> close;
};

struct HttpHandlers {
  std::function<HttpResponse(HttpRequest&)> handle_request;
  /// Returns a response to reject the upgrade to a WebSocket.
  std::function<std::optional<HttpResponse>(HttpRequest&)> check_upgrade;
  std::function<void(const WebSocketPeer&)> serve_websocket;
};

inline constexpr std::string_view websocket_subprotocol = "rfc.sap.com";

/// Serves requests on `socket` until the connection ends, and counts their bytes in `system`. An exception
/// from a handler ends the connection without a response.
void serve_http(System& system, Socket& socket, const HttpHandlers& handlers);

}  // namespace spile::sandbox
