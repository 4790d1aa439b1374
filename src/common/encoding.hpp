#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace spile {

/// Converts text between two encodings, which are named as in iconv. Use it from one thread at a time.
class Transcoder {
 public:
  /// Throws std::system_error if either encoding is unknown.
  Transcoder(const std::string& from, const std::string& to);

  /// Returns nullopt if `text` is invalid or cannot be converted without loss.
  std::optional<std::string> convert(std::string text) const;

 private:
  std::shared_ptr<void> handle_;
};

}  // namespace spile
