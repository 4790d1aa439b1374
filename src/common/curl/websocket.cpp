#include <fmt/format.h>

#include "common/curl/session.hpp"
#include "common/stop.hpp"

namespace spile {
namespace {

using Clock = std::chrono::steady_clock;
using Kind = WebSocketError::Kind;

constexpr std::size_t receive_bytes = std::size_t{64} << 10;
constexpr std::chrono::milliseconds close_timeout{250};
constexpr std::uint8_t normal_closure[] = {0x03, 0xe8};  // code 1000

std::string describe_close_frame(std::string_view payload) {
  if (payload.size() < 2) return "no code";
  const int code = static_cast<std::uint8_t>(payload[0]) << 8 | static_cast<std::uint8_t>(payload[1]);
  return fmt::format("code {}{}{}", code, payload.size() > 2 ? ", " : "", payload.substr(2));
}

void check_wait(Clock::time_point deadline, const WebSocket::Wait& wait) {
  throw_if_stopped(wait.stop);
  if (Clock::now() >= deadline) throw WebSocketError(Kind::Timeout, "timed out");
}

class CurlWebSocket final : public WebSocket {
 public:
  explicit CurlWebSocket(const HttpSettings& settings) : session_(settings) {
    // libcurl's own pong stays in its buffer until more data arrives, which a long call delays.
    session_.set(CURLOPT_WS_OPTIONS, CURLWS_NOAUTOPONG);
  }
  ~CurlWebSocket() override { close(); }

  HttpResponse open(const HttpRequest& request) override;
  void send(std::span<const std::uint8_t> message, const Wait& wait) override;
  void receive_some(Buffer& destination, const Wait& wait) override;
  void close() noexcept override;

 private:
  void send_frame(std::span<const std::uint8_t> payload, unsigned flags, const Wait& wait);
  void handle_control_frame(int flags, const Buffer& payload, const Wait& wait);

  CurlSession session_;
  bool can_send_ = false;  ///< false within a frame, and after either side's close frame
};

HttpResponse CurlWebSocket::open(const HttpRequest& request) {
  HttpResponse response = session_.upgrade(request);
  can_send_ = response.status == 101;
  return response;
}

void CurlWebSocket::send(std::span<const std::uint8_t> message, const Wait& wait) {
  send_frame(message, CURLWS_BINARY, wait);
}

void CurlWebSocket::send_frame(std::span<const std::uint8_t> payload, unsigned flags, const Wait& wait) {
  can_send_ = false;
  for (auto deadline = Clock::now() + wait.idle_timeout;;) {
    check_wait(deadline, wait);
    std::size_t size = 0;
    const CURLcode code =
        curl_ws_send(session_.get_handle(), payload.data(), payload.size(), &size, 0, flags);
    if (code != CURLE_OK && code != CURLE_AGAIN)
      throw WebSocketError(Kind::Network, session_.describe_failure(code).body);
    payload = payload.subspan(size);
    if (code == CURLE_OK && payload.empty()) break;
    if (size > 0) deadline = Clock::now() + wait.idle_timeout;
    if (code == CURLE_AGAIN) session_.poll_socket(CURL_WAIT_POLLOUT, deadline, wait.stop);
  }
  can_send_ = flags != CURLWS_CLOSE;
}

void CurlWebSocket::handle_control_frame(int flags, const Buffer& payload, const Wait& wait) {
  if ((flags & CURLWS_PING) != 0 && can_send_) send_frame(payload.bytes(), CURLWS_PONG, wait);
  if ((flags & CURLWS_CLOSE) == 0) return;
  can_send_ = false;
  throw WebSocketError(Kind::ClosedByPeer, describe_close_frame({payload.data<char>(), payload.size()}));
}

void CurlWebSocket::receive_some(Buffer& destination, const Wait& wait) {
  const std::size_t start = destination.size();
  Buffer control_payload;
  for (const auto deadline = Clock::now() + wait.idle_timeout; destination.size() == start;) {
    check_wait(deadline, wait);
    std::uint8_t* const free_space = destination.extend(receive_bytes);
    destination.resize(start);
    std::size_t size = 0;
    const curl_ws_frame* frame = nullptr;
    const CURLcode code = curl_ws_recv(session_.get_handle(), free_space, receive_bytes, &size, &frame);
    if (code == CURLE_AGAIN) {
      session_.poll_socket(CURL_WAIT_POLLIN, deadline, wait.stop);
    } else if (code != CURLE_OK) {
      can_send_ = false;
      if (code == CURLE_GOT_NOTHING) throw WebSocketError(Kind::ClosedByPeer, "no close frame");
      throw WebSocketError(Kind::Network, session_.describe_failure(code).body);
    } else if ((frame->flags & (CURLWS_CLOSE | CURLWS_PING | CURLWS_PONG)) == 0) {
      destination.resize(start + size);
    } else {
      control_payload.append(free_space, size);
      if (frame->bytesleft == 0) handle_control_frame(frame->flags, std::exchange(control_payload, {}), wait);
    }
  }
}

void CurlWebSocket::close() noexcept {
  if (!can_send_) return;
  try {
    const auto deadline = Clock::now() + close_timeout;
    send_frame(normal_closure, CURLWS_CLOSE, {close_timeout});
    // Closing with unread data resets the connection, and the peer might never see the frame.
    for (Buffer discarded; Clock::now() < deadline; discarded.clear())
      receive_some(discarded, {close_timeout});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the peer's close frame is thrown too
  }
}

}  // namespace

std::unique_ptr<WebSocket> make_curl_websocket(const HttpSettings& settings) {
  return std::make_unique<CurlWebSocket>(settings);
}

}  // namespace spile
