#include "rfc/native/bytes.hpp"

#include <simdutf.h>

#include "common/text.hpp"
#include "spile/error.hpp"

namespace spile::rfc::native {

void throw_protocol_error(std::string_view what) {
  throw ConnectionError(ConnectionError::Cause::Protocol,
                        {.problem = "protocol error in the server's response: " + std::string(what),
                         .remedy = "report it with the file of `spile doctor TABLE --support-bundle FILE`, "
                                   "or of --trace FILE, which holds rows"});
}

std::string_view decode_padded_field(Bytes bytes) {
  const std::string_view text = as_text(bytes);
  return unpad(text.substr(0, text.find('\0')));
}

std::string from_utf16(Bytes bytes) {
  std::u16string text(bytes.size() / 2, u' ');
  std::copy_n(bytes.data(), 2 * text.size(), reinterpret_cast<std::uint8_t*>(text.data()));
  return to_utf8(text);
}

std::string from_latin1(Bytes bytes) {
  std::string text(2 * bytes.size(), '\0');
  text.resize(simdutf::convert_latin1_to_utf8(reinterpret_cast<const char*>(bytes.data()), bytes.size(),
                                              text.data()));
  return text;
}

}  // namespace spile::rfc::native
