#pragma once

#include "pipeline/compare/copy_row.hpp"
#include "pipeline/compare/mismatch_filter.hpp"
#include "pipeline/context.hpp"

namespace spile::pipeline {

/// How SAP and the copy disagree on one key.
struct Difference {
  using Kind = RowDifference::Kind;
  using Value = RowDifference::Value;

  Kind kind = Kind::Missing;
  std::string_view key;
  bool tagged = false;        ///< the RowClassifier returned Tag for the copy's row
  std::vector<Value> values;  ///< the differing values, if `keeps_values` is set
  bool is_collision = false;  ///< a Missing row whose key, as the copy stores it, is that of another SAP row
};

/// Compares SAP's rows, after the target's conversions, with the copy's rows. Only those that may
/// differ are sorted.
class Comparison {
 public:
  enum class RowAction { Skip, Include, Tag };
  using RowClassifier = std::function<RowAction(std::string_view key, const CopyRow& row)>;

  /// Compares the keys and `fields`. Unless `keeps_values`, only a 64-bit digest of each row is stored.
  Comparison(CopyContext& context, const std::vector<std::string>& fields, bool keeps_values = false);

  /// Returns the row count. Rows that cannot be read or converted go to `rejects`. With `sorted_keys`, rows
  /// with other keys are skipped.
  std::int64_t add_sap(filter::Condition condition, const std::shared_ptr<Rejects>& rejects,
                       const std::function<void(std::int64_t)>& progress = {},
                       const std::vector<std::string>* sorted_keys = nullptr);
  /// Call it after add_sap(). Adds the logon client's rows that are not soft-deleted and that `classify` does
  /// not skip. `classify` may read the fields of `conditions`; throws UsageError if the copy lacks one.
  void add_copy(const std::vector<const filter::Condition*>& conditions, const RowClassifier& classify);

  /// In order of key.
  void for_each_difference(const std::function<void(const Difference&)>& visit);

 private:
  void add(char side, const RecordLayout& layout, const RecordBatch& rows,
           const std::function<RowAction(std::string_view, std::int64_t)>& classify);
  std::vector<Difference::Value> find_differing_values(std::string_view sap, std::string_view copy) const;

  CopyContext& context_;
  RecordLayout source_;  ///< the key, then the other fields
  bool keeps_values_;
  std::string client_;  ///< in key encoding, if the copy has that column
  MismatchFilter records_;
};

/// Looks up single keys in SAP. After construction it does not access the target, which a load may be using.
class KeyLookup {
 public:
  /// read_rows() reads `fields` besides the key.
  KeyLookup(CopyContext& context, filter::Condition where, std::vector<const Field*> fields = {});

  /// Visits SAP's rows that have one of the sorted `keys` and meet `where`, as the target would store them.
  void read_rows(const std::vector<std::string>& keys,
                 const std::function<void(const std::string& key, const CopyRow& row)>& visit) const;

  /// The subset of the sorted `keys` for which SAP may have a row that meets `where`.
  std::vector<std::string> find_existing(const std::vector<std::string>& keys) const;
  /// Visits the keys of `rows`, which have the lookup's columns, as the copy spells them.
  void for_each_converted_key(const RecordBatch& rows,
                              const std::function<void(const std::string&)>& visit) const;
  /// Selects the rows with the sorted `keys`. Where those do not tell SAP's keys, it reads and converts
  /// SAP's.
  filter::Condition make_exact_condition(const std::vector<std::string>& keys) const;

 private:
  CopyContext& context_;
  filter::Condition where_;
  std::vector<const Field*> fields_;
  RecordLayout source_;  ///< the key, then `fields_`
  std::shared_ptr<Rejects> rejects_;
  BatchConverter convert_;
};

/// The fields of `conditions`. Throws UsageError if one of them is not copied.
std::vector<const Field*> list_copied_fields(const CopyContext& context,
                                             const std::vector<const filter::Condition*>& conditions);

/// Counts bad rows, and neither lists them nor fails.
std::shared_ptr<Rejects> make_silent_rejects();

}  // namespace spile::pipeline
