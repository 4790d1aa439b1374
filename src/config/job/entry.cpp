#include "config/job/entry.hpp"

#include <algorithm>

#include "config/combinations.hpp"
#include "pipeline/state/store.hpp"
#include "spile/option_specs.hpp"
#include "spile/text.hpp"
#include "targets/address.hpp"
#include "targets/db/database.hpp"
#include "targets/iceberg/iceberg.hpp"

namespace spile::config {

Options remove_groups(Options options, std::initializer_list<OptionGroup> groups) {
  for (const OptionGroup& group : groups) {
    for (const OptionSpec& option : group.options) options.unset(option.name);
  }
  return options;
}

std::string normalize_path(const std::string& path) {
  return (std::filesystem::path(path) / "").lexically_normal().generic_string();
}

bool JobEntry::has_named_table() const {
  return is_database(options.text("to")) || is_iceberg_table(options.text("to"));
}

bool JobEntry::has_duckdb_target() const { return get_url_scheme(options.text("to")) == "duckdb"; }

std::string JobEntry::get_target_key() const {
  const std::string to = options.text("to");
  if (!has_named_table()) return normalize_path(to);
  return to + " " + upper(options.has("table") ? options.text("table") : source.text);
}

std::vector<std::string> JobEntry::list_resources() const {
  const std::string to = options.text("to");
  std::vector resources{get_url_scheme(to) == "sqlite" ? to : get_target_key()};
  if (options.has("field-list")) resources.push_back(to + " " + options.text("field-list"));
  return resources;
}

bool JobEntry::is_full_replace() const {
  return options.text("mode") == "replace" && !options.has("delete-where") &&
         find_merge_option(options, source.kind == CopySource::Kind::Function).empty();
}

bool JobEntry::appends() const { return options.text("mode") == "append"; }

std::string JobEntry::compute_hash(const std::string& identity) const {
  const Options relevant =
      remove_groups(options, {get_connection_options(), get_load_options(), get_resume_options(),
                              get_report_options(), get_run_options()});
  std::vector<std::string> parts{identity, name, source.text};
  for (const auto& [option, values] : relevant.values())
    parts.push_back(option + pipeline::compute_fingerprint(values));
  return pipeline::compute_fingerprint(parts);
}

bool JobEntry::can_share_reads(const JobEntry& other) const {
  const auto get_read_options = [](const Options& all) {
    return remove_groups(all, {get_target_options()})
        .unset("rejects")
        .unset("deletes")
        .unset("deletes-every")
        .values();
  };
  return base_name == other.base_name && system == other.system && source.text == other.source.text &&
         get_read_options(options) == get_read_options(other.options);
}

std::string JobEntry::find_verify_obstacle() const {
  if (source.kind != CopySource::Kind::Table) return is_query() ? "it is a query" : "it calls a function";
  // A repair would remove the earlier copies of each key.
  if (appends()) return "it appends";
  try {
    check_verify_options(options);
  } catch (const UsageError& error) {
    return error.problem();
  }
  return "";
}

}  // namespace spile::config
