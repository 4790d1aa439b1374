#include "rfc/native/scramble.hpp"

namespace spile::rfc::native {
namespace {

constexpr std::uint8_t key[64] = {
    0xf0, 0xed, 0x53, 0xb8, 0x32, 0x44, 0xf1, 0xf8, 0x76, 0xc6, 0x79, 0x59, 0xfd, 0x4f, 0x13, 0xa2,
    0xc1, 0x51, 0x95, 0xec, 0x54, 0x83, 0xc2, 0x34, 0x77, 0x49, 0x43, 0xa2, 0x7d, 0xe2, 0x65, 0x96,
    0x5e, 0x53, 0x98, 0x78, 0x9a, 0x17, 0xa3, 0x3c, 0xd3, 0x83, 0xa8, 0xb8, 0x29, 0xfb, 0xdc, 0xa5,
    0x55, 0xd7, 0x02, 0x77, 0x84, 0x13, 0xac, 0xdd, 0xf9, 0xb8, 0x31, 0x16, 0x61, 0x0e, 0x6d, 0xfa};

std::string xor_with_keystream(std::string_view text, std::uint32_t seed) {
  const std::uint32_t start = seed ^ seed >> 5 ^ seed << 1;
  std::string result(text);
  for (std::uint32_t i = 0; i < result.size(); ++i) {
    result[i] = static_cast<char>(result[i] ^ key[(start + i) % 64] ^ (seed * i * i - i));
  }
  return result;
}

}  // namespace

std::string scramble(std::string_view password, std::uint32_t seed) {
  return std::string(reinterpret_cast<const char*>(&seed), sizeof seed) + xor_with_keystream(password, seed);
}

std::string unscramble(Bytes value) {
  Cursor in(value);
  std::uint32_t seed = 0;
  std::memcpy(&seed, in.take(sizeof seed).data(), sizeof seed);
  return xor_with_keystream(as_text(in.rest()), seed);
}

}  // namespace spile::rfc::native
