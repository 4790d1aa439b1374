#pragma once

// Which options can be combined. Each function throws UsageError.

#include "spile/spile.hpp"

namespace spile::config {

void check_copy_options(const Options& options, CopySource::Kind source);
void check_verify_options(const Options& options);
void check_function_options(const Options& options, std::string_view function);

}  // namespace spile::config
