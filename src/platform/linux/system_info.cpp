#include "platform/system_info.hpp"

#include <fmt/format.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <clocale>
#include <cwctype>

namespace spile::platform {

std::string describe_operating_system() {
  utsname names{};
  ::uname(&names);
  return fmt::format("{} {} {}, glibc {}", names.sysname, names.release, names.machine,
                     ::gnu_get_libc_version());
}

std::u16string to_lower_case(std::u16string text) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  for (char16_t& unit : text)
    unit = static_cast<char16_t>(unicode != nullptr ? towlower_l(unit, unicode) : std::towlower(unit));
  return text;
}

std::tm get_local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  ::localtime_r(&now, &local);
  return local;
}

}  // namespace spile::platform
