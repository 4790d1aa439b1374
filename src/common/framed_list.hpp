#pragma once

#include <optional>

#include "common/csv_table.hpp"

namespace spile {

/// Parses SAP's unconverted list export, whose rows are framed by vertical bars between ruled lines. Returns
/// the rows from the headings on, or nullopt if `text` is no such list. Lines end in \n.
/// Throws UsageError, naming `path` and the line.
std::optional<std::vector<CsvTable::Row>> parse_framed_list(
    const std::filesystem::path& path, std::string_view text,
    const std::function<bool(std::string_view)>& is_heading);

}  // namespace spile
