#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "spile/options.hpp"

namespace spile {

/// Whether the option `parameters` holds JSON instead of a path.
bool is_inline_json(std::string_view text);

/// A path or the address of a database file, starting in `base_directory` if it is relative.
std::string resolve_address(const std::string& address, const std::filesystem::path& base_directory);

/// Tracks the local files of a run, resolving links. Adding a file throws UsageError if one use would
/// overwrite another. A use with an empty `owner` applies to the whole run.
class FileConflictChecker {
 public:
  explicit FileConflictChecker(std::filesystem::path base_directory = {})
      : base_directory_(std::move(base_directory)) {}

  /// A target may be the input of another owner, since it is replaced atomically.
  void add(const Options& options, const std::string& owner = "");
  /// `label` identifies the input in error messages.
  void add_input(const std::string& path, std::string label, std::string owner = "");
  /// Any text in quotes may name a file that an SQL script reads.
  void add_quoted_inputs(std::string_view script, const std::string& owner);

 private:
  enum class Role { Input, Target, Log };
  struct Use {
    Role role;
    std::string label;
    std::string owner;
  };
  void add(const std::string& path, Use use);

  std::filesystem::path base_directory_;
  bool has_log_ = false;
  std::map<std::string, std::vector<Use>> uses_;
};

}  // namespace spile
