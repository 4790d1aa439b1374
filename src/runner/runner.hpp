#pragma once

#include "runner/module.hpp"

namespace spile::runner {

std::unique_ptr<JobRunner> open_job(const std::filesystem::path& path, const Options& overrides);

}  // namespace spile::runner
