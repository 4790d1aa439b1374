#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace spile {

/// Random access to the bytes of a file or object. Thread-safe. Members throw Cancelled, or a TargetError
/// that names the file, also for a range that is not inside it.
class InputFile {
 public:
  /// `name` is for error messages.
  explicit InputFile(std::string name) : name_(std::move(name)) {}
  virtual ~InputFile() = default;

  virtual std::int64_t get_size() const = 0;
  /// Fills all of `destination`. In an object store, this is one request.
  virtual void read_at(std::int64_t offset, std::span<char> destination) const = 0;
  /// Checks the range before it allocates `size` bytes.
  std::string read_range(std::int64_t offset, std::int64_t size) const;

  const std::string& get_name() const { return name_; }
  /// Throws TargetError unless the range is inside the file.
  void check_range(std::int64_t offset, std::int64_t size) const;

 private:
  std::string name_;
};

}  // namespace spile
