#include "runner/dbt_sources.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "pipeline/context.hpp"
#include "pipeline/versions.hpp"
#include "runner/dbt_yaml.hpp"
#include "targets/db/database.hpp"
#include "targets/file/encoder.hpp"
#include "targets/iceberg/iceberg.hpp"

namespace spile::runner {
namespace {

using config::JobEntry;

/// A name of lower-case letters, digits and _ that none of `others` has.
template <class Named>
std::string make_unique_name(std::string_view text, const std::vector<Named>& others) {
  std::string base = lower(text.substr(text.starts_with('/') ? 1 : 0));
  std::ranges::replace_if(base, [](unsigned char character) { return std::isalnum(character) == 0; }, '_');
  std::string name = base;
  for (int number = 2; std::ranges::contains(others, name, &Named::name); ++number)
    name = fmt::format("{}_{}", base, number);
  return name;
}

/// DuckDB's call that reads the target's files. Empty if there is none.
std::string format_reader_call(const TargetSettings& settings, const Target& target) {
  const bool is_delta = target.get_kind() == Target::Kind::LakehouseTable;
  std::string path = target.name();
  if (is_delta) path.erase(0, path.find(':') + 1);
  if (!path.contains("://")) path = std::filesystem::absolute(path).lexically_normal().generic_string();
  const Dialect& dialect = find_dialect("duckdb");
  if (is_delta) return fmt::format("delta_scan({})", dialect.quote_literal(path));
  if (target.get_kind() == Target::Kind::Dataset) {
    return fmt::format(
        "read_parquet({}, hive_partitioning = true, hive_types_autocast = false, union_by_name = true)",
        dialect.quote_literal((std::filesystem::path(path) / "**/spile-*.parquet").generic_string()));
  }
  const FileFormat format = resolve_file_format(settings, path);
  path = dialect.quote_literal(path);
  if (format.format == Format::Parquet) return fmt::format("read_parquet({})", path);
  if (format.format == Format::JsonLines)
    return fmt::format("read_json({}, format = 'newline_delimited')", path);
  if (format.format != Format::Csv || format.descriptions) return "";
  // Type detection would drop leading zeros.
  return fmt::format(
      "read_csv({}, header = true, delim = {}, all_varchar = true, allow_quoted_nulls = false)", path,
      dialect.quote_literal(std::string(1, format.separator)));
}

/// The columns of `stored`, with the descriptions and the key of the columns of `loaded` that fill them.
RecordLayout annotate_columns(RecordLayout stored, const RecordLayout& loaded) {
  const std::vector<int> matches = match_columns(get_column_names(loaded), stored);
  const bool has_key =
      std::ranges::all_of(loaded.get_key_indices(), [&](int index) { return matches[index] >= 0; });
  stored.description = loaded.description;
  for (Column& column : stored.columns) column.key = false;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    if (matches[i] < 0) continue;
    Column& column = stored.columns[matches[i]];
    column.description = loaded.columns[i].description;
    column.key = has_key && loaded.columns[i].key;
    column.sap_type = loaded.columns[i].sap_type;
  }
  return stored;
}

/// SAP's initial date or time stamp becomes null even in a key, as may blank text and a bad value.
bool may_be_null(const Column& column, const TargetSettings& settings, const Target& target) {
  if (column.sap_type == "CLNT" || upper(column.name) == pipeline::make_valid_from_column().name)
    return false;
  const bool is_date = column.sap_type == "DATS" || column.sap_type == "DATN" || column.sap_type == "UTCL" ||
                       column.type == ColumnType::Date || column.type == ColumnType::Timestamp;
  return is_date || settings.blank_is_null || column.sap_type.empty() ||
         target.get_kind() == Target::Kind::TextFile;
}

class DbtProject {
 public:
  DbtProject(const config::JobDefinition& job, JobConnections& connections)
      : job_(job), connections_(connections) {}

  /// Returns false if dbt cannot read the entry's target.
  bool add_entry(const JobEntry& entry) {
    if (!target_keys_.insert(entry.get_target_key()).second) return true;
    CopyRequest request = job_.make_request(entry);
    request.run_mode = RunMode::Explain;
    const TargetSettings settings = request.target;
    pipeline::TargetSetup setup(std::move(request), {.stop = connections_.get_stop_token()});
    const std::shared_ptr<Target> target = setup.target;
    if (target->get_kind() == Target::Kind::WriteOnly) return false;
    DbtTable table{.is_key_unique = !entry.appends()};
    TableName name = target->table();
    if (is_iceberg_table(settings.address)) {
      name =
          find_dialect("duckdb").parse_table_name(settings.table.value_or(lower(entry.source.text)), false);
    } else if (target->database() == nullptr) {
      table.external_location = format_reader_call(settings, *target);
      if (table.external_location.empty()) return false;
    }
    table.identifier = name.table;
    table.layout = describe_columns(entry, std::move(setup));
    for (const Column& column : table.layout.columns) {
      if (column.key && !may_be_null(column, settings, *target))
        table.non_null_columns.push_back(column.name);
    }
    table.valid_from_index = table.layout.find(pipeline::make_valid_from_column().name);
    table.valid_to_index = table.layout.find(pipeline::make_valid_to_column().name);
    DbtSource& source = get_source(entry, settings, name.schema, *target);
    table.name = make_unique_name(entry.base_name, source.tables);
    source.tables.push_back(std::move(table));
    return true;
  }

  const std::vector<DbtSource>& get_sources() const { return sources_; }

 private:
  RecordLayout describe_columns(const JobEntry& entry, pipeline::TargetSetup setup) {
    const auto stored =
        setup.target->get_columns().or_else([&] { return setup.target->read_stored_layout(); });
    if (entry.is_query()) return stored.value_or(RecordLayout());
    pipeline::CopyContext context(std::move(setup), connections_.get_system(entry.system).catalog());
    if (context.request().target.mode != WriteMode::Replace) context.detect_soft_delete();
    const RecordLayout loaded = context.get_target_layout();
    return stored ? annotate_columns(*stored, loaded) : loaded;
  }

  /// A source is named after its [targets.NAME] and, in a job of several systems, after the system.
  DbtSource& get_source(const JobEntry& entry, const TargetSettings& settings, const std::string& schema,
                        Target& target) {
    std::string name = all_digits(entry.target) ? "sap" : entry.target;
    if (job_.get_systems().list_all().size() > 1 && !entry.system.empty() &&
        config::is_system_name(entry.system))
      name += "_" + entry.system;
    const std::array key{name, entry.has_named_table() ? settings.address : entry.target, schema};
    const auto [index, is_new] = source_indices_.try_emplace(key, sources_.size());
    if (!is_new) return sources_[index->second];
    const Database* database = target.database();
    return sources_.emplace_back(make_unique_name(name, sources_), schema,
                                 &find_dialect(database != nullptr ? database->dialect().name : "duckdb"));
  }

  const config::JobDefinition& job_;
  JobConnections& connections_;
  std::set<std::string> target_keys_;
  std::map<std::array<std::string, 3>, std::size_t> source_indices_;
  std::vector<DbtSource> sources_;
};

}  // namespace

std::vector<std::string> write_dbt_sources(const std::string& path, const config::JobDefinition& job,
                                           const std::vector<JobEntry>& entries,
                                           JobConnections& connections) try {
  DbtProject project(job, connections);
  std::vector<std::string> notes;
  for (const JobEntry& entry : entries) {
    if (!project.add_entry(entry))
      notes.push_back(
          fmt::format("{} is left out of {}, since dbt cannot read its format", entry.name, path));
  }
  write_file(path, format_dbt_sources(project.get_sources()));
  return notes;
} catch (const Cancelled&) {
  throw;
} catch (const Error& error) {
  throw TargetError({"all entries are loaded, but --dbt-sources failed: " + error.problem(), error.remedy()});
}

}  // namespace spile::runner
