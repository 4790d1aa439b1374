#pragma once

#include "spile/error.hpp"

namespace spile {

/// The bytes of a file are damaged or use an unsupported feature. The message does not name the file.
class FormatError : public TargetError {
 public:
  explicit FormatError(std::string problem) : TargetError({.problem = std::move(problem)}) {}

  /// `operation` names the file, as in "read a.csv".
  [[noreturn]] void throw_for(const std::string& operation) const {
    throw TargetError({.problem = "cannot " + operation + ": " + problem()});
  }
};

}  // namespace spile
