#pragma once

#include <filesystem>

#include "targets/store/store.hpp"

namespace spile {

std::shared_ptr<Store> open_local_store(const std::stop_token& stop);

/// Throws TargetError, also for a missing file. `name` is for error messages.
std::shared_ptr<InputFile> open_local_file(const std::filesystem::path& path, const std::string& name);

}  // namespace spile
