#pragma once

#include <functional>

#include "filter/condition.hpp"
#include "pipeline/compare/external_sorter.hpp"
#include "targets/convert/stored_text.hpp"
#include "targets/rows/row_key.hpp"
#include "transform/display_form.hpp"

namespace spile::pipeline {

/// The UTCLONG values that convert to the same timestamp as `value`.
std::vector<std::string> list_seventh_decimals(const std::string& value);

/// Replaces each of `tuples` by one tuple for each of `values`.
void append_to_tuples(std::vector<std::vector<std::string>>& tuples, const std::vector<std::string>& values);

/// The keys of the rows of a batch.
struct EncodedKeys {
  std::string text;
  std::vector<std::size_t> offsets;  ///< of each key in `text`, and of its end

  std::string_view operator[](std::int64_t row) const {
    return {text.data() + offsets[row], offsets[row + 1] - offsets[row]};
  }
};

/// Encodes a row's key with the values as SAP stores them, so that SAP can be asked for it. It is equal for a
/// row from SAP and for its copy.
class KeyEncoder {
 public:
  /// `key` has the key columns of a read of `table`; `converted_key` has them with the target's types.
  KeyEncoder(Catalog& catalog, const Table& table, const RecordLayout& key, RecordLayout converted_key);

  /// The key columns of the source.
  const RecordLayout& layout() const { return layout_; }
  const std::vector<const Field*>& fields() const { return fields_; }

  /// `positions` are those of the key's columns in `layout`.
  EncodedKeys encode(const RecordLayout& layout, std::span<const int> positions,
                     const RecordBatch& rows) const;
  /// As in `VBELN = '0000000042', POSNR = '000010'`.
  std::string describe(std::string_view key) const;

  /// Whether SAP's key can be computed from the target's.
  bool is_invertible() const { return is_invertible_; }
  /// Selects the rows with `keys` in the logon client and, unless is_invertible(), possibly more.
  filter::Condition make_condition(std::span<const std::string> keys) const;
  /// For a KeyedChange. It reads `keys` from its first next() on.
  std::shared_ptr<RowSource> make_row_source(ExternalSorter& keys) const;

 private:
  RecordLayout layout_;
  RecordLayout converted_;
  std::vector<const Field*> fields_;
  std::vector<Field> formats_;  ///< each field, or a text field for a column with another form
  std::vector<std::optional<transform::DisplayForm>> display_forms_;
  std::vector<const Field*> selectable_fields_;  ///< those whose conversion can be inverted
  bool is_invertible_ = true;
};

/// Calls `visit` with the sorted, deduplicated strings, in chunks that suit one read by keys.
void for_each_chunk(ExternalSorter& sorter, const std::function<void(std::vector<std::string>&)>& visit);

}  // namespace spile::pipeline
