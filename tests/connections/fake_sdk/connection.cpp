#include <algorithm>
#include <fstream>

#include "common/text.hpp"
#include "platform/process.hpp"
#include "rfc/failure.hpp"
#include "rfc/settings/address.hpp"
#include "rfc/settings/language.hpp"
#include "tests/connections/fake_sdk/fake_sdk.hpp"

namespace spile::rfc::sdk::fake_sdk {

struct Session {
  std::unique_ptr<Connection> connection;
  std::stop_source stop;
  std::map<std::string, Description> functions;
  std::deque<Description> types;
};

namespace {

using Role = Parameter::Role;

void set_server_error(ErrorInfo* error, const ServerError& failure) {
  const ServerError::Details& details = failure.details();
  constexpr Code codes[] = {Code::AbapException, Code::RuntimeFailure, Code::AbapMessage};
  set_error(error, codes[static_cast<int>(details.kind)], details.text);
  copy_string(error->key, to_utf16(details.name));
  copy_string(error->message_class, to_utf16(details.message_class));
  copy_string(error->message_number, to_utf16(details.message_number));
  for (std::size_t i = 0; i < details.variables.size(); ++i)
    copy_string(error->variables[i], to_utf16(details.variables[i]));
}

/// As the SDK does, it ends the conversation after any failure but an exception.
template <class Action>
Code run_guarded(Session& session, ErrorInfo* error, Action action) {
  set_error(error);
  try {
    action();
  } catch (const ServerError& failure) {
    set_server_error(error, failure);
  } catch (const AuthorizationError& failure) {
    set_error(error, Code::RuntimeFailure, failure.problem());
    copy_string(error->key, to_utf16(no_authority_error));
  } catch (const LogonError& failure) {
    set_error(error, Code::LogonFailure, failure.problem());
  } catch (const Cancelled&) {
    set_error(error, Code::Cancelled);
  } catch (const Error& failure) {
    set_error(error, Code::CommunicationFailure, failure.problem());
  }
  if (error->code != Code::Ok && error->code != Code::AbapException) session.connection.reset();
  return error->code;
}

void add_member(Description& to, const std::string& name, const Component& component) {
  const DataType type = component.type == Type::Char   ? DataType::Char
                        : component.type == Type::Numc ? DataType::Numc
                                                       : DataType::String;
  copy_string(to.members
                  .emplace_back(ParameterDescription{.type = type,
                                                     .wide_bytes = static_cast<unsigned>(component.bytes())})
                  .name,
              to_utf16(name));
}

Rows read_metadata(Session& session, const std::string& function, const std::string& key,
                   const std::string& name, const std::string& table, const Layout& layout) {
  Reply reply;
  session.connection->call(Call{function}.add_text(key, name, 30).add(table, Role::Table, Rows(layout)),
                           reply, session.stop.get_token());
  return reply[table];
}

Component make_component(const Rows& rows, std::size_t row, const std::string& name) {
  const auto type = static_cast<Type>(rows.text(row, "EXID").at(0));
  return {name, type,
          static_cast<std::size_t>(rows.integer(row, "INTLENGTH") /
                                   (type == Type::Char || type == Type::Numc ? 2 : 1)),
          static_cast<int>(rows.integer(row, "DECIMALS"))};
}

Layout read_structure(Session& session, const std::string& name) {
  const Rows fields = read_metadata(session, "RFC_GET_STRUCTURE_DEFINITION", "TABNAME", name, "FIELDS",
                                    {{"TABNAME", Type::Char, 30},
                                     {"FIELDNAME", Type::Char, 30},
                                     {"POSITION", Type::Int4},
                                     {"OFFSET", Type::Int4},
                                     {"INTLENGTH", Type::Int4},
                                     {"DECIMALS", Type::Int4},
                                     {"EXID", Type::Char, 1}});
  std::vector<Component> components(fields.size());
  for (std::size_t row = 0; row < fields.size(); ++row)
    components[row] = make_component(fields, row, fields.text(row, "FIELDNAME"));
  return Layout(components);
}

Description describe(Session& session, const std::string& name) {
  const Rows parameters = read_metadata(session, "RFC_GET_FUNCTION_INTERFACE", "FUNCNAME", name, "PARAMS",
                                        {{"CLASS", Type::Char, 1},
                                         {"PARAMETER", Type::Char, 30},
                                         {"TABNAME", Type::Char, 30},
                                         {"FIELDNAME", Type::Char, 30},
                                         {"EXID", Type::Char, 1},
                                         {"POSITION", Type::Int4},
                                         {"OFFSET", Type::Int4},
                                         {"INTLENGTH", Type::Int4},
                                         {"DECIMALS", Type::Int4}});
  Description function{name};
  for (std::size_t row = 0; row < parameters.size(); ++row) {
    const std::string kind = parameters.text(row, "CLASS"), type = parameters.text(row, "EXID");
    if (kind == "X") continue;
    const bool has_fields = type == "u" || type == "h";
    const bool is_lines = type == "h" && parameters.text(row, "TABNAME") == "SDTI_RESULT_TAB";
    const Layout& layout =
        function.layouts.emplace_back(is_lines     ? Layout()
                                      : has_fields ? read_structure(session, parameters.text(row, "TABNAME"))
                                                   : Layout{make_component(parameters, row, "")});
    add_member(function, parameters.text(row, "PARAMETER"), has_fields ? Component() : layout[""]);
    ParameterDescription& parameter = function.members.back();
    parameter.direction = kind == "I" ? 1 : kind == "E" ? 2 : kind == "C" ? 3 : 7;
    if (!has_fields) continue;
    Description& fields = session.types.emplace_back();
    for (const Component& field : layout.components()) add_member(fields, field.name, field);
    if (is_lines) add_member(fields, "LINE", {.type = Type::String});
    parameter.type = kind == "T" || type == "h" ? DataType::Table : DataType::Structure;
    parameter.row_type = &fields;
  }
  return function;
}

void add_row(Rows& rows, const Container& source) {
  if (source.members.empty() && source.text.empty()) return;
  const std::size_t row = rows.add();
  if (rows.layout().is_scalar()) rows.set(row, "", to_utf8(source.text));
  for (const auto& [name, field] : source.members) {
    const Component& component = rows.layout()[to_utf8(name)];
    rows.set(row, component, to_utf8(field.text));
    if (component.type != Type::Char) continue;
    std::memcpy(rows.bytes().data() + row * rows.width() + component.offset, field.text.data(),
                std::min(2 * field.text.size(), component.bytes()));
  }
}

void copy_row(Container& target, const Rows& rows, std::size_t row) {
  for (const Component& component : rows.layout().components()) {
    std::u16string& text =
        component.name.empty() ? target.text : target.members[to_utf16(component.name)].text;
    const auto* units = reinterpret_cast<const char16_t*>(rows.row(row) + component.offset);
    text = component.type == Type::Char ? std::u16string(units, component.length)
                                        : to_utf16(rows.text(row, component));
  }
}

void copy_lines(Container& table, const Lines& lines) {
  for (std::size_t line = 0; line < lines.size(); ++line) {
    table.rows.emplace_back(table.description).members[u"LINE"].text = to_utf16(lines[line]);
  }
}

void invoke(Session& session, Container& function) {
  const Description& description = *function.description;
  Call call{description.name};
  for (std::size_t i = 0; i < description.members.size(); ++i) {
    const ParameterDescription& parameter = description.members[i];
    const Container& value = *function.member(parameter.name);
    if (!value.active) continue;
    Rows rows(description.layouts[i]);
    add_row(rows, value);
    for (const Container& row : value.rows) add_row(rows, row);
    const std::map<int, Role> roles{
        {1, Role::Import}, {2, Role::Export}, {3, Role::Changing}, {7, Role::Table}};
    Role role = roles.at(parameter.direction);
    if (parameter.type == DataType::Table && role == Role::Import) role = Role::ImportTable;
    if (parameter.type == DataType::Table && role == Role::Export) role = Role::ExportTable;
    call.add(to_utf8_field(parameter.name), rows.layout().components().empty() ? Role::ExportLines : role,
             rows);
  }
  Reply reply;
  session.connection->call(call, reply, session.stop.get_token());
  for (const Parameter& parameter : call.parameters) {
    if (!parameter.is_output()) continue;
    Container& value = *function.member(to_utf16(parameter.name));
    value.rows.clear();
    if (parameter.role == Role::ExportLines) copy_lines(value, reply.lines);
    const Rows& rows = reply[parameter.name];
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const bool is_table = parameter.role == Role::Table || parameter.role == Role::ExportTable;
      copy_row(is_table ? value.rows.emplace_back(value.description) : value, rows, row);
    }
  }
}

}  // namespace

ENTRY_POINT Session* RfcOpenConnection(const ConnectionParameter* parameters, unsigned count,
                                       ErrorInfo* error) {
  settings::Entry entry;
  std::ofstream log(platform::get_env("FAKE_SDK_LOG"), std::ios::app);
  for (const auto& [name, value] : std::span(parameters, count)) {
    entry.set(to_utf8(name), to_utf8(value));
    log << to_utf8(name) << '=' << to_utf8(value) << '\n';
  }
  if (const std::string port = platform::get_env("FAKE_SDK_PORT"); !port.empty())
    entry.properties["gwserv"] = port;
  auto session = std::make_unique<Session>();
  const ConnectionParams params{entry.get("client"), entry.get("user"), entry.get("passwd"),
                                settings::find_language_key(entry.get("lang")).value()};
  const auto open = [&] {
    session->connection = native::connect(params, settings::make_native_address(entry), 0, {});
  };
  if (run_guarded(*session, error, open) == Code::Ok) return session.release();
  // The real one quotes its route too.
  if (error->code == Code::CommunicationFailure)
    set_error(error, error->code, entry.get("saprouter") + " " + to_utf8_field(error->message));
  return nullptr;
}

ENTRY_POINT Code RfcCloseConnection(Session* session, ErrorInfo* error) {
  // The real one may have given a closed connection's handle to another.
  if (!session->connection || session->stop.stop_requested()) std::abort();
  delete session;
  return set_error(error);
}

ENTRY_POINT Code RfcCancel(Session* session, ErrorInfo* error) {
  session->stop.request_stop();
  return set_error(error);
}

ENTRY_POINT Code RfcGetConnectionAttributes(Session* session, Attributes* attributes, ErrorInfo* error) {
  const SystemInfo& system = session->connection->system();
  copy_string(attributes->system_id, to_utf16(system.id));
  copy_string(attributes->user, to_utf16(system.user));
  copy_string(attributes->partner_release, to_utf16(system.release));
  copy_string(attributes->kernel_release, to_utf16(system.kernel));
  return set_error(error);
}

ENTRY_POINT Description* RfcGetFunctionDesc(Session* session, Text wide_name, ErrorInfo* error) {
  // SAP's library constructs its metadata cache here, and sometimes aborts when destroying it.
  static const struct MetadataCache {
    ~MetadataCache() {
      if (std::getenv("FAKE_SDK_ABORT_AT_EXIT") != nullptr) std::abort();
    }
  } cache;
  const std::string name = to_utf8(wide_name);
  const Code code = run_guarded(*session, error, [&] {
    if (!session->functions.contains(name)) session->functions[name] = describe(*session, name);
  });
  if (code == Code::AbapException) error->code = Code::NotFound;
  return code == Code::Ok ? &session->functions[name] : nullptr;
}

ENTRY_POINT Code RfcInvoke(Session* session, Container* function, ErrorInfo* error) {
  return run_guarded(*session, error, [&] { invoke(*session, *function); });
}

}  // namespace spile::rfc::sdk::fake_sdk
