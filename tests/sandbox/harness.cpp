#include "harness.hpp"

#include <fmt/format.h>

#include "rfc/native/client.hpp"

namespace spile::sandbox {

using Role = rfc::Parameter::Role;
using rfc::Type;

Field as_key(Field field) {
  field.key = true;
  return field;
}

void SandboxHarness::create_test_table(std::vector<Field> fields, std::vector<Row> rows, std::string kind,
                                       Storage storage) {
  fields.insert(fields.begin(), as_key(make_field("ID", "NUMC", 4)));
  for (int id = 0; Row& row : rows) row.insert(row.begin(), std::to_string(++id));
  create({.name = "ZT", .kind = std::move(kind), .fields = std::move(fields)}, std::move(storage));
  insert("ZT", rows);
}

std::unique_ptr<rfc::Connection> SandboxHarness::connect(std::string_view password, bool compressed) const {
  return rfc::native::connect(
      {.client = "100", .user = "DEMO", .password = std::string(password)},
      {.server = {host(), std::to_string(port())},
       .profile = compressed ? rfc::native::Profile::Sdk : rfc::native::Profile::Plain},
      0, {});
}

rfc::Reply SandboxHarness::call(const rfc::Call& call) {
  if (!connection_ || !connection_->is_usable()) connection_ = connect();
  rfc::Reply reply;
  connection_->call(call, reply, {});
  return reply;
}

ReadResult SandboxHarness::read(const ReadRequest& arguments) {
  rfc::Rows lines({{"TEXT", Type::Char, 100}});  // wider than the function's, so that it has to cut
  for (const auto& line : arguments.where) lines.set(lines.add(), "TEXT", line);
  rfc::Rows fields({{"FIELDNAME", Type::Char, 30},
                    {"OFFSET", Type::Numc, 6},
                    {"LENGTH", Type::Numc, 6},
                    {"TYPE", Type::Char, 1},
                    {"FIELDTEXT", Type::Char, 60}});
  for (const auto& name : arguments.fields) fields.set(fields.add(), "FIELDNAME", name);
  rfc::Call request{arguments.function};
  request.add_text("QUERY_TABLE", arguments.table, 30).add_text("DELIMITER", arguments.delimiter, 1);
  request.add_integer("ROWCOUNT", arguments.count).add_integer("ROWSKIPS", arguments.skips);
  if (arguments.no_data) request.add_text("NO_DATA", "X", 1);
  if (arguments.sorted) request.add_text("GET_SORTED", "X", 1);
  if (arguments.et_data) request.add_text("USE_ET_DATA_4_RETURN", "X", 1).add("ET_DATA", Role::ExportLines);
  request.add(arguments.conditions, Role::Table, lines).add("FIELDS", Role::Table, fields);
  request.add(arguments.result, Role::Table, rfc::Rows({{"WA", Type::Char, 1}}));
  ReadResult response;
  try {
    const rfc::Reply reply = call(request);
    const rfc::Rows &data = reply[arguments.result], &slots = reply["FIELDS"];
    for (std::size_t i = 0; i < data.size(); ++i)
      response.rows.push_back(data.text(i, {"", Type::Char, data.width() / 2}));
    for (std::size_t i = 0; i < reply.lines.size(); ++i) response.rows.emplace_back(reply.lines[i]);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      response.fields.push_back(fmt::format("{}:{}:{}", slots.text(i, "FIELDNAME"),
                                            slots.integer(i, "OFFSET"), slots.integer(i, "LENGTH")));
    }
  } catch (const ServerError& error) {
    const auto& details = error.details();
    response.failure = (details.kind == ServerError::Kind::Dump ? "!" : "") + details.name;
    for (const auto& part : details.variables) response.text += part;
  }
  return response;
}

}  // namespace spile::sandbox
