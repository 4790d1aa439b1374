// The parts of the API that load the pipeline module.

#include "api/load_pipeline.hpp"
#include "config/files.hpp"
#include "scan/result/columns.hpp"
#include "spile/redaction.hpp"

namespace spile {
namespace {

/// System::cancel() then also ends the waits in a target.
RunContext with_catalog_stop(RunContext context, Catalog& catalog) {
  context.stop = catalog.pool().cancellation();
  return context;
}

CopyRequest parse_query_request(std::string script, const Options& options, const RunContext& context) {
  register_secrets_in(script);
  return parse_copy_request({std::move(script), CopySource::Kind::Query}, options, context.base_directory);
}

}  // namespace

RunReport System::copy(const CopySource& source, const Options& options) const {
  const auto view = catalog();
  CopyRequest request =
      source.kind == CopySource::Kind::Query
          ? parse_query_request(source.text, options, context_)
          : parse_copy_request(source, resolve_options(source.text, options), context_.base_directory);
  if (is_dummy(*view)) request.run_mode = RunMode::DryRun;
  return load_pipeline().copy(view, request, with_catalog_stop(context_, *view));
}

RunReport copy_query(std::string script, const Options& options, const RunContext& context) {
  return load_pipeline().copy(nullptr, parse_query_request(std::move(script), options, context), context);
}

VacuumReport vacuum(const Options& options, const RunContext& context) {
  const VacuumSettings settings = parse_vacuum_settings(options);
  return load_pipeline().vacuum(parse_target_settings(resolve_paths(options, context.base_directory)),
                                settings, context.stop);
}

ProfiledQuery start_query(const System& system, std::string script, const Options& options,
                          bool formats_amounts) {
  const auto view = system.catalog();
  CopyRequest request = parse_query_request(std::move(script), options, system.context());
  request.scan.values.adds_currency_decimals = formats_amounts;
  return load_pipeline().read_query(request, with_catalog_stop(system.context(), *view), view);
}

Read System::sql(std::string script, const Options& options) const {
  return start_query(*this, std::move(script), options, false).rows;
}

void encode_rows(Schema schema, const BatchReader& next, const Options& options,
                 const std::function<void(std::string_view)>& write) {
  load_pipeline().encode_stream(std::move(schema), next, parse_target_settings(options), write);
}

RunReport System::verify(std::string_view table, const Options& options,
                         const std::function<void(const RowDifference&)>& on_difference) const {
  const auto view = catalog();
  const CopyRequest request =
      parse_verify_request(std::string(table), resolve_options(table, options), context_.base_directory);
  return load_pipeline().verify(view, request, with_catalog_stop(context_, *view), on_difference);
}

// It needs no authorization for the table's rows.
std::string System::generate_ddl(std::string_view table_name, const Options& options) const {
  const auto view = catalog();
  const Table& table = view->table(table_name);
  const ScanSettings settings = parse_scan_settings(resolve_options(table.name, options));
  std::vector<const Field*> fields;
  fields.reserve(table.fields.size());
  for (const Field& field : table.fields) fields.push_back(&field);
  scan::validate_currency_overrides(table, settings);
  const scan::Currencies currencies(view, table, fields, settings);
  currencies.validate();
  for (const auto& note : currencies.get_notes(fields)) {
    if (context_.on_warning) context_.on_warning(note);
  }
  std::vector<decode::Column> columns;
  for (const Field* field : fields) {
    columns.emplace_back(scan::make_requested_column(*field, settings, field->key, currencies)).key =
        field->key && table.kind != "VIEW" && table.kind != "STOB";
  }
  const DdlSettings ddl = parse_ddl_settings(options);
  return load_pipeline().generate_ddl(decode::make_schema(table, columns), ddl.dialect, ddl.table);
}

// Without a variable, these two do not load the module.
Options expand_arguments(const Arguments& arguments, std::string_view table) {
  if (std::ranges::any_of(arguments, [](const auto& argument) { return argument.second.contains("${"); }))
    return load_pipeline().expand_arguments(arguments, table);
  Options options;
  for (const auto& [name, text] : arguments) options.set(name, text);
  return options;
}

std::string expand_query(std::string_view script, const Options& options) {
  return script.contains("${") ? load_pipeline().expand_query(script, options) : std::string(script);
}

}  // namespace spile
