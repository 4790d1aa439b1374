#pragma once

#include <map>

#include "catalog/connection_pool.hpp"
#include "spile/table.hpp"

namespace spile::call {

/// A parameter with its type, which is flat.
struct Parameter {
  enum class Shape { Scalar, Structure, Table };

  std::string name;
  char direction = 'I';  ///< Import, Export, Changing or Tables
  Shape shape = Shape::Scalar;
  Table type;  ///< a field for each component of the layout
  rfc::Layout layout;
};

/// The metadata of a function. Types are fetched only for the parameters that are used, so others may have
/// unsupported types. Not thread-safe.
class Interface {
 public:
  /// Throws UsageError if there is no such function.
  Interface(ConnectionPool& pool, std::string_view function);

  const std::string& function() const { return function_; }

  /// `name` is case-insensitive. Throws UsageError for an unknown name, and for a type that is not flat.
  const Parameter& parameter(std::string_view name);

  /// The names of the output tables, except BAPI messages.
  std::vector<std::string> get_result_tables() const;
  /// The names of the exporting and changing parameters that are not tables.
  std::vector<std::string> get_exported_values() const;
  std::vector<std::string> get_required_imports() const;
  /// The structures and tables in which a BAPI reports failure.
  std::vector<const Parameter*> get_message_parameters();

 private:
  struct Declaration {
    char direction;
    char abap_type;
    std::string type;
    std::string field;
    int bytes;
    int decimals;
    bool optional;
  };
  Parameter resolve(const std::string& name, const Declaration& declaration);

  ConnectionPool& pool_;
  std::string function_;
  std::map<std::string, Declaration> declarations_;
  std::map<std::string, Parameter> resolved_;
};

}  // namespace spile::call
