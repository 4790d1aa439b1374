#pragma once

#include <expected>
#include <functional>
#include <map>
#include <optional>

#include "filter/condition.hpp"

namespace spile::filter {

/// What the conversion of literals asks of the SAP system. A member that is not set is not used.
struct LiteralContext {
  using StoredForms = std::map<std::string, std::vector<std::string>, std::less<>>;

  /// The stored forms of those literals that the field's conversion exit translates. Throws UsageError if
  /// it cannot tell what a literal stands for.
  std::function<StoredForms(const Table&, const Field&, std::span<const std::string> literals)> translate;
  std::function<bool(const Table&, Condition)> has_rows;
  /// The logon client, if only its rows of the table can be read.
  std::function<std::optional<std::string>(const Table&)> get_client;
  /// Amounts may be real ones, which have other limits than their field.
  bool real_amounts = false;
};

/// The one conversion from what users write to stored values, for every interface. Its functions return
/// the reason if the field cannot hold a literal, and throw UsageError where the meaning is in doubt.
class LiteralConverter {
 public:
  LiteralConverter(const Table& table, const Field& field, const LiteralContext& context)
      : table_(table), field_(field), context_(context) {}

  /// Translates many literals by one lookup in SAP. Others are looked up when they are used.
  void prefetch(std::span<const std::string> literals);

  /// The stored values that equal `literal`, the canonical one first.
  std::expected<std::vector<std::string>, std::string> get_stored_values(const std::string& literal);

  std::expected<Condition, std::string> convert_comparison(Op op, const std::string& literal);

  /// Throws UsageError if `pattern` has `foreign_wildcard`, has no wildcard of its own and matches no row.
  void check_wildcards(const std::string& pattern, char foreign_wildcard) const;

 private:
  const Table& table_;
  const Field& field_;
  const LiteralContext& context_;
  LiteralContext::StoredForms translated_;  ///< no forms for a literal that needs no translation
};

/// `FIELD IS INITIAL`.
Condition is_initial(const Field& field);

/// `FIELD IS NULL`: for dates and times the values that are delivered as null, else NULL in SAP's database.
Condition is_delivered_null(const Field& field);

/// Whether the field holds 99999999 minus a date, as TCURR-GDATU does.
bool is_inverted_date(const Field& field);

/// Whether the field stores some values differently from how SAP shows them.
bool has_display_form(const Field& field);

/// Whether the field is text whose conversion exit pads numbers with zeros.
bool is_zero_padded(const Field& field);

}  // namespace spile::filter
