#include "targets/convert/code_page.hpp"

#include <simdutf.h>

#include <map>
#include <mutex>
#include <string>
#include <system_error>

#include "common/encoding.hpp"
#include "spile/error.hpp"

namespace spile {

std::optional<std::size_t> get_encoded_size(std::string_view text, int code_page) try {
  if (simdutf::validate_ascii(text.data(), text.size())) return text.size();
  static std::mutex mutex;
  static std::map<int, Transcoder> encoders;
  const std::scoped_lock lock(mutex);
  const auto encoder = encoders.try_emplace(code_page, "UTF-8", "CP" + std::to_string(code_page)).first;
  return encoder->second.convert(std::string(text)).transform(std::ranges::size);
} catch (const std::system_error&) {
  throw TargetError({.problem = "a column is in the character set CP" + std::to_string(code_page) +
                                ", which is unknown here",
                     .remedy = "give it a Unicode type"});
}

}  // namespace spile
