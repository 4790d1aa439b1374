#include "spile/version.hpp"

namespace spile {

std::string_view version() { return SPILE_VERSION; }

}  // namespace spile
