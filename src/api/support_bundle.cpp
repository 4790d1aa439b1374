#include <fmt/chrono.h>

#include <filesystem>
#include <fstream>

#include "common/http_module.hpp"
#include "platform/system_info.hpp"
#include "rfc/trace.hpp"
#include "spile/diagnosis.hpp"
#include "spile/redaction.hpp"
#include "spile/version.hpp"

namespace spile {
namespace {

constexpr std::string_view title = "Spile support bundle\n";

/// A mistyped path must not destroy another file.
void remove_earlier_bundle(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_empty(path, ignored)) return;
  std::string start(title.size(), '\0');
  std::ifstream(path).read(start.data(), std::ssize(start));
  if (start != title) {
    throw UsageError({fmt::format("--support-bundle names {}, which exists and is no support bundle", path),
                      "choose another file"});
  }
  std::filesystem::resize_file(path, 0, ignored);
}

}  // namespace

SupportBundle::SupportBundle(std::string path) : path_(std::move(path)) {
  remove_earlier_bundle(path_);
  append(
      fmt::format("{}It has no secrets and no rows. It does name hosts, the user, tables and "
                  "fields.\n\n{:%FT%TZ}\nspile {}\n{}\n{}\n\n",
                  title, std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()),
                  version(), platform::describe_operating_system(), load_http_module().get_curl_version()));
}

void SupportBundle::append(std::string_view text) const try {
  rfc::open_private_log(path_, "support bundle").write(redact_secrets(text));
} catch (const std::system_error& error) {
  throw UsageError(
      {.problem = fmt::format("cannot write the support bundle {}: {}", path_, error.code().message())});
}

}  // namespace spile
