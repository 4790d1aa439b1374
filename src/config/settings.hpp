#pragma once

// The typed settings of a connection and of a read. src/config alone knows the names of the options.

#include <array>
#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "common/days.hpp"
#include "spile/options.hpp"

namespace spile {

using Names = std::vector<std::string>;

struct ConnectionSettings {
  std::string system;  ///< a URL or a saved connection's name, from `sap` or SPILE_SAP
  std::vector<std::string> properties;
  std::optional<std::string> password_file;
  std::optional<std::string> password_command;
  std::optional<std::string> trace_path;
  std::optional<std::string> support_bundle_path;
  std::chrono::milliseconds connect_timeout{};
  std::chrono::milliseconds call_timeout{};
  std::chrono::milliseconds metadata_ttl{};
  std::filesystem::path directory;  ///< of other programs' connection files; empty for the working directory
};

/// Which rows and fields are read.
struct SelectionSettings {
  Names fields;  ///< empty for all
  Names excluded_fields;
  Names key;  ///< empty for the dictionary's
  std::string where;
  std::vector<std::string> parameters;
  std::filesystem::path base_directory;  ///< of the key lists in `where`
  std::optional<std::int64_t> limit;
  std::optional<std::int64_t> skip;
  bool limits_each = false;
  bool keeps_duplicates = false;
};

/// How CURR fields are delivered.
enum class AmountMode {
  Stored,
  Real,          ///< a field whose currency is undetermined is delivered as stored
  RealRequired,  ///< such a field is an error
};
enum class UnknownTypePolicy { Fail, Warn, Skip };
enum class ChangePolicy { Count, Log, Fail };

/// How values are converted, and what happens to bad ones. The initial state has the defaults.
struct ValueSettings {
  std::int64_t max_errors = 0;  ///< -1 for no limit
  std::string rejects_path;
  bool bad_values_are_null = false;
  Names text_fields;  ///< "*" for all
  bool allows_approximation = false;
  bool decimals_are_double = false;
  bool converts_timestamps = false;
  std::optional<AmountMode> amounts;  ///< nothing unless it was chosen
  std::vector<std::string> currency_overrides;
  std::string row_number_column;  ///< empty for none
  UnknownTypePolicy unknown_types = UnknownTypePolicy::Fail;
  std::array<ChangePolicy, 3> on_change{};  ///< for a key that changed, appeared or vanished
  /// Appends a column with the decimals of each row's currency, for a target that formats amounts.
  bool adds_currency_decimals = false;

  AmountMode get_amount_mode() const { return amounts.value_or(AmountMode::Real); }
};

/// For a CDS entity whose access control may withhold rows.
enum class WithheldRowPolicy {
  Fail,
  Accept,  ///< read the visible rows, and remove none from a copy
  Delete,  ///< also treat withheld rows as deleted
};

enum class MaskMethod { None, Hash, Null, Redact };
inline constexpr std::array<std::string_view, 4> mask_method_names{"none", "hash", "null", "redact"};

/// Its names are in upper case.
struct MaskRule {
  std::string text;     ///< as the user wrote it
  std::string table;    ///< empty for any
  std::string pattern;  ///< with * and ?
  bool names_data_element = false;
  bool is_optional = false;  ///< it may match no field
  MaskMethod method = MaskMethod::None;
};

struct MaskSettings {
  std::vector<MaskRule> rules;  ///< in order of precedence
  /// Set if a rule hashes. Thread-safe; throws UsageError.
  std::function<std::string()> read_key;
  bool applies_to_values = true;  ///< or else only to messages
};

struct ColumnRename {
  std::string table;  ///< empty for any
  std::string field;
  std::string name;
  bool is_optional = false;
};

/// What happens to the columns of a read after the scan.
struct TransformSettings {
  std::vector<ColumnRename> renames;  ///< in order of precedence
  bool names_are_descriptions = false;
  std::vector<std::pair<std::string, std::string>> added_columns;  ///< each name, and a value with variables
  bool applies_conversion_exits = false;
  Names value_text_fields;  ///< "*" for all that have a code
  std::chrono::sys_time<std::chrono::microseconds> load_time;
};

/// What a read may cost.
struct LoadSettings {
  int connections = 0;
  int retries = 0;
  std::chrono::milliseconds retry_wait{};
  std::optional<std::int64_t> page_rows;
  std::int64_t memory_bytes = 0;
  bool is_default_memory = false;
  /// The number of reads that share `memory_bytes` at this moment; null for one.
  std::shared_ptr<const std::atomic<int>> concurrent_reads;
  std::size_t max_values = 0;
  std::size_t max_lines = 0;
  bool is_frozen = false;
  bool allows_any_order = false;
  WithheldRowPolicy withheld_rows = WithheldRowPolicy::Fail;
  int max_snapshot_passes = 0;  ///< 0 unless the read is a snapshot
};

/// Overrides of what probing finds. Names and formats are in upper case, and empty if they are not set.
struct ReaderSettings {
  std::string function;
  std::string result_table;
  std::string condition_table;
  std::optional<std::size_t> width;
  std::optional<std::size_t> line_width;
  std::optional<bool> supports_sorting;
  std::optional<bool> supports_projection;
  std::optional<bool> groups_digits;
  std::string date_format;
  std::string time_format;

  bool is_set() const { return *this != ReaderSettings(); }
  bool operator==(const ReaderSettings&) const = default;
};

struct ScanSettings {
  SelectionSettings selection;
  ValueSettings values;
  LoadSettings load;
  ReaderSettings reader;
  MaskSettings masks;
  TransformSettings transform;

  /// For a read that Spile makes for itself: all rows and fields, with the default conversions.
  ScanSettings for_lookup() const {
    ScanSettings settings{
        .selection = {.key = selection.key}, .load = load, .reader = reader, .masks = masks};
    settings.load.max_snapshot_passes = 0;
    settings.masks.applies_to_values = false;
    return settings;
  }
};

struct WindowSettings {
  std::string field;
  /// As the user wrote them, since a resumed run counts from the `today` of its first attempt.
  std::optional<std::string> from;
  std::optional<std::string> until;
  char step = 0;  ///< 'd', 'w', 'm' or 'y'; 0 for one window
  Day today;

  /// Throws UsageError.
  std::vector<Window> make_windows() const;
};

/// The call of a function other than a table reader. A name is empty if it is not set.
struct CallSettings {
  std::vector<std::string> assignments;  ///< NAME=VALUE
  std::string parameters_json;
  std::string parameters_path;
  std::string result_parameter;
  std::string count_parameter;
  std::string offset_parameter;
  std::int64_t first_offset = 0;
  std::string from_parameter;
  std::string until_parameter;
};

struct SearchSettings {
  std::string text;
  Names kinds;  ///< empty for the default
  Names fields;
};

struct DdlSettings {
  std::string dialect;
  std::string table;
};

// Each throws UsageError for options that contradict each other.
ConnectionSettings parse_connection_settings(const Options& options);
LoadSettings parse_load_settings(const Options& options);
ScanSettings parse_scan_settings(const Options& options, const std::filesystem::path& base_directory = {});
WindowSettings parse_window_settings(const Options& options);
SearchSettings parse_search_settings(const Options& options);
DdlSettings parse_ddl_settings(const Options& options);

/// `options` with their relative paths starting in `base_directory`, unless that is empty.
Options resolve_paths(Options options, const std::filesystem::path& base_directory);

/// `options` for a connection to `system` instead of the one that they name.
Options with_system(Options options, std::string_view system);

}  // namespace spile
