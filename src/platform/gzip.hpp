#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace spile::platform {

/// Writes one gzip member, with the fastest library of the system that can continue a stream. Only the
/// pipeline links it.
class GzipEncoder {
 public:
  GzipEncoder();
  ~GzipEncoder();

  /// Returns all output for `text`, which is valid until the next call. Throws TargetError.
  std::string_view compress(std::string_view text, bool is_last);

 private:
  struct Stream;
  std::unique_ptr<Stream> stream_;
  std::string output_;
};

}  // namespace spile::platform
