#include "common/encoding.hpp"

#include <iconv.h>

#include <cstdint>
#include <system_error>

namespace spile {

Transcoder::Transcoder(const std::string& from, const std::string& to) {
  iconv_t handle = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(handle) == -1) throw std::system_error(errno, std::generic_category());
  handle_ = {handle, iconv_close};
}

std::optional<std::string> Transcoder::convert(std::string text) const {
  std::string converted(2 * text.size(), '\0');  // enough for Latin-1 to UTF-8, and UTF-8 to any code page
  char* input = text.data();
  char* output = converted.data();
  std::size_t input_left = text.size();
  std::size_t output_left = converted.size();
  if (iconv(handle_.get(), &input, &input_left, &output, &output_left) != 0) return std::nullopt;
  converted.resize(converted.size() - output_left);
  return converted;
}

}  // namespace spile
