#include "platform/module.hpp"
#include "sql/engine.hpp"

namespace spile::sql {

std::unique_ptr<Engine> open_engine(Host host) {
  const auto open = SPILE_LOAD_ENTRY_POINT("sql_engine", spile_open_sql_engine);
  return std::unique_ptr<Engine>(open(&host));
}

}  // namespace spile::sql
