#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "targets/store/input_file.hpp"

namespace spile::pages {

/// Calls `visit` with each row of a Parquet file, which may be nested, as an object without null members.
/// Fields whose name satisfies `is_ignored` are not read; the others hold booleans, integers or text. Throws
/// TargetError, with `operation` in the message.
void read_json_rows(const InputFile& file, const std::string& operation,
                    const std::function<bool(std::string_view name)>& is_ignored,
                    const std::function<void(const nlohmann::json&)>& visit);

}  // namespace spile::pages
