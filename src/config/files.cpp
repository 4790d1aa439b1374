#include "config/files.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "common/text.hpp"
#include "config/settings.hpp"
#include "platform/file.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "spile/spile.hpp"

namespace spile {
namespace {

bool is_local_path(const std::string& path) {
  return !path.empty() && path != "-" && !path.contains("://") && !lower(path).starts_with("odbc:");
}

/// The length of the scheme of the address of a database file or Delta table, with its colon; 0 for other
/// text.
std::size_t get_scheme_length(const std::string& address) {
  const std::string scheme = lower(address.substr(0, address.find(':') + 1));
  return scheme == "duckdb:" || scheme == "sqlite:" || scheme == "delta:" ? scheme.size() : 0;
}

/// Returns an ID that is equal for all paths of one file. Empty for a device or pipe, which may be shared.
std::string get_file_identity(const std::string& path) {
  if (!is_local_path(path)) return "";
  if (platform::is_stream_path(path)) return "";
  std::error_code unresolved;
  if (const auto file = platform::find_file_id(path)) return fmt::format("{} {}", file->device, file->inode);
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, unresolved), unresolved).string();
}

/// Returns the path after each @ in `condition`. An @ inside a literal yields a path that matches no file of
/// the run.
std::vector<std::string> find_list_paths(std::string_view condition) {
  constexpr std::size_t max_path_length = 4096;
  std::vector<std::string> paths;
  for (auto index = condition.find('@'); index != std::string_view::npos;
       index = condition.find('@', index + 1)) {
    const std::string_view rest = trim(condition.substr(index + 1, max_path_length));
    const bool quoted = rest.find_first_of("'`\"") == 0;
    paths.emplace_back(quoted ? rest.substr(1, rest.find(rest[0], 1) - 1)
                              : rest.substr(0, rest.find_first_of(" \t\r\n)")));
  }
  return paths;
}

}  // namespace

bool is_inline_json(std::string_view text) {
  return trim(text).starts_with('{') || trim(text).starts_with('[');
}

std::string resolve_address(const std::string& address, const std::filesystem::path& base_directory) {
  const std::size_t start = get_scheme_length(address);
  const std::string path = platform::normalize_separators(address.substr(start));
  if (!is_local_path(path) || path.starts_with("/") || path.starts_with("~/") || path.starts_with(":memory:"))
    return address;
  return address.substr(0, start) + (base_directory / path).generic_string();
}

Options resolve_paths(Options options, const std::filesystem::path& base_directory) {
  if (base_directory.empty()) return options;
  for (const char* name : {"to", "rejects", "report", "trace", "state", "password-file", "mask-key-file",
                           "each", "parameters", "spill-folder", "connection-directory", "dbt-sources"}) {
    if (options.has(name) && !is_inline_json(options.text(name)))
      options.set(name, resolve_address(options.text(name), base_directory));
  }
  for (const char* name : {"password-command", "mask-key-command"}) {
    if (!options.has(name)) continue;
    options.set(name, platform::make_command_in_directory(base_directory, options.text(name)));
  }
  return options;
}

void FileConflictChecker::add(const std::string& path, Use use) {
  const std::string file = get_file_identity(resolve_address(path, base_directory_));
  if (file.empty()) return;
  has_log_ = has_log_ || use.role == Role::Log;
  const auto overwrites = [](const Use& writer, const Use& other) {
    return writer.role == Role::Log || (writer.role == Role::Target && other.role == Role::Input &&
                                        (other.owner.empty() || other.owner == writer.owner));
  };
  const auto name = [](const Use& entry) {
    return entry.owner.empty() ? entry.label : entry.label + " of " + entry.owner;
  };
  for (const Use& other : uses_[file]) {
    if (other.label == use.label && other.owner == use.owner) return;
    if (!overwrites(use, other) && !overwrites(other, use)) continue;
    throw UsageError({.problem = fmt::format("{} and {} both name {}", name(other), name(use), path),
                      .remedy = "give each a file of its own"});
  }
  uses_[file].push_back(std::move(use));
}

void FileConflictChecker::add_input(const std::string& path, std::string label, std::string owner) {
  add(path, {Role::Input, std::move(label), std::move(owner)});
}

void FileConflictChecker::add(const Options& options, const std::string& owner) {
  const std::string to = options.text("to");
  add(to.substr(get_scheme_length(to)), {Role::Target, "--to", owner});
  add(options.text("field-list"), {Role::Target, "--field-list", owner});
  add(options.text("rejects"), {Role::Log, "--rejects", owner});
  add(options.text("report"), {Role::Log, "--report"});
  add(options.text("dbt-sources"), {Role::Log, "--dbt-sources"});
  add(options.text("trace"), {Role::Log, "--trace"});
  add(options.text("support-bundle"), {Role::Log, "--support-bundle"});
  add_input(options.text("password-file"), "--password-file");
  add_input(options.text("mask-key-file"), "--mask-key-file");
  for (const std::string name : {"each", "query-file", "parameters"})
    add_input(options.text(name), "--" + name, owner);
  for (const std::string& path : find_list_paths(options.text("where"))) add_input(path, "--where", owner);
}

void FileConflictChecker::add_quoted_inputs(std::string_view script, const std::string& owner) {
  if (!has_log_) return;
  const auto pieces = split(script, '\'');
  for (std::size_t i = 1; i < pieces.size(); i += 2) add_input(pieces[i], "an input", owner);
}

void check_file_conflicts(const Options& options, const std::vector<std::string>& inputs) {
  FileConflictChecker files;
  files.add(options);
  for (const std::string& input : inputs) files.add_input(input, "the query");
}

}  // namespace spile
