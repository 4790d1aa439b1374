#include "spile/editing.hpp"

#include "api/load_pipeline.hpp"

namespace spile {

std::unique_ptr<JobDocument> open_job_document(const std::filesystem::path& path, bool is_new) {
  return load_pipeline().open_job_document(path, is_new);
}

ConnectionDetails describe_connection(const Options& options) {
  return load_pipeline().describe_connection(options);
}

void save_connection(const std::string& name, const KeyChanges& changes) {
  load_pipeline().save_connection(name, changes);
}

void remove_connection(const std::string& name) { load_pipeline().remove_connection(name); }

}  // namespace spile
