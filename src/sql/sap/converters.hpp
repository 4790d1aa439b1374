#pragma once

#include <deque>
#include <mutex>

#include "filter/conversion.hpp"

namespace spile::sql {

class Source;

/// The literal conversion of one SAP field, with its lookups cached for the whole script. Lock `mutex` to
/// use `converter`.
struct FieldConverter {
  FieldConverter(const Source& source, const Field& converted_field, bool checks_client);

  /// Throws UsageError for a value of a joined column that SAP would store in another form.
  void check_join_values(std::span<const std::string> values);

  const Table& table;
  const Field& field;
  filter::LiteralContext context;
  filter::LiteralConverter converter;
  std::mutex mutex;
};

/// The converters of a script. Plans refer to them by index. Only the planning thread adds to it.
class FieldConverters {
 public:
  /// Without `checks_client`, a literal may name another client than the source's.
  std::size_t find_or_add(const Source& source, const Field& field, bool checks_client);
  FieldConverter& operator[](std::size_t index) { return converters_.at(index); }

 private:
  std::map<std::pair<const Field*, bool>, std::size_t> indexes_;
  std::deque<FieldConverter> converters_;
};

}  // namespace spile::sql
