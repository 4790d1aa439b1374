#pragma once

#include "scan/call/interface.hpp"

namespace spile::call {

/// The output parameters that form the result: one table or structure, or several scalars and structures.
/// The latter are flattened into one row, with the fields NAME and NAME_FIELD.
class Outputs {
 public:
  /// Throws UsageError for an input parameter, and for a table among several parameters.
  Outputs(Interface& interface, const std::vector<std::string>& names);

  const std::vector<const Parameter*>& get_parameters() const { return parameters_; }
  const std::string& get_name() const { return name_; }
  const Table& get_row_type() const { return row_type_; }

  /// Returns the result in `reply`, with a component for each field of get_row_type(). It is valid until
  /// the next call. Throws DataError for rows that are shorter than their layout.
  const rfc::Rows& extract_rows(const rfc::Reply& reply);

 private:
  bool is_flattened() const {
    return parameters_.size() > 1 || parameters_.front()->shape == Parameter::Shape::Scalar;
  }
  void append_fields(const Parameter& parameter);

  std::string function_;
  std::vector<const Parameter*> parameters_;
  std::string name_;
  Table row_type_;
  rfc::Rows flattened_row_;
};

}  // namespace spile::call
