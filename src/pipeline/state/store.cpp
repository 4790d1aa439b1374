#include "pipeline/state/store.hpp"

#include <fmt/format.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "platform/paths.hpp"
#include "targets/address.hpp"
#include "targets/atomic_file.hpp"
#include "targets/file/output.hpp"

namespace spile::pipeline {

namespace fs = std::filesystem;
using Json = nlohmann::json;

fs::path find_state_directory(const StateSettings& settings, std::string_view kind) {
  fs::path root = settings.directory;
  if (root.empty() && !platform::get_state_home().empty()) root = platform::get_state_home() / "spile";
  return root.empty() ? root : root / kind;
}

fs::path create_state_directory(const StateSettings& settings, std::string_view kind) {
  const fs::path directory = find_state_directory(settings, kind);
  if (directory.empty())
    throw UsageError({.problem = "there is no home directory for the state", .remedy = "give --state DIR"});
  try {
    fs::create_directories(directory.parent_path());
    platform::create_private_directory(directory);
  } catch (const std::system_error& error) {
    throw TargetError({.problem = fmt::format("cannot create the directory {}: {}", directory.string(),
                                              error.code().message()),
                       .remedy = "set --state to a writable directory"});
  }
  return directory;
}

std::string compute_fingerprint(std::span<const std::string> texts) {
  DigestOutput digest;
  for (const std::string& text : texts) digest.write(fmt::format("{}:{}", text.size(), text));
  return digest.commit().sha256.substr(0, 32);
}

Json parse_state(std::string_view text, std::string_view origin) {
  Json state = Json::parse(text, nullptr, false);
  if (!state.is_object() || !state["version"].is_number_integer()) return nullptr;
  if (state["version"] > state_version) {
    throw UsageError(
        {.problem = fmt::format("{} holds state of format {}, and this Spile knows format {}", origin,
                                state["version"].dump(), state_version),
         .remedy = "use the newer Spile that wrote it, or remove it to restart with a full load"});
  }
  return state["version"] == state_version ? state : nullptr;
}

std::string serialize_state(Json state) {
  state["version"] = state_version;
  return state.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json read_state(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return parse_state(std::string(std::istreambuf_iterator(file), {}), path.string());
}

void write_state(const fs::path& path, Json state) {
  write_file(path, serialize_state(std::move(state)) + "\n");
}

Timestamp now() { return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()); }

FileLock::FileLock(const fs::path& path, const std::string& busy_message) try
    : file_(path, platform::File::Mode::Lock) {
  // If the file system has no locks, the target's own lock still protects the target.
  if (!file_.try_lock()) throw TargetError({.problem = busy_message, .remedy = "wait until it has ended"});
} catch (const std::system_error& error) {
  throw_file_error("open", path, error.code());
}

}  // namespace spile::pipeline
