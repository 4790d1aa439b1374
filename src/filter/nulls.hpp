#pragma once

#include "filter/condition.hpp"

/// Readers deliver a NULL in SAP's database as the initial value, so that is what it means in a Condition.
/// In SAP it satisfies no comparison.
namespace spile::filter {

bool may_hold_null(const Table& table, const Field& field);

/// Adds the fields for which one of the conjuncts of `condition` rules out the initial value.
void collect_non_initial_fields(const Condition& condition, std::vector<const Field*>& fields);

/// `condition` for SAP: with `OR FIELD IS NULL` on each test that the initial value passes. Rows in which
/// one of `non_initial` is NULL are not needed.
Condition add_null_tests(Condition condition, const Table& table, std::vector<const Field*> non_initial = {});

}  // namespace spile::filter
