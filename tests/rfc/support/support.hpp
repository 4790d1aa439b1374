#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "rfc/connection.hpp"
#include "rfc/native/appc.hpp"
#include "rfc/native/tags.hpp"
#include "spile/error.hpp"

namespace spile::rfc::test {

using Role = Parameter::Role;
using Cause = ConnectionError::Cause;

/// The error that `action` throws. Fails the test if there is none of this type.
template <class Expected, class Action>
Expected expect_throw(Action action) {
  try {
    action();
  } catch (const Expected& error) {
    return error;
  }
  throw std::logic_error("nothing was thrown");
}

#define EXPECT_CONTAINS(text, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, std::string(part), std::string(text))
#define EXPECT_NOT_CONTAINS(text, part) \
  EXPECT_PRED_FORMAT2(testing::IsNotSubstring, std::string(part), std::string(text))

std::string buffer_to_string(const Buffer& buffer);
std::string to_hex(std::string_view bytes);
std::string read_file(const std::string& path);

/// A table of one CHAR column, and back.
Rows make_text_table(std::size_t length, const std::vector<std::string>& values = {});
std::vector<std::string> get_column(const Rows& rows, std::string_view name = "");

/// A successful reply's message around what `outputs` writes.
std::string make_success_reply(const std::function<void(native::TagWriter&)>& outputs = {});

/// The 0305 records of a table whose rows are `plain`, after a prefix with `padding_bits`.
void write_compressed(native::TagWriter& to, std::string_view plain, int padding_bits = 0);

/// The server's end of one connection. Its members throw std::runtime_error once the client has gone.
class ServerConnection {
 public:
  explicit ServerConnection(int socket) : socket_(socket) {}

  std::string receive();  ///< one NI payload
  void send(std::string_view payload);
  void send_raw(std::string_view bytes);
  std::string receive_http();  ///< one request, with its body
  /// Accepts the upgrade to a WebSocket, and returns its request.
  std::string accept_websocket();
  /// Each frame is its first byte, which has the FIN bit and the opcode, and then its payload.
  std::string receive_websocket_frame();
  void send_websocket_frame(std::uint8_t first_byte, std::string_view payload);
  /// All payloads until the client closes.
  std::vector<std::string> drain();

  /// A gateway's side of each step. They return what the client sent.
  std::string exchange_hello(const std::string& code_page = "4103", std::uint32_t return_code = 0);
  void acknowledge_setup(std::uint32_t return_code = 0);
  void open();           ///< all that comes before the logon
  std::string log_on();  ///< opens, and accepts the logon
  std::string receive_message();
  void send_message(std::string_view message, std::uint32_t return_code = 0,
                    std::size_t fragment_bytes = native::max_fragment_bytes);
  void send_record(native::AppcHeader header, std::string_view body = "");

 private:
  std::string read(std::size_t count);

  int socket_;
};

/// A server on loopback that runs a script for each connection, one after another.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::function<void(ServerConnection&)> script);
  ScriptedServer(const ScriptedServer&) = delete;
  ScriptedServer& operator=(const ScriptedServer&) = delete;
  ~ScriptedServer() { finish(); }

  /// Stops listening, waits for the script, and returns the number of connections.
  int finish();

  std::string port() const { return std::to_string(port_); }
  std::string websocket_url() const { return "ws://ETL@127.0.0.1:" + port() + "?client=100"; }
  std::string url() const { return "rfc://ETL@127.0.0.1:" + port() + "?client=100"; }

 private:
  int listener_;
  int port_;
  int connections_ = 0;
  std::thread thread_;
};

inline constexpr std::string_view password = "Sesame-0pen";

std::unique_ptr<Connection> connect(const std::string& url, Options options = {});

}  // namespace spile::rfc::test
