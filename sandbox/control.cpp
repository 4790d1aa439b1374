#include "sandbox/control.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <nlohmann/json.hpp>

#include "common/text.hpp"
#include "sandbox/data/values.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {

using Json = nlohmann::json;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Counters, calls, reader_calls, rows_read, rows_examined,
                                                  rows_returned, steps, bytes_sent, bytes_received, dumps,
                                                  logons, failed_logons, cancelled_calls, running_calls,
                                                  connections, peak_connections, refused_connections,
                                                  http_sessions, routed_connections, logons_by_server)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(ReaderCall, number, function, table, condition, fields,
                                                  row_count, row_skips, no_data, sorted, et_data,
                                                  rows_returned, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(Addresses, gateway_ports, snc_ports, message_server_port,
                                                  router_ports, http_port, https_port, ca_certificate,
                                                  client_certificate, client_key)

namespace {

/// Each command, and the keys that it takes.
const std::map<std::string, std::string> command_keys = {
    {"addresses", ""},
    {"counters", ""},
    {"log", ""},
    {"reset", ""},
    {"tables", ""},
    {"clock", "utc"},
    {"create",
     "table fields description kind client_independent key_repeats physical_key indexes base_table "
     "replacement sql_view parameters authorization_check"},
    {"restrict", "table where"},
    {"describe", "table"},
    {"prepare", "table"},
    {"generate", "table count extreme_values"},
    {"insert", "table rows"},
    {"upsert", "table rows"},
    {"update", "table match set"},
    {"remove", "table match"},
    {"rows", "table where fields"},
    {"inject", "fault name run table skip every times"},
    {"clear", ""},
};

const std::pair<std::string, std::string Field::*> field_texts[] = {
    {"description", &Field::description},
    {"data_element", &Field::data_element},
    {"check_table", &Field::check_table},
    {"conversion_exit", &Field::conversion_exit},
    {"ref_table", &Field::reference_table},
    {"ref_field", &Field::reference_field},
    {"domain", &Field::domain},
};

std::size_t find_index(std::string_view what, const std::string& name,
                       const std::vector<std::string>& names) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw UsageError({.problem = fmt::format("there is no {} {:?}", what, name),
                    .remedy = "there are " + join(names, ", ")});
}

void check_keys(const Json& object, const std::string& keys) {
  for (const auto& item : object.items()) find_index("key", item.key(), split(trim(keys), ' '));
}

std::string validate_command(const Json& command) {
  std::vector<std::string> names;
  names.reserve(command_keys.size());
  for (const auto& [name, keys] : command_keys) names.push_back(name);
  std::string name = names[find_index("command", command.value("do", ""), names)];
  check_keys(command, "do " + command_keys.at(name));
  return name;
}

Value to_value(const Json& value) {
  if (value.is_null()) return std::nullopt;
  return value.is_number() ? value.dump() : value.get<std::string>();
}

Cells to_cells(const Json& object) {
  Cells cells;
  for (const auto& [name, value] : object.get_ref<const Json::object_t&>()) cells[name] = to_value(value);
  return cells;
}

/// A row is a list of all values, or an object that may leave out the client and initial values.
std::vector<Row> to_rows(const Json& list, const Table& table, const std::string& client) {
  Row initial;
  for (const auto& field : table.fields) initial.emplace_back(get_initial_value(field));
  if (table.fields[0].type == "CLNT") initial[0] = client;
  std::vector<Row> rows;
  for (const Json& input : list.get_ref<const Json::array_t&>()) {
    Row& row = rows.emplace_back(input.is_array() ? Row() : initial);
    if (input.is_array()) {
      for (const Json& value : input) row.push_back(to_value(value));
    } else {
      for (const auto& [name, value] : to_cells(input)) row[&table.field(name) - table.fields.data()] = value;
    }
  }
  return rows;
}

void create(Sandbox& sandbox, const Json& command) {
  Table table{command.at("table"), command.value("description", ""), upper(command.value("kind", ""))};
  Storage storage{.client_independent = command.value("client_independent", false),
                  .key_repeats = command.value("key_repeats", false),
                  .physical_key = command.value("physical_key", 0),
                  .indexes = command.value("indexes", Storage().indexes),
                  .base_table = command.value("base_table", ""),
                  .replacement = upper(command.value("replacement", "")),
                  .sql_view = command.value("sql_view", ""),
                  .parameters = command.value("parameters", Storage().parameters),
                  .authorization_check = upper(command.value("authorization_check", ""))};
  for (const Json& input : command.at("fields")) {
    std::string keys = "name type length decimals key base_field fixed_values";
    Field field = make_field(input.at("name"), input.at("type").get<std::string>(), input.value("length", 0),
                             input.value("decimals", 0));
    field.key = input.value("key", false);
    for (const auto& [key, member] : field_texts) {
      field.*member = input.value(key, "");
      keys += ' ' + key;
    }
    check_keys(input, keys);
    if (input.contains("base_field")) storage.base_fields[upper(field.name)] = input.at("base_field");
    for (const Json& value : input.value("fixed_values", Json::array())) {
      check_keys(value, "low high text");
      field.fixed_values.push_back({value.at("low"), value.value("high", ""), value.value("text", "")});
    }
    table.fields.push_back(std::move(field));
  }
  sandbox.create(std::move(table), std::move(storage));
}

Json describe(const Table& table) {
  Json result = {{"table", table.name}, {"description", table.description}, {"kind", table.kind}};
  for (const auto& field : table.fields) {
    Json entry = {{"name", field.name},
                  {"type", field.type},
                  {"length", field.length},
                  {"decimals", field.decimals},
                  {"key", field.key}};
    for (const auto& [key, member] : field_texts) entry[key] = field.*member;
    result["fields"].push_back(std::move(entry));
  }
  return result;
}

Json select_rows(const Sandbox& sandbox, const Table& table, const Json& command) {
  std::vector<const Field*> fields;
  for (const auto& name : command.value("fields", std::vector<std::string>()))
    fields.push_back(&table.field(name));
  if (fields.empty()) {
    for (const auto& field : table.fields) fields.push_back(&field);
  }
  Json result = Json::array();
  for (const Row& row : sandbox.rows(table.name, command.value("where", ""))) {
    Json& object = result.emplace_back();
    for (const Field* field : fields) {
      const Value& value = row[field - table.fields.data()];
      object[field->name] = value ? Json(to_valid_utf8(*value)) : Json();
    }
  }
  return result;
}

Json addresses_to_json(const Sandbox& sandbox) {
  const Settings& settings = sandbox.settings();
  const int port = sandbox.port();
  Json result = sandbox.addresses();
  result.update({{"url", sandbox.url()},
                 {"host", sandbox.host()},
                 {"port", port},
                 {"client", settings.client},
                 {"user", settings.user},
                 {"sysnr", port / 100 == 33 ? Json(fmt::format("{:02}", port % 100)) : Json()},
                 {"http_url", settings.http_port ? Json(sandbox.url("http")) : Json()},
                 {"https_url", settings.https_port ? Json(sandbox.url("https")) : Json()},
                 {"snc_url", settings.snc_name.empty() ? Json() : Json(sandbox.url("snc"))},
                 {"ws_url", settings.http_port ? Json(sandbox.url("ws")) : Json()},
                 {"wss_url", settings.https_port ? Json(sandbox.url("wss")) : Json()}});
  return result;
}

/// Copying a value takes stack in proportion to its depth.
Json parse_with_depth_limit(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
    if (depth > 16) throw UsageError({.problem = "the command is nested more than 16 deep"});
    return true;
  });
}

std::string to_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

class Control::Commands {
 public:
  explicit Commands(Sandbox& sandbox) : sandbox_(sandbox) {}

  Json run(const Json& command) {
    const std::string name = validate_command(command);
    if (name == "addresses") return addresses_to_json(sandbox_);
    if (name == "counters") return sandbox_.counters();
    if (name == "log") return sandbox_.log();
    if (name == "tables") return sandbox_.tables();
    if (name == "clock") return clock(command);
    if (name == "reset") {
      sandbox_.reset();
    } else if (name == "clear") {
      const std::scoped_lock lock(mutex_);
      injections_.clear();
    } else if (name == "inject") {
      inject(command);
    } else if (name == "create") {
      create(sandbox_, command);
    } else {
      return run_on_table(name, sandbox_.describe(command.at("table").get<std::string>()), command);
    }
    return nullptr;
  }

  Fault apply_injections(const ReaderCall& call) {
    Fault fault;
    const std::scoped_lock lock(mutex_);
    for (Injection& each : injections_) {
      const bool table_matches =
          each.table.empty() ? !call.table.starts_with("DD") : call.table == each.table;
      if (call.no_data || !table_matches || each.times == 0 || each.skip-- > 0) continue;
      --each.times;
      each.skip = each.every - 1;
      for (const Json& write : each.writes) {
        run_on_table(write.at("do"), sandbox_.describe(write.at("table").get<std::string>()), write);
      }
      if (fault.kind == Fault::Kind::None) fault = each.fault;
    }
    return fault;
  }

 private:
  struct Injection {
    std::string table;
    std::int64_t skip, every, times;
    Fault fault;
    Json writes;
  };

  Json run_on_table(const std::string& name, const Table& table, const Json& command) {
    if (name == "describe") return describe(table);
    if (name == "rows") return select_rows(sandbox_, table, command);
    if (name == "update")
      return sandbox_.update(table.name, to_cells(command.at("match")), to_cells(command.at("set")));
    if (name == "remove") return sandbox_.remove(table.name, to_cells(command.at("match")));
    if (name == "restrict") sandbox_.restrict_access(table.name, command.at("where").get<std::string>());
    if (name == "prepare") sandbox_.prepare(table.name);
    if (name == "generate")
      sandbox_.generate(table.name, command.at("count"), command.value("extreme_values", false));
    if (name == "insert")
      sandbox_.insert(table.name, to_rows(command.at("rows"), table, sandbox_.settings().client));
    if (name == "upsert")
      sandbox_.upsert(table.name, to_rows(command.at("rows"), table, sandbox_.settings().client));
    return nullptr;
  }

  Json clock(const Json& command) {
    if (command.contains("utc")) sandbox_.set_clock(parse_time(command.at("utc").get<std::string>()));
    const auto now = sandbox_.clock();
    return {{"utc", time_digits(now)},
            {"system", time_digits(now + sandbox_.settings().system_zone)},
            {"user", time_digits(now + sandbox_.settings().user_zone)}};
  }

  void inject(const Json& command) {
    const auto kind = find_index("fault", command.value("fault", "none"),
                                 split("none drop drop_mid_reply dump database_error hang", ' '));
    Injection injection{upper(command.value("table", "")),
                        command.value("skip", 0),
                        command.value("every", 1),
                        command.value("times", 1),
                        {static_cast<Fault::Kind>(kind), command.value("name", Fault().name)},
                        command.value("run", Json::array())};
    for (const Json& write : injection.writes) {
      find_index("write", validate_command(write),
                 split("insert upsert update remove generate restrict", ' '));
    }
    const std::scoped_lock lock(mutex_);
    injections_.push_back(std::move(injection));
  }

  Sandbox& sandbox_;
  std::mutex mutex_;
  std::vector<Injection> injections_;
};

Control::Control(Sandbox& sandbox) : sandbox_(sandbox), commands_(std::make_shared<Commands>(sandbox)) {
  sandbox.set_hook(
      [commands = commands_](const ReaderCall& call) { return commands->apply_injections(call); });
}

Control::~Control() { sandbox_.set_hook({}); }

std::string Control::execute(std::string_view command) {
  try {
    return to_line({{"result", commands_->run(parse_with_depth_limit(command))}});
  } catch (const std::exception& error) {
    return to_line({{"error", error.what()}});
  }
}

std::string Control::addresses() const { return to_line(addresses_to_json(sandbox_)); }

}  // namespace spile::sandbox
