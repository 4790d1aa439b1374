#pragma once

#include "gil.hpp"
#include "spile/spile.hpp"

/// The API's structures and errors as the package's own classes. All need the GIL.
namespace spile::python {

/// Replaces invalid UTF-8, which SAP's text may contain.
nb::object to_python(const std::string& text);
/// A message for users: with secrets redacted, and options spelled as keyword arguments.
nb::object format_message(const std::string& text);

nb::object to_python(const Identity& identity);
nb::object to_python(const Table& table);
nb::object to_python(const TableEntry& entry);
nb::object to_python(const BadRow& row);
nb::object to_python(const Notice& notice);
nb::object to_python(const RowDifference& difference);
nb::object make_report(const Read& read);

template <class Value>
nb::list to_python(const std::vector<Value>& values) {
  nb::list list;
  for (const Value& value : values) list.append(to_python(value));
  return list;
}

/// Sets the Python exception for a Spile error, and rethrows other exceptions.
void translate_exception(const std::exception_ptr& failure, void* unused);

}  // namespace spile::python
