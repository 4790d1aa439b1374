#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace spile {

/// The system attributes that SAP returns at logon. Any member may be empty.
struct Identity {
  std::string name;  ///< of the connection; holds no secret
  std::string system;
  std::string release;
  std::string client;
  std::string user;
  std::string language;
};

/// Statistics of a read so far. Times are summed over its connections.
struct Figures {
  std::string table;
  std::string condition;
  std::string reader;  ///< the function, and ET_DATA where that is used
  std::string plan;    ///< a short description
  int column_groups = 0;
  int row_width = 0;  ///< in characters

  std::int64_t rows = 0;           ///< delivered
  std::int64_t rows_received = 0;  ///< from SAP, over all calls
  std::int64_t calls = 0;
  std::int64_t retries = 0;
  std::int64_t bytes = 0;  ///< received, as counted on the wire
  std::int64_t recovered_values = 0;
  std::int64_t changed_keys = 0;  ///< between the calls of one row, as are the next two
  std::int64_t appeared_keys = 0;
  std::int64_t vanished_keys = 0;
  double sap_seconds = 0;
  double converting_seconds = 0;
  std::vector<std::string> notes;  ///< messages for the summary
};

}  // namespace spile
