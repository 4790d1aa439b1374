#pragma once

#include "catalog/connection_pool.hpp"
#include "catalog/reader.hpp"
#include "filter/condition.hpp"

namespace spile {

/// One call of a reader.
struct Query {
  std::string table;
  std::vector<std::string> fields;
  filter::Condition condition;
  std::size_t row_count = 0;  ///< 0 for all
  bool sorted = false;
  bool no_data = false;
  bool as_lines = false;
  std::string delimiter;
  std::size_t max_reply_bytes = std::size_t{1} << 30;
};

/// A row of FIELDS, as the reader returned it.
struct ReturnedField {
  std::string name;
  std::size_t offset = 0;
  std::size_t length = 0;
  std::string description;
};

/// Throws AuthorizationError for a table that the user may not read, and what ConnectionPool::call throws.
void run_query(ConnectionPool& pool, const Reader& reader, const Query& query, rfc::Reply& reply,
               const ConnectionPool::Context& context = {});

std::vector<ReturnedField> get_returned_fields(const rfc::Reply& reply);

/// Returns the fixed-width result table that the reader filled.
rfc::Rows& get_result_rows(const Reader& reader, rfc::Reply& reply);

}  // namespace spile
