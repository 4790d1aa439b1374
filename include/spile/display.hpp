#pragma once

// For front ends that show rows and metadata, or send them over a network.

#include "spile/spile.hpp"

namespace spile {

/// TABLE-FIELD of its currency or unit; empty if it has none.
std::string format_reference(const Field& field);

/// The output of `spile describe --json`.
std::string format_table_json(const Table& table);

/// One field for each column. A column that does not come straight from SAP has an SQL type, such as INTEGER.
std::vector<Field> describe_columns(const Schema& schema);

/// Returns an empty Batch at the end.
using BatchReader = std::function<Batch()>;

/// The first rows of a result as text; nullopt for null. An amount has no zeros beyond its currency's
/// decimals.
struct Preview {
  std::vector<std::vector<std::optional<std::string>>> rows;
  bool has_more = false;
};

/// Reads up to `max_rows` rows, and stops earlier once their values have `max_bytes`.
Preview read_preview(Schema schema, const BatchReader& next, std::size_t max_rows, std::size_t max_bytes);

/// Encodes all rows as one file, according to `format` and the other options of file targets. `write` is
/// called from one thread at a time, and what it throws ends the encoding.
void encode_rows(Schema schema, const BatchReader& next, const Options& options,
                 const std::function<void(std::string_view bytes)>& write);

struct QueryProfile {
  std::string plan;
  std::vector<ScanFigures> scans;
};

struct ProfiledQuery {
  Read rows;
  /// Ends the query, also before its last row, and returns what it has cost.
  std::function<QueryProfile()> finish;
};

/// System::read() and System::sql(), the latter with the statistics of each scan. `formats_amounts` adds
/// columns with the decimals of each row's currency, which only describe_columns(), read_preview() and xlsx
/// files take for that.
Read start_read(const System& system, std::string_view table, const Options& options, bool formats_amounts);
ProfiledQuery start_query(const System& system, std::string script, const Options& options,
                          bool formats_amounts);

}  // namespace spile
