#pragma once

#include <array>
#include <vector>

#include "rfc/connection.hpp"
#include "rfc/native/appc.hpp"

/// Encoders for everything that a client sends after the hello.
namespace spile::rfc::native {

/// The two logon profiles that are known to work. They are never mixed.
enum class Profile {
  Sdk,    ///< as SAP's own library: large tables come compressed, and those sent come back as edits
  Plain,  ///< tables come row by row, by name
};

inline constexpr std::string_view program_name = "spile";

/// Text is Latin-1. An empty user or password is left out.
struct Logon {
  Profile profile = Profile::Sdk;
  std::string client;
  std::string user;
  std::string scrambled_password;
  std::string language;
  bool is_snc_password_logon = false;
  std::optional<std::array<std::uint8_t, 16>> guid;
  std::string address = "127.0.0.1";
  std::string host;
  std::string program{program_name};
};

/// Empty TABLES parameters are not sent. The others get ids from 1, which the reply's edits refer to.
inline bool is_sent_table(const Parameter& parameter) {
  return (parameter.role == Parameter::Role::Table || parameter.role == Parameter::Role::TableIn) &&
         parameter.rows.size() > 0;
}

/// These append a message. WebSocket RFC sends the records of a logon without the prefix of classic RFC.
void write_logon(Buffer& out, const Logon& logon);
void write_logon_records(Buffer& out, const Logon& logon);
void write_call(Buffer& out, const Call& call, Profile profile);

/// The record that opens a conversation with an application server. `id` is 32 hexadecimal digits.
void write_initialize(Buffer& out, std::string_view host, int instance, std::string_view id,
                      bool uses_snc = false);

/// A conversation, with the id that the gateway assigned. Its methods append records with their NI lengths.
class Conversation {
 public:
  Conversation() = default;
  explicit Conversation(const AppcHeader& response) : id_(response.conversation), index_(response.index) {}

  void write_set_partner(Buffer& out, std::string_view host) const;
  void write_allocate(Buffer& out) const;
  void write_cancel(Buffer& out) const;
  void write_deallocate(Buffer& out) const;

  void write_snc_handshake(Buffer& out, Bytes frame) const;

  /// Appends the SNC frame for one fragment of a message.
  using Protect = std::function<void(Buffer& out, Bytes fragment)>;

  /// Returns the offsets in `out` at which the sender must wait for the gateway's acknowledgement.
  std::vector<std::size_t> write_message(Buffer& out, Bytes message, const Protect& protect = {}) const;

 private:
  AppcHeader with_conversation_id(AppcHeader header) const;
  void write_single_record(Buffer& out, AppcHeader header, Bytes body) const;

  std::array<char, 8> id_{};
  std::uint16_t index_ = 0;
};

}  // namespace spile::rfc::native
