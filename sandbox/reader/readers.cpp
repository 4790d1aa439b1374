// The readers that the sandbox knows, and their interfaces.

#include <fmt/format.h>

#include <algorithm>

#include "common/text.hpp"
#include "sandbox/content/content.hpp"
#include "sandbox/reader/read_table.hpp"
#include "sandbox/system.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {
namespace {

std::string make_signature(const Reader& reader, Store& store) {
  const std::string name_prefix = reader.name.substr(0, reader.name.rfind('/') + 1);
  const bool sorts = reader.behaviour.value_or(store.settings().profile) != Profile::Classic;
  std::string text = sorts ? "E ET_DATA SDTI_RESULT_TAB;" : "";
  if (reader.widths.size() > 1) text += "E OUT_TABLE DD02L-TABNAME;";
  text += sorts ? "I DELIMITER SONV-FLAG; I GET_SORTED SONV-FLAG;" : "I DELIMITER SONV-FLAG;";
  text += "I NO_DATA SONV-FLAG; I QUERY_TABLE! DD02L-TABNAME; I ROWCOUNT SOID-ACCNT; I ROWSKIPS SOID-ACCNT;";
  if (sorts) text += "I USE_ET_DATA_4_RETURN SONV-FLAG;";
  for (const int width : reader.widths) {
    const std::string type = name_prefix + (width == 30'000 ? "TAB30K" : fmt::format("TAB{}", width));
    add_structure(store, type, fmt::format("WA CHAR{}", width));
    text += fmt::format("T {} {};", get_result_parameter(reader, width), type);
  }
  if (reader.fields != Reader::Fields::Absent) text += "T FIELDS RFC_DB_FLD;";
  const std::string line =
      reader.line_width == 72 ? "RFC_DB_OPT" : fmt::format("ZRFC_DB_OPT{}", reader.line_width);
  add_structure(store, line, fmt::format("TEXT CHAR{}", reader.line_width));
  return text + fmt::format("T {} {};", get_conditions_parameter(reader), line) +
         "X DATA_BUFFER_EXCEEDED; X FIELD_NOT_VALID; X NOT_AUTHORIZED; X OPTION_NOT_VALID; X "
         "TABLE_NOT_AVAILABLE;"
         "X TABLE_WITHOUT_DATA";
}

}  // namespace

const std::vector<Reader>& known_readers() {
  static const std::vector<int> five_widths{128, 512, 2048, 8192, 30'000};
  static const std::vector<Reader> readers{
      {.name = "RFC_READ_TABLE", .group = "SDTX", .behaviour = std::nullopt},
      {.name = "BBP_RFC_READ_TABLE", .group = "BBPB", .survives_floats = true},
      {.name = "/SAPDS/RFC_READ_TABLE", .group = "/SAPDS/BODS", .widths = {2048}},
      {.name = "/SAPDS/RFC_READ_TABLE2", .group = "/SAPDS/BODS", .widths = five_widths},
      {.name = "/BODS/RFC_READ_TABLE", .group = "/BODS/BODS", .widths = {2048}},
      {.name = "/BODS/RFC_READ_TABLE2", .group = "/BODS/BODS", .widths = five_widths},
      {.name = "YRFC_READ_TABLE", .group = "YRFC", .widths = {4010}, .whole_numbers = true},
      {.name = "Z_RFC_READ_TABLE", .group = "ZRFC", .widths = {1000}},
      {.name = "Z_RFC_READ_BSEG",
       .group = "ZRFC",
       .widths = {1000},
       .header_table = "BKPF",
       .item_table = "BSEG"},
      {.name = "Z_RFC_READ_ALL", .group = "ZRFC", .widths = {8000}, .fields = Reader::Fields::Absent},
  };
  return readers;
}

Reader known_reader(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& reader : known_readers()) {
    if (reader.name == upper(name)) return reader;
    names.push_back(reader.name);
  }
  throw UsageError({.problem = fmt::format("the sandbox has no reader {}", name),
                    .remedy = "it has " + join(names, ", ")});
}

void add_readers(System& system) {
  add_structure(system.store, "RFC_DB_FLD",
                "FIELDNAME CHAR30; OFFSET NUMC6; LENGTH NUMC6; TYPE CHAR1; FIELDTEXT CHAR60");
  for (const Reader& reader : system.settings.readers) {
    system.add(Function::declare(system, reader.name, reader.group, make_signature(reader, system.store),
                                 [&reader](Invocation& call) { read_table(reader, call); }));
  }
}

}  // namespace spile::sandbox
