#pragma once

#include "targets/file/text_reader.hpp"

namespace spile {

/// The values of a JSON Lines file as their literal text, in the columns that its first line names. A file
/// without lines has the columns `expected`.
std::unique_ptr<RowSource> read_json_lines(TextReader reader, const std::vector<std::string>& expected,
                                           const std::string& operation);

}  // namespace spile
