#pragma once

#include <map>
#include <optional>
#include <set>

#include "spile/figures.hpp"
#include "targets/rows/layout.hpp"

namespace spile::pipeline {

enum class AmountScale { Stored, Real };
/// By the name of the field, or of a computed column, in upper case.
using AmountScales = std::map<std::string, AmountScale>;

/// A system and client from which a copy has rows.
struct Origin {
  std::string system;  ///< empty if the transport reports no system ID
  std::string client;  ///< empty for a client-independent table
  /// Hashes of the connections that reach it, since two systems can have one ID. Empty if they are unknown.
  std::vector<std::string> connections;

  std::string describe() const;
  bool operator==(const Origin&) const = default;
};

Origin make_origin(const Identity& identity, bool is_client_dependent);

/// What a copy records about its rows, so that a later load neither mixes nor overwrites them by mistake.
struct Provenance {
  std::vector<Origin> origins;
  AmountScales scales;
  bool is_stored_mode = false;          ///< by `stored-amounts`, not by an undetermined currency
  bool may_hold_bad_values = false;     ///< as NULL, by `bad-values`
  std::set<std::string> query_columns;  ///< that queries have filled, in upper case
  std::string unread_fields_hash;       ///< of the fields whose columns are known to hold no old values
  std::string condition_hash;           ///< of a condition with a subquery, if every load of the rows had it
  std::string value_options_hash;       ///< of the last load; empty for the defaults
  std::string binary_encoding;          ///< of a text file with binary columns
  /// By column name: what would have to change for a key, or a text file's date, to have two spellings.
  std::map<std::string, std::string> value_formats;
  /// By field, for the columns that do not hold its value: see describe_form().
  std::map<std::string, std::string> forms;
  /// By TABLE-FIELD, the mask of each field that queries have read, since any computed column may hold its
  /// values. See transform::FieldMask::form.
  std::map<std::string, std::string> query_masks;
  std::map<std::string, std::string> names;  ///< by field, for the columns that have another name
  std::set<std::string> text_columns;        ///< that `value-texts` has filled
  std::int64_t history_time = 0;  ///< of the latest versions, in microseconds; 0 if it is no history

  std::string serialize() const;
  bool operator==(const Provenance&) const = default;
};

/// Returns nullopt if `text` is not a provenance record. Throws UsageError, naming `location`, for a newer
/// format.
std::optional<Provenance> parse_provenance(std::string_view text, std::string_view location);

/// The column's form, and after a space the ID of the key of hashes or the language of texts.
std::string describe_form(const Column& column);

/// Of the columns that hold amounts, as far as their metadata and types tell.
AmountScales get_amount_scales(const RecordLayout& layout);

}  // namespace spile::pipeline
