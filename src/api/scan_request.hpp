#pragma once

#include "config/files.hpp"
#include "scan/request.hpp"
#include "spile/spile.hpp"

namespace spile {

/// A read with the user's `options` over the defaults of `system`. Throws UsageError.
inline scan::Request make_scan_request(const System& system, std::string_view table, const Options& options) {
  const Options merged = system.resolve_options(table, options);
  FileConflictChecker(system.context().base_directory).add(merged);
  return {std::string(table), parse_scan_settings(merged, system.context().base_directory)};
}

}  // namespace spile
