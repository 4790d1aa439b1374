#include "spile/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/access_control.hpp"
#include "catalog/dictionary.hpp"
#include "catalog/field_info.hpp"
#include "catalog/long_texts.hpp"
#include "catalog/obsolete_tables.hpp"
#include "common/text.hpp"
#include "scan/rows/long_texts.hpp"
#include "scan/scan.hpp"

namespace spile {
namespace {

using enum Finding::Severity;

constexpr std::int64_t sample_row_count = 1000;

constexpr std::pair<std::string_view, std::string_view> dictionary_tables[] = {
    {"DD02L", "spile tables, cluster keys and suggestions"},
    {"DD02T", "descriptions of tables"},
    {"DD12L", "indexes, for --explain and spile sql"},
    {"DD17S", "indexes, for --explain and spile sql"},
    {"DD03L", "spile tables --field"},
    {"DD08L", "foreign keys, to the currency of an amount or to a text table"},
    {"DD05S", "foreign keys, to the currency of an amount or to a text table"},
    {"DD07L", "fixed values"},
    {"DD07T", "texts of fixed values"},
    {"TCURX", "real amounts, unless --stored-amounts is set"}};

/// Listed only on systems that have them.
constexpr std::pair<std::string_view, std::string_view> release_dependent_tables[] = {
    {"DD02B", "finding CDS entities, and their access control"},
    {"DD02BT", "descriptions of CDS entities"},
    {"DD03ND", "spile tables --field, for CDS entities"},
    {"DDLDEPENDENCY", "the SQL views of CDS entities"},
    {"DD10B", "the parameters of CDS views"},
    {"DDHEADANNO", "the access control of CDS entities"},
    {"ACMDCLMETADATAEN", "the access control of CDS entities"},
    {"DD26S", "finding views that are stale on S/4HANA"},
    {"CVERS", "finding tables that are stale on S/4HANA"}};

class Doctor {
 public:
  Doctor(const System& system, const std::function<void(const Finding&)>& report)
      : system_(system), report_(report) {}

  Diagnosis examine(const std::vector<std::string>& tables) && {
    const bool is_connected = run_check("connection", [&] {
      const Identity identity = system_.identity();
      report_({Good, "system",
               fmt::format("{}, release {}, client {}, user {}", identity.system, identity.release,
                           identity.client, identity.user)});
      report_protection(system_.catalog()->pool().system().protection);
    });
    catalog_ = is_connected ? system_.catalog() : nullptr;
    check_function("RFCPING", "the logon", true, [] {});
    check_function("DDIF_FIELDINFO_GET", "field lists; else DD03L and DD01L serve", false,
                   [&] { read_field_info(catalog_->pool(), "T000"); });
    check_function("RFC_GET_FUNCTION_INTERFACE", "finding the best reader", false, [&] { list_readers(); });
    if (tables.empty())
      check_function(get_standard_readers().front(), "reading", true, [&] { show_generation(); });
    for (const auto& table : tables) examine_table(upper(table));
    check_function("EM_GET_NUMBER_OF_ENTRIES", "spile count without reading keys", false, {});
    for (const char* clock : {"BDL_GET_CENTRAL_TIMESTAMP", "RFC_SYSTEM_INFO"})
      check_function(clock, "loading changes", false, {});
    for (const auto& [table, purpose] : dictionary_tables) check_optional_table(std::string(table), purpose);
    for (const auto& [table, purpose] : release_dependent_tables) {
      if (may_have_table(std::string(table))) check_optional_table(std::string(table), purpose);
    }
    return std::move(result_);
  }

 private:
  void report_protection(const rfc::Protection& protection) {
    if (protection.is_encrypted) return report_({Good, "encryption", "encrypted: " + protection.description});
    report_({Warning, "encryption",
             "not encrypted: " + protection.description +
                 "\nothers on the network can read the rows and any password; SNC at level 3, wss:// and "
                 "https:// encrypt"});
  }

  /// Decodes and discards the first rows. Messages that can quote a row are withheld.
  void try_sample_read(scan::Request request) try {
    request.settings.selection.limit = sample_row_count;
    scan::Scan scan(catalog_, request);
    while (scan.next_chunk()) continue;
    report_({Good, request.table, "a sample was read and discarded"});
  } catch (const ServerError& error) {
    throw ServerError(error.details(), {"reading a sample failed with " + error.details().name,
                                        "`spile read` shows SAP's message"});
  } catch (const Error& error) {
    if (dynamic_cast<const ConnectionError*>(&error) != nullptr ||
        dynamic_cast<const AuthorizationError*>(&error) != nullptr ||
        dynamic_cast<const Cancelled*>(&error) != nullptr)
      throw;
    throw DataError({"a sample could not be read", "`spile read` shows why, which may quote a row"});
  }

  bool may_have_table(const std::string& name) try {
    return catalog_ == nullptr || read_layout(*catalog_, name);
  } catch (const AuthorizationError&) {
    return true;
  }

  void check_optional_table(const std::string& name, std::string_view purpose) {
    check_table(name, purpose, false,
                [&] { catalog_->lookup(name, {catalog_->table(name).fields.front().name}, {}, 1); });
  }

  bool run_check(const std::string& subject, const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const Cancelled&) {
      throw;
    } catch (const Error& error) {
      report_(
          {Bad, subject, error.remedy().empty() ? error.problem() : error.problem() + "\n" + error.remedy()});
      if (result_.exit_status == 0) result_.exit_status = error.exit_status();
      return false;
    }
  }

  void check_authorization(Authorization authorization, const std::string& subject,
                           const std::function<void()>& probe) {
    const bool of_function = authorization.object == "S_RFC";
    const auto run = [&] {
      try {
        probe();
        authorization.granted = true;
      } catch (const AuthorizationError& error) {
        if (error.of_function() == of_function) authorization.granted = false;
        if (authorization.required) throw;
        if (authorization.granted == false)
          report_({Warning, subject, "not permitted; it is for " + authorization.purpose});
      }
    };
    const bool is_listed =
        std::ranges::contains(result_.authorizations, authorization.values, &Authorization::values);
    if (catalog_ != nullptr && probe && (authorization.required || !is_listed)) run_check(subject, run);
    if (!is_listed) result_.authorizations.push_back(std::move(authorization));
  }

  void check_function(const std::string& name, std::string_view purpose, bool required,
                      const std::function<void()>& probe) {
    check_authorization(
        {"S_RFC", "ACTVT 16, RFC_TYPE FUNC, RFC_NAME " + name, std::string(purpose), required}, name, probe);
  }

  void check_table(const std::string& name, std::string_view purpose, bool required,
                   const std::function<void()>& probe) {
    check_authorization({"S_TABU_NAM", "ACTVT 03, TABLE " + name, std::string(purpose), required}, name,
                        probe);
  }

  void list_readers() {
    for (const auto& function : get_standard_readers()) {
      if (!has_function(catalog_->pool(), function)) continue;
      const Reader& reader = *catalog_->find_reader(function);
      report_({Good, "reader",
               fmt::format("{}: rows of {} characters{}{}", function, reader.width(),
                           reader.has_et_data ? ", ET_DATA" : "",
                           reader.supports_sorting ? ", GET_SORTED" : "")});
    }
  }

  void show_generation() {
    const Reader* reader = catalog_->find_reader(get_standard_readers().front());
    for (const char* table : {"T000", "DD02L", "TCURX"}) {
      try {
        if (reader == nullptr) break;
        return report_({Good, "generation",
                        std::string(get_generation_name(
                            catalog_->get_field_widths(*reader, catalog_->table(table)).generation))});
      } catch (const AuthorizationError& error) {
        if (error.of_function()) throw;
      }
    }
    report_({Warning, "generation", "not known; name a table that the user may read"});
  }

  void check_currency_tables(const Table& table, std::span<const Field* const> fields) {
    const scan::Currencies currencies(catalog_, table, fields, catalog_->get_scan_settings(table.name));
    for (const std::string& name : currencies.get_table_names())
      check_optional_table(name, "real amounts, unless --stored-amounts is set");
  }

  void report_missing_rows(const Table& table) {
    try {
      AccessDecisions().require_readable(table, catalog_->get_scan_settings(table.name).load.withheld_rows);
    } catch (const UsageError& error) {
      report_({Warning, table.name, error.problem() + "\n" + error.remedy()});
    }
    for (const DataModelNote& note : read_data_model_notes(*catalog_, table))
      report_({note.is_stale ? Warning : Good, table.name, note.text});
  }

  void check_long_texts() {
    check_function(std::string(long_text_function), "long texts", true,
                   [&] { scan::LongTextReader(catalog_->pool()).check_authorization(catalog_->pool()); });
  }

  void examine_table(const std::string& name) {
    std::string reader = get_standard_readers().front();
    std::optional<bool> may_call;
    scan::Request request{name, parse_scan_settings(system_.resolve_options(name))};
    request.settings.selection.excluded_fields = {"unreadable"};
    request.settings.values.unknown_types = UnknownTypePolicy::Skip;
    request.settings.load.withheld_rows = WithheldRowPolicy::Accept;
    std::optional<scan::Scan> scan;
    check_table(get_stored_table_name(name), "reading", true, [&] {
      try {
        scan::Request stored = request;
        stored.settings.values.amounts = AmountMode::Stored;
        reader = scan.emplace(catalog_, std::move(stored)).plan().reader.function;
        may_call = true;
      } catch (const AuthorizationError& error) {
        may_call = !error.of_function();
        throw;
      }
    });
    if (scan) {
      // A separate check, since real amounts need authorizations for other tables.
      run_check(name, [&] {
        check_currency_tables(*scan->plan().table, scan->plan().fields);
        scan.emplace(catalog_, request);
        report_({scan->plan().notes.empty() ? Good : Warning, name, std::string(trim(scan->explain()))});
        report_missing_rows(*scan->plan().table);
        if (parse_connection_settings(system_.resolve_options(name)).support_bundle_path)
          try_sample_read(request);
      });
    }
    if (name == long_text_table) check_long_texts();
    check_function(reader, "reading", true, {});
    for (auto& authorization : result_.authorizations) {
      if (may_call && authorization.values.ends_with(" " + reader)) authorization.granted = may_call;
    }
  }

  const System& system_;
  const std::function<void(const Finding&)>& report_;
  std::shared_ptr<Catalog> catalog_;  ///< null if the logon failed
  Diagnosis result_;
};

}  // namespace

Diagnosis diagnose(const System& system, const std::vector<std::string>& tables,
                   const std::function<void(const Finding&)>& report) {
  return Doctor(system, report).examine(tables);
}

}  // namespace spile
