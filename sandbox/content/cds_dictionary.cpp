// The dictionary's tables for CDS views, which are derived from the entities in the store.

#include <fmt/format.h>

#include "sandbox/content/content.hpp"
#include "sandbox/content/table_spec.hpp"

namespace spile::sandbox {
namespace {

void list_entity(const Store& /*store*/, const StoredTable& entity, const AddRecord& add) {
  add({{"STRUCOBJN", entity.name}, {"AS4LOCAL", "A"}, {"STRUCOBJN_RAW", entity.name}});
}

void list_title(const Store& /*store*/, const StoredTable& entity, const AddRecord& add) {
  add({{"STRUCOBJN", entity.name}, {"DDLANGUAGE", "E"}, {"AS4LOCAL", "A"}, {"DDTEXT", entity.description}});
}

void list_elements(const Store& /*store*/, const StoredTable& entity, const AddRecord& add) {
  for (const Field& field : entity.fields)
    add({{"STRUCOBJN", entity.name}, {"NODENAME", ".NODE1"}, {"FIELDNAME", field.name}, {"AS4LOCAL", "A"}});
}

void list_parameters(const Store& /*store*/, const StoredTable& entity, const AddRecord& add) {
  for (const std::string& name : entity.storage.parameters)
    add({{"STRUCOBJN", entity.name}, {"PARAMETERNAME", name}, {"AS4LOCAL", "A"}});
}

void list_generated_objects(const Store& /*store*/, const StoredTable& entity, const AddRecord& add) {
  // The name of a DDL source need not be that of its entity.
  const std::string source = "DDL_" + entity.name;
  add({{"DDLNAME", source}, {"OBJECTNAME", entity.name}, {"STATE", "A"}, {"OBJECTTYPE", "STOB"}});
  if (!entity.storage.sql_view.empty())
    add({{"DDLNAME", source},
         {"OBJECTNAME", entity.storage.sql_view},
         {"STATE", "A"},
         {"OBJECTTYPE", "VIEW"}});
}

void list_annotations(const Store& /*store*/, const StoredTable& entity, const AddRecord& add) {
  add({{"STRUCOBJN", entity.name}, {"NAME", "ENDUSERTEXT.LABEL"}, {"VALUE", entity.description}});
  if (const std::string& value = entity.storage.authorization_check; !value.empty())
    add({{"STRUCOBJN", entity.name}, {"NAME", "ACCESSCONTROL.AUTHORIZATIONCHECK"}, {"VALUE", value}});
}

void list_roles(const Store& store, const StoredTable& entity, const AddRecord& add) {
  if (store.find_access_condition(entity)) add({{"ARTIFACTNAME", entity.name}, {"ENTITY_ID", entity.name}});
}

constexpr struct {
  std::string_view name, description;
  void (*list)(const Store&, const StoredTable&, const AddRecord&);
  std::string_view fields;
} cds_sources[] = {
    {"DD02B", "Dictionary: CDS entities", list_entity,
     "*STRUCOBJN CHAR30; *AS4LOCAL CHAR1; STRUCOBJN_RAW CHAR30; STRUCOBJCLASS CHAR8"},
    {"DD02BT", "Dictionary: texts of CDS entities", list_title,
     "*STRUCOBJN CHAR30; *DDLANGUAGE LANG; *AS4LOCAL CHAR1; DDTEXT CHAR60"},
    {"DD03ND", "Dictionary: elements of CDS entities", list_elements,
     "*STRUCOBJN,NODENAME,FIELDNAME CHAR30; *AS4LOCAL CHAR1"},
    {"DD10B", "Dictionary: parameters of CDS entities", list_parameters,
     "*STRUCOBJN,PARAMETERNAME CHAR30; *AS4LOCAL CHAR1"},
    {"DDLDEPENDENCY", "Dictionary: objects of DDL sources", list_generated_objects,
     "*DDLNAME CHAR40; *OBJECTNAME CHAR30; *STATE CHAR1; OBJECTTYPE CHAR4"},
    {"DDHEADANNO", "Dictionary: annotations of CDS entities", list_annotations,
     "*STRUCOBJN CHAR30; *NAME CHAR240; VALUE CHAR1300"},
    {"ACMDCLMETADATAEN", "Entities of CDS roles", list_roles, "*ARTIFACTNAME,ENTITY_ID CHAR40"},
};

}  // namespace

void add_cds_dictionary(Store& store) {
  for (const auto& source : cds_sources) {
    store.define_derived(TableSpec(source.name, source.description, source.fields).table,
                         [&store, &source](const Table& layout, const RecordSink& sink) {
                           for (const auto& table : store.tables()) {
                             if (table->kind == "STOB")
                               source.list(store, *table,
                                           [&](NamedCells cells) { sink(make_record(layout, cells)); });
                           }
                         });
  }
}

}  // namespace spile::sandbox
