#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "rfc/rows.hpp"
#include "spile/options.hpp"

namespace spile::rfc {

struct Parameter {
  enum class Role {
    Import,       ///< a scalar or structure to SAP
    Export,       ///< a scalar or structure from SAP
    Changing,     ///< both
    Table,        ///< a TABLES parameter that is sent and returned
    TableIn,      ///< a TABLES parameter that is only sent
    ExportLines,  ///< an exported table of strings, which arrives in Reply::lines
    ImportTable,  ///< an IMPORTING parameter of a table type with flat rows
    ExportTable,  ///< an EXPORTING one
  };
  std::string name;
  Role role = Role::Import;
  Rows rows;  ///< defines the layout, even if it has no rows

  /// Whether SAP returns this parameter, in Reply::outputs or Reply::lines.
  bool is_output() const {
    return role != Role::Import && role != Role::TableIn && role != Role::ImportTable;
  }
};

/// One call of a function module. Parameters are sent in the order in which they were added.
struct Call {
  std::string function;
  std::vector<Parameter> parameters;
  std::size_t max_reply_bytes = std::size_t{1} << 30;  ///< decompressed size; checked before allocating

  /// Adds an import of CHAR `length`.
  Call& add_text(std::string name, std::string_view value, std::size_t length);
  /// Adds an import of INT4.
  Call& add_integer(std::string name, std::int32_t value);
  Call& add(std::string name, Parameter::Role role, Rows rows = {});
};

struct Reply {
  /// Every requested output, with the layout from the call; empty if SAP sent no rows.
  std::map<std::string, Rows, std::less<>> outputs;
  Lines lines;
  std::chrono::microseconds server_time{0};  ///< zero if SAP did not report it
  std::size_t wire_bytes = 0;

  const Rows& operator[](std::string_view name) const;

  /// For transports: creates an empty output for each output parameter of `call`, reusing allocations.
  void reset(const Call& call);
};

/// How a connection protects its data.
struct Protection {
  bool is_encrypted = false;
  std::string description;  ///< the protocol and, for SNC, the level; holds no secret
};

/// System attributes reported at logon. Any member may be empty.
struct SystemInfo {
  std::string id;
  std::string host;
  std::string release;
  std::string kernel;
  std::string client;
  std::string user;
  std::string language;  ///< SAP's one-character key
  Protection protection;
};

/// A logged-on conversation. Use it from one thread at a time; destroying it logs off.
class Connection {
 public:
  virtual ~Connection() = default;

  /// Runs `call` and overwrites `reply`, whose buffers are reused. `stop` cancels the work in SAP and throws
  /// Cancelled. Also throws ServerError, AuthorizationError (for S_RFC) and ConnectionError.
  virtual void call(const Call& call, Reply& reply, std::stop_token stop) = 0;

  /// False once a failure has ended the conversation.
  virtual bool is_usable() const = 0;
  virtual const SystemInfo& system() const = 0;
};

/// An SAP system and the factory for its connections.
struct Destination {
  std::string name;         ///< for messages and reports; holds no secret
  int max_connections = 0;  ///< peak_limit of the saved connection; 0 for no limit
  Options defaults;         ///< options that the saved connection sets
  /// Per-table options of the saved connection, by upper-case table name. They override `defaults`.
  std::map<std::string, Options> table_defaults;
  /// Logs on once. Safe to call from several threads. Throws LogonError, ConnectionError or Cancelled.
  std::function<std::unique_ptr<Connection>(std::stop_token)> connect;
};

/// A completed step of establishing a connection. Contains no secret.
struct ConnectStep {
  std::string name;  ///< "network", "router", "message server", "gateway", "conversation", "sdk" or "logon"
  std::string detail;
};
using ConnectStepObserver = std::function<void(const ConnectStep&)>;

/// Reads `sap` and the other connection options, and fetches the password if `password` is empty. Does no
/// network I/O. Throws UsageError. `observer` is called on the connecting thread. After SAP has rejected a
/// logon, later ones fail without contacting SAP until the password in its file or command changes.
Destination resolve_destination(const Options& options, std::string_view password = {},
                                ConnectStepObserver observer = {});

}  // namespace spile::rfc
