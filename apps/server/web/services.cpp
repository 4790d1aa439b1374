#include "server/web/services.hpp"

#include <fmt/format.h>

#include "server/option_groups.hpp"
#include "spile/text.hpp"

namespace spile::server {

Options WebServices::get_connection_options(const std::string& system) const {
  const Options defaults{{"connection-directory", get_job_directory().string()}};
  if (lower(system) == lower(options.text("sap")))
    return select_options(options, {spile::get_connection_options()}).over(defaults);
  // Without the server's own password, which must not be sent to another system.
  Options selected =
      (is_local() ? select_options(options, {}, {"connection-directory"}) : Options()).over(defaults);
  if (system.empty()) return selected;
  // A link to the page names its system, and must not make it send SAP_PASSWD to any address.
  const bool is_sandbox =
      system.substr(0, system.find(':')) == "sandbox" && std::ranges::count(system, ':') <= 1;
  if (!is_sandbox && !std::ranges::contains(list_connections(selected), lower(system),
                                            [](const auto& saved) { return lower(saved.name); }))
    throw HttpError(HttpError::Status::NotFound,
                    {"no saved connection is named " + system, "add it under Connections"});
  return selected.set("sap", system);
}

std::string ApiRequest::require_text(const char* name) const {
  std::string text = get_text(name);
  if (trim(text).empty()) throw UsageError({.problem = fmt::format("the request has no {}", name)});
  return text;
}

std::optional<std::int64_t> ApiRequest::find_number(const char* name, std::int64_t max) const {
  const auto found = parameters.find(name);
  if (found == parameters.end()) return std::nullopt;
  if (found->is_number_integer() && *found >= 1 && *found <= max) return found->get<std::int64_t>();
  throw UsageError({.problem = fmt::format("{} must be a whole number from 1 to {}", name, max)});
}

}  // namespace spile::server
