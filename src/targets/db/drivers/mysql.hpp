#pragma once

#include <mariadb/mysql.h>

#include "targets/db/drivers/driver.hpp"

#define MY(name) SPILE_LAZY(SPILE_MYSQL_LIBRARY, mysql_##name)

namespace spile::mysql {

[[noreturn]] void throw_error(MYSQL* connection);
void run_statement(MYSQL* connection, std::string_view sql);

/// The only data that the server receives for LOAD DATA LOCAL, whichever file name it requests.
struct LocalInfile {
  std::function<std::string_view()> next;  ///< empty text ends the file
  std::string_view remaining;

  void install_handler(MYSQL* connection);
};

/// LOAD DATA LOCAL, or INSERTs of many rows where the server has that turned off.
std::unique_ptr<BulkWriter> open_bulk_writer(Database& database, MYSQL* connection, LocalInfile& file,
                                             const TableName& table, const RecordLayout& layout);

}  // namespace spile::mysql
