#pragma once

#include "spile/editing.hpp"

namespace spile::config {

// These implement the functions of spile/editing.hpp.
ConnectionDetails describe_connection(const Options& options);
void save_connection(const std::string& name, const KeyChanges& changes);
void remove_connection(const std::string& name);

}  // namespace spile::config
