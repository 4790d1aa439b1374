#include "config/settings.hpp"

#include <fmt/format.h>

#include "config/column_settings.hpp"
#include "config/getters.hpp"
#include "platform/process.hpp"
#include "spile/error.hpp"
#include "spile/rejects.hpp"

namespace spile {
namespace {

using namespace config;

Day parse_date(std::string_view option, const std::optional<std::string>& text, Day today) {
  if (!text) return today;
  if (const auto day = parse_day(*text, today)) return *day;
  throw UsageError({.problem = fmt::format("--{} cannot be '{}'", option, *text),
                    .remedy = "give a day that exists, as 2026-03-01, or today, today-7d or month-start-1m"});
}

SelectionSettings parse_selection(const Options& options) {
  if (options.has("fields") && options.list("fields").empty())
    throw UsageError({.problem = "--fields names no field", .remedy = "leave it out to read all"});
  return {.fields = options.list("fields"),
          .excluded_fields = options.list("exclude"),
          .key = options.list("key"),
          .where = options.text("where"),
          .parameters = options.list("param"),
          .limit = find_number(options, "limit"),
          .skip = find_number(options, "skip"),
          .limits_each = options.flag("limit-each"),
          .keeps_duplicates = options.flag("keep-duplicates")};
}

std::optional<AmountMode> parse_amount_mode(const Options& options) {
  const bool is_stored = options.flag("stored-amounts");
  if (!options.has("real-amounts")) {
    if (!options.has("stored-amounts")) return std::nullopt;
    return is_stored ? AmountMode::Stored : AmountMode::Real;
  }
  if (!options.flag("real-amounts")) return AmountMode::Stored;
  if (!is_stored) return AmountMode::RealRequired;
  throw UsageError(
      {.problem = "--real-amounts and --stored-amounts are mutually exclusive", .remedy = "remove one"});
}

ValueSettings parse_values(const Options& options) {
  const std::string row_numbers = options.text("row-numbers");
  return {.max_errors = options.number("max-errors"),
          .rejects_path = options.text("rejects"),
          .bad_values_are_null = options.text("bad-values") == "null",
          .text_fields = options.list("as-text"),
          .allows_approximation = options.flag("approximate"),
          .decimals_are_double = options.text("decimals") == "double",
          .converts_timestamps = options.flag("timestamps"),
          .amounts = parse_amount_mode(options),
          .currency_overrides = options.list("currency"),
          .row_number_column = lower(row_numbers) == "false"  ? ""
                               : lower(row_numbers) == "true" ? "ROW_NUMBER"
                                                              : row_numbers,
          .unknown_types = get_choice<UnknownTypePolicy>(options, "unknown-types"),
          .on_change = {get_choice<ChangePolicy>(options, "on-changed"),
                        get_choice<ChangePolicy>(options, "on-appeared"),
                        get_choice<ChangePolicy>(options, "on-vanished")}};
}

ReaderSettings parse_reader(const Options& options) {
  const auto is_choice = [&](std::string_view name, std::string_view choice) {
    return find_text(options, name).transform([&](const std::string& text) { return text == choice; });
  };
  return {.function = upper(options.text("reader")),
          .result_table = upper(options.text("reader-result")),
          .condition_table = upper(options.text("reader-conditions")),
          .width = find_number(options, "reader-width"),
          .line_width = find_number(options, "reader-line-width"),
          .supports_sorting = is_choice("reader-sorts", "yes"),
          .supports_projection = is_choice("reader-fields", "yes"),
          .groups_digits = is_choice("reader-numbers", "grouped"),
          .date_format = upper(options.text("reader-date")),
          .time_format = upper(options.text("reader-time"))};
}

}  // namespace

ConnectionSettings parse_connection_settings(const Options& options) {
  const auto call_timeout = options.duration("timeout");
  const auto connect_timeout = options.duration("connect-timeout");
  return {.system = std::string(trim(find_text(options, "sap").value_or(platform::get_env("SPILE_SAP")))),
          .properties = options.list("property"),
          .password_file = find_text(options, "password-file"),
          .password_command = find_text(options, "password-command"),
          .trace_path = find_text(options, "trace"),
          .support_bundle_path = find_text(options, "support-bundle"),
          .connect_timeout =
              options.has("connect-timeout") ? connect_timeout : std::min(connect_timeout, call_timeout),
          .call_timeout = call_timeout,
          .metadata_ttl = options.duration("metadata-ttl"),
          .directory = options.text("connection-directory")};
}

LoadSettings parse_load_settings(const Options& options) {
  return {.connections = static_cast<int>(options.number("connections")),
          .retries = static_cast<int>(options.number("retries")),
          .retry_wait = options.duration("retry-wait"),
          .page_rows = find_number(options, "page-rows"),
          .memory_bytes = options.number("memory"),
          .is_default_memory = !options.has("memory"),
          .max_values = static_cast<std::size_t>(options.number("max-values")),
          .max_lines = static_cast<std::size_t>(options.number("max-lines")),
          .is_frozen = options.flag("frozen"),
          .allows_any_order = options.flag("any-order"),
          .withheld_rows = get_choice<WithheldRowPolicy>(options, "withheld-rows"),
          .max_snapshot_passes =
              options.flag("snapshot") ? static_cast<int>(options.number("snapshot-passes")) : 0};
}

ScanSettings parse_scan_settings(const Options& options, const std::filesystem::path& base_directory) {
  const Options resolved = resolve_paths(options, base_directory);
  ScanSettings settings{parse_selection(options), parse_values(resolved), parse_load_settings(options),
                        parse_reader(options),    parse_masks(resolved),  parse_transforms(options)};
  settings.selection.base_directory = base_directory;
  return settings;
}

WindowSettings parse_window_settings(const Options& options) {
  return {.field = options.text("window"),
          .from = find_text(options, "from"),
          .until = find_text(options, "until"),
          .step = options.text("step")[0],
          .today = parse_date("today", find_text(options, "today"), get_local_date())};
}

std::vector<Window> WindowSettings::make_windows() const {
  if (!from) throw UsageError({.problem = "date windows require a start date", .remedy = "give --from DATE"});
  const Window all{parse_date("from", from, today), parse_date("until", until, today)};
  if (all.first > all.last) {
    throw UsageError({.problem = fmt::format("--from {} is after --until {}", format_iso_date(all.first),
                                             format_iso_date(all.last)),
                      .remedy = "give the earlier day as --from"});
  }
  return step == 0 ? std::vector{all} : split_into_windows(all, step);
}

SearchSettings parse_search_settings(const Options& options) {
  return {.text = options.text("text"), .kinds = options.list("kind"), .fields = options.list("field")};
}

DdlSettings parse_ddl_settings(const Options& options) {
  return {options.text("ddl"), options.text("table")};
}

Options with_system(Options options, std::string_view system) { return options.set("sap", system); }

Rejects::Rejects(const Options& options) : Rejects(options.number("max-errors"), options.text("rejects")) {}

}  // namespace spile
