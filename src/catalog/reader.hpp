#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/settings.hpp"
#include "spile/options.hpp"

namespace spile {

class ConnectionPool;

/// A function module that reads tables, as probing and the ReaderSettings describe it.
struct Reader {
  struct Result {
    std::string table;
    std::size_t width = 0;
  };

  std::string function;
  std::vector<Result> results{{"DATA", 512}};  ///< fixed-width; if several, OUT_TABLE names the one filled
  bool probed = false;            ///< false if its interface was inaccessible; the oldest one is assumed
  bool has_et_data = false;       ///< ET_DATA
  bool supports_sorting = false;  ///< GET_SORTED
  bool has_fields = true;         ///< has the parameter FIELDS, possibly as output only
  bool has_table_name = true;
  std::string conditions = "OPTIONS";
  std::size_t line_width = 72;

  std::optional<bool> force_et_data;
  std::optional<bool> supports_projection;
  bool groups_digits = false;
  std::string date_format;  ///< empty for YYYYMMDD
  std::string time_format;

  std::size_t width() const { return results.empty() ? 0 : results.back().width; }
  /// The table whose fields the conditions name, if that is not the one being read.
  std::string header_table() const;
};

/// The readers that are probed automatically, in order of preference.
const std::vector<std::string>& get_standard_readers();

/// Calling a function that does not exist may dump. Throws AuthorizationError if the user may not ask.
bool has_function(ConnectionPool& pool, const std::string& function);

/// Returns nullopt if the function does not exist. Throws UsageError if it is not a table reader.
std::optional<Reader> probe_reader(ConnectionPool& pool, const std::string& function);

Reader apply_overrides(Reader reader, const ReaderSettings& overrides);

}  // namespace spile
