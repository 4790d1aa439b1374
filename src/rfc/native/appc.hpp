#pragma once

#include <array>

#include "rfc/native/bytes.hpp"

namespace spile::rfc::native {

inline constexpr std::size_t max_fragment_bytes = 28'000;  ///< of a message, in one record

enum class Function : std::uint8_t {
  Initialize = 0x01,
  Allocate = 0x05,
  SendData = 0x07,
  AsyncSendData = 0x08,
  Receive = 0x09,
  Deallocate = 0x0b,
  SetPartner = 0x0f,
  SapSend = 0xcb,
  SapPing = 0xce,
  Cancel = 0xd5,
  Cancelled = 0xd6,
};

/// The header of every record after the hello. The defaults are a client's.
struct AppcHeader {
  static constexpr std::size_t size = 80;
  static constexpr std::uint8_t version = 6;
  static constexpr std::uint8_t end_of_message_flag = 0x04;  ///< a bit of `vector`
  static constexpr std::uint8_t snc_active_flag = 0x08;      ///< a bit of `info2`
  static constexpr std::uint8_t snc_handshake_flag = 0x20;   ///< a bit of `info2`
  static constexpr std::uint32_t return_code_peer_closed =
      18;  ///< a `return_code`; the body gives the reason

  Function function = Function::SapSend;
  std::uint8_t info2 = 0;                                                    ///< at 10
  std::uint32_t time = 0;                                                    ///< at 12
  std::uint8_t info3 = 0;                                                    ///< at 16
  std::int32_t timeout = 0;                                                  ///< at 17
  std::uint8_t info4 = 0;                                                    ///< at 21
  std::uint32_t sequence = 0;                                                ///< at 22
  std::uint16_t parameter_length = 0;                                        ///< at 26
  std::uint8_t info = 0;                                                     ///< at 30
  std::uint8_t vector = 0;                                                   ///< at 31
  std::uint32_t return_code = 0;                                             ///< at 32
  std::uint32_t sap_return_code = 0;                                         ///< at 36
  std::array<char, 8> conversation{' ', ' ', ' ', ' ', ' ', ' ', ' ', ' '};  ///< at 40
  std::array<std::uint8_t, 28> detail{};  ///< at 48; its meaning depends on the function
  std::uint16_t marker = 0xffff;          ///< at 76; zero from a server
  std::uint16_t index = 0;                ///< at 78

  /// Setters for `detail`; `offset` is relative to the start of the header.

  void set_u32_at(std::size_t offset, std::uint32_t value);
  void set_text_at(std::size_t offset, std::size_t width, std::string_view text);  ///< space-padded

  static AppcHeader parse(Bytes payload);
  void write(Buffer& out) const;  ///< without the NI length
};

/// Appends one record with its NI length.
void write_record(Buffer& out, const AppcHeader& header, Bytes body = {});

}  // namespace spile::rfc::native
