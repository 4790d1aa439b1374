#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/settings.hpp"
#include "spile/table.hpp"

namespace spile::sandbox {

/// A stored value as canonical text, or NULL:
///
///     CHAR and the like     UTF-8 without trailing spaces; a lone surrogate takes three bytes (WTF-8)
///     STRING, SSTRING       likewise, with trailing spaces
///     NUMC, DATS, TIMS      as stored: 0017, 20240326, 091615; blank or impossible ones too
///     DEC, CURR, QUAN       -12.50, 0.00: all decimals. DF16_DEC and DF34_DEC likewise
///     integers              -42
///     FLTP                  the shortest digits that give the same double: 0.1, 1e+300
///     other decimal floats  plain digits without trailing zeros: -1.5, 1200; 1.5E+400 if very long
///     RAW, RAWSTRING        upper-case hex; RAW and LRAW at full length
///     UTCLONG               2024-03-26 10:15:00.1234567, or empty
///
/// Writes also accept non-canonical forms (12.5, 17 for a NUMC, ISO dates and times, empty for an initial
/// number).
using Value = std::optional<std::string>;
using Row = std::vector<Value>;              ///< every field in dictionary order, the client too
using Cells = std::map<std::string, Value>;  ///< by field name

/// Database properties of a table other than its fields.
struct Storage {
  bool client_independent = false;  ///< although the first field is a CLNT key
  bool key_repeats = false;         ///< for views: the key may repeat or be NULL
  int physical_key = 0;             ///< for cluster tables: how many key fields, the client included
  std::vector<std::vector<std::string>> indexes;  ///< secondary; the client is put in front

  std::string base_table;  ///< for a view that shows the rows of this table, and has none of its own
  std::map<std::string, std::string> base_fields;  ///< by the view's field, where the names differ
  std::string replacement;  ///< a view with the same fields, to which readers are redirected

  // For a CDS entity:
  std::string sql_view;  ///< is created with it
  std::vector<std::string> parameters;
  std::string authorization_check;  ///< the value of its annotation, such as #CHECK
};

/// One call of a reader.
struct ReaderCall {
  std::int64_t number = 0;  ///< from 1, over all connections, since the last reset()
  std::string function;
  std::string table;
  std::string condition;  ///< the lines without trailing spaces, joined by line feeds
  std::vector<std::string> fields;
  std::int64_t row_count = 0;
  std::int64_t row_skips = 0;
  bool no_data = false;
  bool sorted = false;
  bool et_data = false;
  // Set when the call ends, so valid only in the log:
  std::int64_t rows_returned = 0;
  std::string failure;  ///< the name of the exception or dump
};

struct Fault {
  enum class Kind {
    None,
    Drop,           ///< close the connection instead of replying
    DropMidReply,   ///< close it after half of the reply
    Dump,           ///< the runtime error `name`
    DatabaseError,  ///< a dump in Classic, OPTION_NOT_VALID in the others
    Hang,           ///< until the client cancels or disconnects
  };
  Kind kind = Kind::None;
  std::string name = "SYSTEM_CANCELED";
};

/// Runs before each reader call, on that connection's thread, so possibly on several at once. It may write.
using Hook = std::function<Fault(const ReaderCall&)>;

struct Counters {
  std::int64_t calls = 0;  ///< of any function, without logons
  std::int64_t reader_calls = 0;
  std::int64_t rows_read = 0;      ///< that the database handed to a reader, skipped ones too
  std::int64_t rows_examined = 0;  ///< that the database looked at
  std::int64_t rows_returned = 0;
  std::int64_t steps = 0;  ///< of SQLite's virtual machine
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_received = 0;
  std::int64_t dumps = 0;
  std::int64_t logons = 0;
  std::int64_t failed_logons = 0;
  std::int64_t cancelled_calls = 0;  ///< by a cancel record or a closed socket
  std::int64_t running_calls = 0;
  std::int64_t connections = 0;
  std::int64_t peak_connections = 0;
  std::int64_t refused_connections = 0;
  std::int64_t http_sessions = 0;
  std::int64_t routed_connections = 0;  ///< one for each router passed
  std::vector<std::int64_t> logons_by_server;
};

/// The sandbox's listening ports and certificates. Members for disabled services are 0 or empty.
struct Addresses {
  std::vector<int> gateway_ports;
  std::vector<int> snc_ports;  ///< each 1500 above its gateway port, as 48NN is above 33NN
  int message_server_port = 0;
  std::vector<int> router_ports;
  int http_port = 0;
  int https_port = 0;
  std::string ca_certificate;  ///< PEM, as are the next two
  std::string client_certificate;
  std::string client_key;
};

/// A simulated SAP system with the id SBX, which serves from construction to destruction.
/// Every member is safe to call from any thread, also while calls run; each write is atomic.
/// Unknown names and values that do not fit throw UsageError.
class Sandbox {
 public:
  explicit Sandbox(Settings settings = {});
  ~Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;

  const Settings& settings() const;
  const Addresses& addresses() const;
  int port() const { return addresses().gateway_ports.front(); }

  /// The address at which local clients reach the sandbox.
  std::string host() const;
  /// rfc://DEMO@127.0.0.1:PORT?client=100, or likewise for http, https, ws or wss. "snc" gives an rfc:// URL
  /// with the SNC keys. The password is settings().password.
  std::string url(std::string_view scheme = "rfc") const;

  /// Creates or replaces a table, empty. Its kind defaults to TRANSP; make its fields with make_field().
  void create(Table table, Storage storage = {});
  Table describe(std::string_view table) const;
  std::vector<std::string> tables() const;

  /// Gives a CDS entity a role, under which readers return only the rows that meet an Open SQL condition.
  void restrict_access(std::string_view entity, std::string_view condition);

  /// Generates a built-in table now, which otherwise happens at its first use.
  void prepare(std::string_view table);

  /// Adds `count` seeded rows with distinct keys. See Settings::extreme_values.
  void generate(std::string_view table, std::int64_t count, bool extreme_values = false);

  /// Throws UsageError on a duplicate key.
  void insert(std::string_view table, const std::vector<Row>& rows);
  /// Overwrites the rows that have the same key.
  void upsert(std::string_view table, const std::vector<Row>& rows);
  /// These two affect the rows that equal `match`, in the logon client unless `match` names the client, and
  /// return how many there were.
  std::int64_t update(std::string_view table, const Cells& match, const Cells& changes);
  std::int64_t remove(std::string_view table, const Cells& match);

  /// The rows of the logon client that meet an Open SQL condition, in the database's key order.
  std::vector<Row> rows(std::string_view table, std::string_view condition = "") const;

  void set_hook(Hook hook);
  void set_clock(std::chrono::sys_seconds utc);
  std::chrono::sys_seconds clock() const;

  Counters counters() const;
  std::vector<ReaderCall> log() const;  ///< of the latest 100,000 finished calls
  /// Clears the log and the counters, except those of open connections and running calls, and unlocks the
  /// user.
  void reset();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace spile::sandbox
