#pragma once

#include "targets/target.hpp"

namespace spile {

/// A file, an object, a dataset or a stream. With no address, a table on a terminal and otherwise CSV on
/// standard output.
std::unique_ptr<Target> open_file_target(const TargetSettings& settings, const std::stop_token& stop);

}  // namespace spile
