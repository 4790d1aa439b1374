#include "targets/delta/checkpoint.hpp"

#include "spile/error.hpp"
#include "targets/file/parquet/json_reader.hpp"
#include "targets/file/parquet/json_writer.hpp"

namespace spile::delta {
namespace {

std::vector<pages::FieldSchema> make_action_fields() {
  using enum pages::PhysicalType;
  const auto text = [](const char* name) { return pages::make_scalar_field(name, ByteArray); };
  const auto int32 = [](const char* name) { return pages::make_scalar_field(name, Int32); };
  const auto int64 = [](const char* name) { return pages::make_scalar_field(name, Int64); };
  const auto boolean = [](const char* name) { return pages::make_scalar_field(name, Boolean); };
  const auto group = pages::make_struct_field;
  const auto list = pages::make_text_list_field;
  const auto map = pages::make_text_map_field;
  const auto deletion_vector =
      group("deletionVector", {text("storageType"), text("pathOrInlineDv"), int32("offset"),
                               int32("sizeInBytes"), int64("cardinality")});
  return {group("txn", {text("appId"), int64("version"), int64("lastUpdated")}),
          group("add", {text("path"), map("partitionValues"), int64("size"), int64("modificationTime"),
                        boolean("dataChange"), text("stats"), map("tags"), text("clusteringProvider")}),
          group("remove",
                {text("path"), int64("deletionTimestamp"), boolean("dataChange"),
                 boolean("extendedFileMetadata"), map("partitionValues"), int64("size"), deletion_vector}),
          group("metaData", {text("id"), text("name"), text("description"),
                             group("format", {text("provider"), map("options")}), text("schemaString"),
                             list("partitionColumns"), map("configuration"), int64("createdTime")}),
          group("protocol", {int32("minReaderVersion"), int32("minWriterVersion"), list("readerFeatures"),
                             list("writerFeatures")}),
          group("domainMetadata", {text("domain"), text("configuration"), boolean("removed")})};
}

}  // namespace

void read_checkpoint(Store& store, const std::string& path, const std::function<void(const Json&)>& visit) {
  const std::string operation = "read " + store.display_name(path);
  const auto file = store.open(path);
  if (!file) throw TargetError({.problem = "cannot " + operation + ", which is missing"});
  // stats_parsed and partitionValues_parsed repeat other fields in the types of the table.
  pages::read_json_rows(
      *file, operation, [](std::string_view name) { return name.contains("_parsed"); }, visit);
}

void write_checkpoint(Store& store, const std::string& path, std::span<const Json> actions) {
  const auto output = store.create(path);
  pages::write_json_rows(*output, make_action_fields(), actions, Compression::Snappy);
  output->commit();
}

}  // namespace spile::delta
