#pragma once

// For front ends that build conditions.

#include "spile/spile.hpp"

namespace spile {

/// The condition with each ? repeated as often as its parameter has values, so that a list fills `IN (?)`.
/// `sizes` has nullopt for a scalar parameter.
std::string expand_list_parameters(std::string_view condition,
                                   const std::vector<std::optional<std::size_t>>& sizes);

/// For each literal the stored values that equal it; nullopt if the field cannot hold it.
std::vector<std::optional<std::vector<std::string>>> get_stored_values(
    const System& system, const std::string& table, const std::string& field,
    const std::vector<std::string>& literals);

/// Converts the comparison of `field` with `literal` to a connective (AND or OR) and its pairs of operator
/// and stored value. There are no pairs if the field cannot hold the literal.
std::pair<std::string, std::vector<std::pair<std::string, std::string>>> convert_bound(
    const System& system, const std::string& table, const std::string& field,
    const std::string& operator_text, const std::string& literal);

}  // namespace spile
