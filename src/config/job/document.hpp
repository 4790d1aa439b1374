#pragma once

#include "spile/editing.hpp"

namespace spile::config {

std::unique_ptr<JobDocument> open_job_document(const std::filesystem::path& path, bool is_new);

}  // namespace spile::config
