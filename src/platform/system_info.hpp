#pragma once

#include <ctime>
#include <string>

namespace spile::platform {

/// The operating system, its release, the processor architecture and the C library. No host name.
std::string describe_operating_system();

/// `text` in lower case, by Unicode's simple mapping.
std::u16string to_lower_case(std::u16string text);

/// The current time in the local time zone.
std::tm get_local_time();

}  // namespace spile::platform
