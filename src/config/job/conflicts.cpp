#include "config/job/conflicts.hpp"

#include <fmt/format.h>

#include "config/files.hpp"
#include "targets/db/database.hpp"

namespace spile::config {
namespace {

/// The variable that has different values for the two.
std::string_view find_distinguishing_variable(const JobEntry& left, const JobEntry& right) {
  return left.base_name != right.base_name ? "name" : left.system != right.system ? "sap" : "target";
}

}  // namespace

void check_output_conflicts(const JobFile& file, const std::vector<JobEntry>& entries) {
  std::map<std::string, std::pair<const JobEntry*, bool>> writers;
  for (const JobEntry& entry : entries) {
    const Options& options = entry.options;
    if (!options.has("to") || options.text("to") == "-")
      file.throw_at_line(entry.line, entry.name + " has no target",
                         "set one, as to = 'out/${table}.parquet'");
    const auto claim = [&](const std::string& resource, bool overwrites, std::string_view option) {
      const auto [found, is_first] = writers.try_emplace(resource, &entry, overwrites);
      const auto [other, other_overwrites] = found->second;
      if (is_first || (!overwrites && !other_overwrites)) return;
      file.throw_at_line(entry.line,
                         fmt::format("{} and {} would overwrite each other", other->name, entry.name),
                         fmt::format("put ${{{}}} into the setting `{}`",
                                     find_distinguishing_variable(*other, entry), option));
    };
    claim(entry.get_target_key(), entry.is_full_replace(), entry.has_named_table() ? "table" : "to");
    if (options.has("rejects")) claim("rejects " + normalize_path(options.text("rejects")), true, "rejects");
    if (options.flag("reject-tables")) claim("reject tables " + entry.get_target_key(), true, "table");
    if (options.has("field-list") && !is_database(options.text("to")))
      claim(normalize_path(options.text("field-list")), true, "field-list");
  }
}

void check_file_uses(const JobDefinition& job, const std::vector<JobEntry>& entries) {
  FileConflictChecker files(job.get_base_directory());
  files.add_input(job.file().path().string(), "the job file");
  files.add(job.options());
  for (const JobEntry& entry : entries) files.add(entry.options, entry.name);
  for (const JobEntry& entry : entries) {
    if (entry.is_query()) files.add_quoted_inputs(entry.source.text, "the query " + entry.name);
  }
}

}  // namespace spile::config
