// The functions through which clients learn interfaces and layouts.

#include <fmt/format.h>

#include <algorithm>

#include "sandbox/content/content.hpp"
#include "sandbox/data/values.hpp"
#include "sandbox/failure.hpp"
#include "sandbox/functions/xml.hpp"
#include "sandbox/reader/render.hpp"
#include "sandbox/system.hpp"

namespace spile::sandbox {
namespace {

using fmt::to_string;

constexpr std::string_view activation_timestamp = "20240101000000";

constexpr std::string_view parameter_fields =
    "PARAMCLASS CHAR1; PARAMETER CHAR30; TABNAME CHAR30; FIELDNAME CHAR30; EXID CHAR1; POSITION INT4;"
    "OFFSET INT4; INTLENGTH INT4; DECIMALS INT4; DEFAULT CHAR21; PARAMTEXT CHAR79; OPTIONAL CHAR1";

constexpr std::string_view structures[][2] = {
    {"RFC_FUNINT", parameter_fields},
    {"RSEXC", "EXCEPTION CHAR30; RESUMABLE CHAR1"},
    {"RS38L", "NAME CHAR30; AREA CHAR26"},
    {"RFC_FIELDS",
     "TABNAME CHAR30; FIELDNAME CHAR30; POSITION INT4; OFFSET INT4; INTLENGTH INT4; DECIMALS INT4; EXID "
     "CHAR1"},
    {"DFIES",
     "TABNAME CHAR30; FIELDNAME CHAR30; LANGU LANG; POSITION NUMC4; OFFSET NUMC6; DOMNAME CHAR30;"
     "ROLLNAME CHAR30; CHECKTABLE CHAR30; LENG NUMC6; INTLEN NUMC6; OUTPUTLEN NUMC6; DECIMALS NUMC6;"
     "DATATYPE CHAR4; INTTYPE CHAR1; REFTABLE CHAR30; REFFIELD CHAR30; PRECFIELD CHAR30; AUTHORID CHAR3;"
     "MEMORYID CHAR20; LOGFLAG CHAR1; MASK CHAR20; MASKLEN NUMC4; CONVEXIT CHAR5; HEADLEN NUMC2;"
     "SCRLEN1 NUMC2; SCRLEN2 NUMC2; SCRLEN3 NUMC2; FIELDTEXT CHAR60; REPTEXT CHAR55; SCRTEXT_S CHAR10;"
     "SCRTEXT_M CHAR20; SCRTEXT_L CHAR40; KEYFLAG CHAR1; LOWERCASE CHAR1; MAC CHAR1; GENKEY CHAR1;"
     "NOFORKEY CHAR1; VALEXI CHAR1; NOAUTHCH CHAR1; SIGN CHAR1; DYNPFLD CHAR1; F4AVAILABL CHAR1;"
     "COMPTYPE CHAR1; LFIELDNAME CHAR132; LTRFLDDIS CHAR1; BIDICTRLC CHAR1; OUTPUTSTYLE NUMC2;"
     "NOHISTORY CHAR1; AMPMFORMAT CHAR1"},
    // Only the fields that clients read are known; the gaps preserve their offsets.
    {"X030L",
     "TABNAME CHAR30; GAP1 RAW102; FLDCNT RAW2; TABLEN RAW4; GAP2 RAW4; TABTYPE CHAR1; TABFORM CHAR1;"
     "REFNAME CHAR30; GAP3 RAW12; UNICODELG RAW1; GAP4 RAW167"},
    {"DDFIXVALUE", "LOW CHAR10; HIGH CHAR10; OPTION CHAR2; DDLANGUAGE LANG; DDTEXT CHAR60"},
    {"RFCFUNCTIONNAME", "FUNCTIONNAME CHAR30; BASXML_SUPPORTED CHAR1; UDAT DATS; UTIME TIMS"},
    {"RFC_MD_DDIC_NAME", "TABNAME CHAR30; FIELDNAME CHAR30"},
    {"RFC_METADATA_DDIC",
     "TYPENAME CHAR30; FIELDNAME CHAR30; COMPTYPE CHAR1; FIELDTYPE CHAR30; DATATYPE CHAR4; TABLENGTH NUMC6;"
     "TABLENGTH_UC NUMC6; DESCRIPTION CHAR60; DECIMALS NUMC6; INTTYPE CHAR1; OFFSET NUMC6; OFFSET_UC NUMC6;"
     "INTLEN NUMC6; INTLEN_UC NUMC6; TIMESTAMP CHAR14"},
    {"RFC_METADATA_DDIC_INDIRECT", "TABNAME CHAR30; FIELDNAME CHAR30; FIELDTYPE CHAR30"},
    {"RFC_FUNC_ERROR", "FUNCNAME CHAR30; EXCEPTION CHAR30; EXCEPTION_TEXT CHAR255"},
    {"RFC_DD_ERROR", "TABNAME CHAR30; FIELDNAME CHAR30; EXCEPTION CHAR30; EXCEPTION_TEXT CHAR255"},
    {line_type, "LINE STRING"},
};

std::string get_type_string(const Field& field) { return {get_type_letter(field)}; }

void list_parameters(const System& system, const Function& function, int bytes_per_character,
                     rfc::Rows& rows) {
  for (const auto& parameter : function.parameters) {
    append(rows, {{"PARAMCLASS", std::string(1, parameter.direction)},
                  {"PARAMETER", parameter.name},
                  {"TABNAME", parameter.table},
                  {"FIELDNAME", parameter.field},
                  {"EXID", "h"},
                  {"INTLENGTH", "8"},
                  {"OPTIONAL", parameter.required || parameter.direction == Parameter::Export ? "" : "X"}});
    if (parameter.has_table_type()) continue;
    const auto table = system.store.get(parameter.table);
    const MemoryLayout memory_layout(*table, bytes_per_character);
    assign(rows, rows.size() - 1, {{"EXID", "u"}, {"INTLENGTH", to_string(memory_layout.width)}});
    if (const Field* field = table->find(parameter.field)) {
      const int index = table->index_of(*field);
      assign(rows, rows.size() - 1,
             {{"EXID", get_type_string(*field)},
              {"POSITION", to_string(index + 1)},
              {"OFFSET", to_string(memory_layout.offsets[index])},
              {"INTLENGTH", to_string(memory_layout.sizes[index])},
              {"DECIMALS", to_string(field->decimals)}});
    }
  }
  for (const auto& name : function.exceptions) append(rows, {{"PARAMCLASS", "X"}, {"PARAMETER", name}});
}

void get_function_interface(Invocation& call) {
  const auto found = call.system.functions.find(call.text("FUNCNAME"));
  if (found == call.system.functions.end())
    throw make_exception("FU_NOT_FOUND", "FL", "046", call.text("FUNCNAME"));
  call.set("REMOTE_CALL", "R");
  list_parameters(call.system, found->second, call.text("NONE_UNICODE_LENGTH") == "X" ? 1 : 2,
                  call["PARAMS"]);
}

void get_structure_definition(Invocation& call) {
  const std::string name = call.text("TABNAME");
  const auto table = call.system.store.find(get_row_type(name));
  if (!table) throw make_exception("TABLE_NOT_ACTIVE", "DA", "300", name);
  const MemoryLayout memory_layout(*table, 2);
  call.set("TABLENGTH", to_string(memory_layout.width));
  for (const auto& field : table->fields) {
    const int index = table->index_of(field);
    append(call["FIELDS"], {{"TABNAME", table->name},
                            {"FIELDNAME", field.name},
                            {"POSITION", to_string(index + 1)},
                            {"OFFSET", to_string(memory_layout.offsets[index])},
                            {"INTLENGTH", to_string(memory_layout.sizes[index])},
                            {"DECIMALS", to_string(field.decimals)},
                            {"EXID", get_type_string(field)}});
  }
}

void describe_field(const StoredTable& table, const Field& field, const MemoryLayout& memory_layout,
                    std::string_view language, rfc::Rows& rows, std::size_t row) {
  const int index = table.index_of(field);
  const bool number = field.kind == FieldKind::Packed || field.kind == FieldKind::Integer;
  const int output_length = field.kind == FieldKind::Raw ? 2 * field.length : field.length + (number ? 2 : 0);
  assign(rows, row,
         {{"TABNAME", table.name},
          {"FIELDNAME", field.name},
          {"LFIELDNAME", field.name},
          {"LANGU", language},
          {"POSITION", to_string(index + 1)},
          {"OFFSET", to_string(memory_layout.offsets[index])},
          {"DOMNAME", get_domain_name(field)},
          {"ROLLNAME", field.data_element},
          {"CHECKTABLE", field.check_table},
          {"LENG", to_string(field.length)},
          {"INTLEN", to_string(memory_layout.sizes[index])},
          {"OUTPUTLEN", to_string(output_length)},
          {"DECIMALS", to_string(field.decimals)},
          {"DATATYPE", get_short_type(field)},
          {"INTTYPE", get_type_string(field)},
          {"REFTABLE", field.reference_table},
          {"REFFIELD", field.reference_field},
          {"CONVEXIT", field.conversion_exit},
          {"FIELDTEXT", field.description},
          {"REPTEXT", field.description},
          {"SCRTEXT_S", field.description},
          {"SCRTEXT_M", field.description},
          {"SCRTEXT_L", field.description},
          {"KEYFLAG", field.key ? "X" : ""},
          {"SIGN", number ? "X" : ""},
          {"COMPTYPE", field.data_element.empty() ? "" : "E"}});
}

/// A table type has no fields. LINES_DESCR describes its row, and then the type itself.
void describe_table_type(Invocation& call, std::string_view type, const StoredTable& row,
                         const MemoryLayout& memory_layout) {
  rfc::Rows& type_row = call["DFIES_WA"];
  assign(type_row, 0,
         {{"TABNAME", type},
          {"POSITION", "1"},
          {"DATATYPE", "STRU"},
          {"ROLLNAME", row.name},
          {"COMPTYPE", "T"}});
  rfc::Rows fields(type_row.layout());
  for (const Field& field : row.fields) describe_field(row, field, memory_layout, "E", fields, fields.add());
  for (const auto& [name, kind, rows] :
       {std::tuple(get_row_type(type), "STRU", &fields), {type, "TTYP", &type_row}}) {
    call.lines +=
        fmt::format("<item><TYPENAME>{}</TYPENAME><TYPEKIND>{}</TYPEKIND><FIELDS>{}</FIELDS></item>", name,
                    kind, format_xml_items(*rows));
  }
}

void get_field_info(Invocation& call) {
  const std::string name = call.text("TABNAME");
  const bool all_types = call.text("ALL_TYPES") == "X", is_table_type = get_row_type(name) != name;
  const auto table = call.system.store.find(get_row_type(name));
  if (!table || (!all_types && std::ranges::any_of(table->fields, is_string))) {
    throw make_exception("NOT_FOUND", "DA", "300", name);
  }
  const int bytes_per_character = call.text("UCLEN") == "01" ? 1 : 2;
  const MemoryLayout memory_layout(*table, bytes_per_character);
  assign(call["X030L_WA"], 0,
         {{"TABNAME", name},
          {"FLDCNT", fmt::format("{:04X}", table->fields.size())},
          {"TABLEN", fmt::format("{:08X}", memory_layout.width)},
          {"TABTYPE", is_table_type             ? "L"
                      : table->kind == "INTTAB" ? "J"
                                                : "T"},
          {"REFNAME", is_table_type ? get_row_type(name) : ""},
          {"UNICODELG", fmt::format("{:02X}", bytes_per_character)}});
  call.set("DDOBJTYPE", is_table_type ? "TTYP" : table->kind);
  if (is_table_type) return describe_table_type(call, name, *table, memory_layout);

  const std::string language = call.text("LANGU").empty() ? "E" : call.text("LANGU");
  const std::string one = call.text("LFIELDNAME"), only = call.text("FIELDNAME");
  if (!(one + only).empty() && table->find(one.empty() ? only : one) == nullptr) {
    throw make_exception("NOT_FOUND", "DA", "300", name);
  }
  if (!one.empty())
    return describe_field(*table, table->field(one), memory_layout, language, call["DFIES_WA"], 0);
  rfc::Rows& rows = call["DFIES_TAB"];
  if (table->kind == "STOB") append(rows, {{"TABNAME", name}, {"FIELDNAME", ".NODE1"}, {"DATATYPE", "NODE"}});
  for (const auto& field : table->fields) {
    if (only.empty() || field.name == only)
      describe_field(*table, field, memory_layout, language, rows, rows.add());
  }
}

void list_type(const StoredTable& table, rfc::Rows& rows) {
  const MemoryLayout bytes(table, 1), units(table, 2);
  for (const auto& field : table.fields) {
    const int index = table.index_of(field);
    append(rows, {{"TYPENAME", table.name},
                  {"FIELDNAME", field.name},
                  {"COMPTYPE", "E"},
                  {"FIELDTYPE", field.data_element},
                  {"DATATYPE", get_short_type(field)},
                  {"TABLENGTH", to_string(bytes.width)},
                  {"TABLENGTH_UC", to_string(units.width)},
                  {"DESCRIPTION", field.description},
                  {"DECIMALS", to_string(field.decimals)},
                  {"INTTYPE", get_type_string(field)},
                  {"OFFSET", to_string(bytes.offsets[index])},
                  {"OFFSET_UC", to_string(units.offsets[index])},
                  {"INTLEN", to_string(bytes.sizes[index])},
                  {"INTLEN_UC", to_string(units.sizes[index])},
                  {"TIMESTAMP", activation_timestamp}});
  }
}

void get_metadata(Invocation& call) {
  std::set<std::string> types;
  rfc::Rows &names = call["FUNCTIONNAMES"], &parameters = call["PARAMETERS"];
  for (std::size_t row = 0; row < names.size(); ++row) {
    const std::string name = names.text(row, "FUNCTIONNAME");
    const auto found = call.system.functions.find(name);
    if (found == call.system.functions.end()) {
      append(call["FUNC_ERRORS"], {{"FUNCNAME", name}, {"EXCEPTION", "FU_NOT_FOUND"}});
      continue;
    }
    assign(names, row,
           {{"UDAT", activation_timestamp.substr(0, 8)}, {"UTIME", activation_timestamp.substr(8)}});
    std::size_t next = parameters.size();
    list_parameters(call.system, found->second, 2, parameters);
    for (; next < parameters.size(); ++next) parameters.set(next, "FUNCNAME", name);
    for (const auto& parameter : found->second.parameters) {
      if (call.text("DEEP") == "X") types.insert(parameter.table);
    }
  }
  for (std::size_t row = 0; row < call["DATATYPES"].size(); ++row)
    types.insert(call["DATATYPES"].text(row, "TABNAME"));
  for (const std::string& name : std::set(types)) {
    if (get_row_type(name) == name) continue;
    types.erase(name);
    types.emplace(get_row_type(name));
    append(call["DATATYPESCONT"], {{"TYPENAME", name},
                                   {"COMPTYPE", "S"},
                                   {"FIELDTYPE", get_row_type(name)},
                                   {"DATATYPE", "STRU"},
                                   {"TABLENGTH", "8"},
                                   {"TABLENGTH_UC", "8"},
                                   {"INTTYPE", name == lines_type ? "v" : "u"},
                                   {"TIMESTAMP", activation_timestamp}});
  }
  for (const auto& name : types) {
    if (const auto table = call.system.store.find(name)) {
      list_type(*table, call["DATATYPESCONT"]);
    } else {
      append(call["DD_ERRORS"], {{"TABNAME", name}, {"EXCEPTION", "NOT_FOUND"}});
    }
  }
}

}  // namespace

void add_metadata_functions(System& system) {
  for (const auto& [name, fields] : structures) add_structure(system.store, name, fields);
  add_structure(system.store, "RFC_METADATA_PARAMS", fmt::format("FUNCNAME CHAR30; {}", parameter_fields));
  add_structure(system.store, "SONV", "FLAG CHAR1");
  add_structure(system.store, "SOID", "ACCNT INT4");
  system.add(Function::declare(
      system, "RFC_GET_FUNCTION_INTERFACE", "RFC1",
      "I FUNCNAME! RS38L-NAME; I LANGUAGE DFIES-LANGU; I NONE_UNICODE_LENGTH SONV-FLAG;"
      "E REMOTE_BASXML_SUPPORTED SONV-FLAG; E REMOTE_CALL SONV-FLAG; E UPDATE_TASK SONV-FLAG;"
      "T PARAMS RFC_FUNINT; T RESUMABLE_EXCEPTIONS RSEXC; X FU_NOT_FOUND; X NAMETAB_FAULT",
      get_function_interface));
  system.add(Function::declare(
      system, "RFC_GET_STRUCTURE_DEFINITION", "RFC1",
      "I TABNAME! DD02L-TABNAME; E TABLENGTH RFC_FIELDS-INTLENGTH; T FIELDS RFC_FIELDS; X TABLE_NOT_ACTIVE",
      get_structure_definition));
  system.add(Function::declare(
      system, "DDIF_FIELDINFO_GET", "SDIFRUNTIME",
      "I TABNAME! DD02L-TABNAME; I FIELDNAME DFIES-FIELDNAME; I LANGU DFIES-LANGU; I LFIELDNAME "
      "DFIES-LFIELDNAME;"
      "I ALL_TYPES SONV-FLAG; I GROUP_NAMES SONV-FLAG; I UCLEN X030L-UNICODELG; I DO_NOT_WRITE SONV-FLAG;"
      "E X030L_WA X030L; E DDOBJTYPE DD02L-TABCLASS; E DFIES_WA DFIES; E LINES_DESCR SDTI_RESULT_TAB;"
      "T DFIES_TAB DFIES; T FIXED_VALUES DDFIXVALUE; X NOT_FOUND; X INTERNAL_ERROR",
      get_field_info));
  system.add(Function::declare(
      system, "RFC_METADATA_GET", "RFC_METADATA",
      "I DEEP SONV-FLAG; I LANGUAGE DFIES-LANGU; I GET_CLIENT_DEP_FIELDS SONV-FLAG; I GET_TIMESTAMPS "
      "SONV-FLAG;"
      "I EVALUATE_UCF SONV-FLAG; T FUNCTIONNAMES RFCFUNCTIONNAME; T DATATYPES RFC_MD_DDIC_NAME;"
      "T KNOWN_DATATYPES RFC_MD_DDIC_NAME; T PARAMETERS RFC_METADATA_PARAMS; T DATATYPESCONT "
      "RFC_METADATA_DDIC;"
      "T INDIRECTTYPES RFC_METADATA_DDIC_INDIRECT; T FUNC_ERRORS RFC_FUNC_ERROR; T DD_ERRORS RFC_DD_ERROR;"
      "X INVALID_MODE; X INTERNAL_ERROR",
      get_metadata));
}

}  // namespace spile::sandbox
