#pragma once

#include "config/copy_request.hpp"
#include "spile/display.hpp"

namespace spile {

/// Implements encode_rows().
void encode_stream(Schema schema, const BatchReader& next, const TargetSettings& settings,
                   const std::function<void(std::string_view)>& write);

}  // namespace spile
