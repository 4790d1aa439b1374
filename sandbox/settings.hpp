#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "platform/module.hpp"
#include "spile/options.hpp"

namespace spile::sandbox {

/// The generations of RFC_READ_TABLE.
enum class Profile { Classic, Class1, Class2, Hardened };

/// How the database orders text. In each, distinct values stay distinct.
enum class Collation {
  Binary,      ///< UTF-16 units, padded with spaces, as ABAP compares
  Utf8,        ///< code points, unpadded: differs below U+0020 and outside the BMP
  Ebcdic,      ///< lower case, then upper case, then digits
  Linguistic,  ///< a A b B
};

/// Which rows a call without GET_SORTED gets, and in which order.
enum class Order { Key, Insertion, Shuffled };

/// A function module that reads tables.
struct Reader {
  enum class Fields { Chosen, ReportedOnly, Absent };

  std::string name;
  std::string group;             ///< the function group, for S_RFC
  std::vector<int> widths{512};  ///< of DATA; with several, of the TBLOUT tables that OUT_TABLE names
  std::optional<Profile> behaviour = Profile::Classic;  ///< none: that of the system
  bool whole_numbers = false;      ///< slots are wide enough for every packed number and integer
  bool survives_floats = false;    ///< is exempt from Guesses::float_tables_dump
  Fields fields = Fields::Chosen;  ///< what the FIELDS parameter does
  int line_width = 72;             ///< of the conditions
  /// If set, it reads only `item_table`, and its conditions go into OPTIONS_<header> and name that table's
  /// fields.
  std::string header_table;
  std::string item_table;
};

/// RFC_READ_TABLE, BBP_RFC_READ_TABLE, /SAPDS/ and /BODS/RFC_READ_TABLE and RFC_READ_TABLE2, YRFC_READ_TABLE,
/// Z_RFC_READ_TABLE (1,000 wide), Z_RFC_READ_BSEG (OPTIONS_BKPF) and Z_RFC_READ_ALL (no FIELDS).
const std::vector<Reader>& known_readers();

/// Throws UsageError for another name.
Reader known_reader(std::string_view name);

/// Switches for unconfirmed behaviour of real systems. A client must be correct with either value.
struct Guesses {
  bool delimiter_at_end_dumps = true;   ///< Classic: a delimiter just past the row dumps
  bool float_tables_dump = false;       ///< Classic: a table with an FLTP column dumps
  bool classic_allows_client = true;    ///< Classic: a condition may name the client column
  bool class1_ignores_decimals = true;  ///< Class-1 ET_DATA: 1234.56 reads 123,456
  bool float_keeps_sign_place = true;   ///< DATA: a positive FLTP has 10 digits, not 11
  bool line_edge_keeps_blanks = false;  ///< spaces that end a line of a long literal survive
  bool all_key_view_unsortable = true;  ///< GET_SORTED fails on a view that has only key fields
  bool cluster_reads_whole_key = true;  ///< conditions beyond a cluster's physical key use no index
  bool screen_refuses = true;           ///< Class-1: the block list is active, so the WHERE filter rejects
  bool blank_escapes_ranges = false;    ///< a blank text sorts before everything, as HANA's empty string does
  bool dump_ends_connection = true;
  bool missing_function_dumps = false;   ///< CALL_FUNCTION_NOT_FOUND instead of the exception FU_NOT_FOUND
  bool unknown_parameter_dumps = false;  ///< a parameter that the function lacks is not just ignored
  bool reads_entities = true;  ///< readers accept the name of a CDS entity, and not only that of its SQL view
};

/// A generated table for benchmarks.
struct BenchTable {
  enum class Keys { Range, Clustered, Random };
  enum class Values { Mixed, NotAscii, MostlyBlank, Decimals, Sparse, Filled };

  std::string name;
  int columns = 45;  ///< 2, 45, 55 or 371, the client among them
  std::int64_t rows = 100'000;
  Keys keys = Keys::Range;
  Values values = Values::Mixed;
};

struct Settings {
  static constexpr int instance_port = -1;

  Profile profile = Profile::Class2;
  std::vector<Reader> readers{known_reader("RFC_READ_TABLE")};
  Guesses guesses;
  Collation collation = Collation::Binary;
  Order order = Order::Key;

  std::string host = "127.0.0.1";
  int port = 0;  ///< of the gateway; 0 picks a free one, and `instance_port` one of 3300 to 3399
  std::string client = "100";
  std::string user = "DEMO";
  std::string password = "sandbox";
  std::string number_format = "1.234,56";  ///< or 1,234.56 or 1 234,56
  std::string date_format = "DD.MM.YYYY";  ///< DD, MM and YYYY in any order, with . / or -
  std::string code_page = "4103";          ///< only reported to clients; the encoding is always UTF-16LE

  // Limits; 0 means unlimited.
  std::int64_t session_bytes = 2'000'000'000;  ///< beyond it: TSV_TNEW_PAGE_ALLOC_FAILED
  std::int64_t max_examined_rows = 0;          ///< in one call; beyond it: TIME_OUT
  int max_connections = 0;
  int max_condition_values = 2000;            ///< beyond it the statement is too large
  int max_failed_logons = 5;                  ///< in a row; then the user is locked
  std::vector<std::string> denied_functions;  ///< or function groups
  std::vector<std::string> denied_tables;

  // Simulated latency.
  std::chrono::microseconds latency{0};      ///< per call
  std::chrono::nanoseconds time_per_row{0};  ///< per row read
  std::int64_t megabits_per_second = 0;      ///< in each direction, for all connections; 0 means unlimited

  // Content.
  std::uint64_t seed = 1;
  bool demo_tables = true;
  std::int64_t demo_rows = 10'000;      ///< of VBAP and BSEG; the others are in proportion
  std::int64_t dictionary_entries = 0;  ///< pads DD02L, DD02T and DD02V with synthetic tables
  std::vector<BenchTable> bench_tables;
  std::string table_directory;      ///< with a user's layouts and rows
  std::int64_t generated_rows = 0;  ///< for each layout in `table_directory` without rows
  bool extreme_values = false;  ///< generated amounts overflow their slots and integers reach their limits
  std::string database;         ///< a file that keeps generated tables between runs; else memory

  // The clock.
  std::optional<std::chrono::sys_seconds> clock;  ///< frozen at this UTC time; if unset, the real time
  std::chrono::minutes system_zone{60};           ///< east of UTC
  std::chrono::minutes user_zone{60};

  // Other listeners: disabled if unset; 0 selects a free port.
  std::optional<int> message_server_port;
  int application_servers = 1;  ///< gateways, all on the same tables
  std::string snc_name;         ///< if set, each gateway also has a port for SNC
  std::string snc_library{platform::kerberos_library_name};
  int snc_min_level = 1;
  int snc_max_level = 3;
  int routers = 0;
  std::string router_password;
  std::optional<int> http_port;
  std::optional<int> https_port;
  bool client_certificates = false;  ///< HTTPS requires one, and it replaces the password
  int soap_status = 0;               ///< if not 0, SOAP answers with an HTML page of this status
};

/// Throws UsageError unless `name` is classic, class1, class2 or hardened.
Profile parse_profile(std::string_view name);

/// Takes 2026-01-31, 2026-01-31T23:30:00 and the like. Throws UsageError.
std::chrono::sys_seconds parse_time(std::string_view text);

/// Returns `settings` with names in upper case. Throws UsageError for invalid values.
Settings validate_settings(Settings settings);

/// From the options of `spile sandbox`. Throws UsageError.
Settings settings_from(const Options& options);

}  // namespace spile::sandbox
