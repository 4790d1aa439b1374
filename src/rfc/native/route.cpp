#include "rfc/native/route.hpp"

#include <fmt/format.h>

#include "common/text.hpp"
#include "rfc/failure.hpp"
#include "rfc/native/ni.hpp"

namespace spile::rfc::native {
namespace {

constexpr std::size_t max_routers = 32;
constexpr int route_denied = -94;

[[noreturn]] void throw_usage_error(std::string_view reason) {
  throw UsageError({.problem = fmt::format("the saprouter string {}", reason),
                    .remedy = "write /H/host[/S/port][/W/password] for each router"});
}

}  // namespace

std::string Hop::name() const { return (host.contains(':') ? "[" + host + "]" : host) + ":" + service; }

std::vector<Hop> parse_route(std::string_view text) {
  if (text.empty()) return {};
  if (!text.starts_with('/')) throw_usage_error("does not start with /H/");
  std::vector<std::string> parts = split(text.substr(1), '/');
  if (parts.back().empty()) parts.pop_back();
  if (parts.size() % 2 == 1 && upper(parts.back()) == "H") parts.pop_back();
  if (parts.empty() || parts.size() % 2 == 1) throw_usage_error("is incomplete");
  std::vector<Hop> routers;
  for (std::size_t i = 0; i < parts.size(); i += 2) {
    const std::string segment_type = upper(parts[i]);
    const std::string& value = parts[i + 1];
    if (value.empty() || value.contains('\0')) throw_usage_error("has an empty part");
    if (segment_type == "H") {
      routers.push_back({.host = value, .service = "3299"});
    } else if (routers.empty()) {
      throw_usage_error("does not start with /H/");
    } else if (segment_type == "S") {
      routers.back().service = value;
    } else if (segment_type == "W" || segment_type == "P") {
      routers.back().password = value;
    } else {
      throw_usage_error("has a part other than /H/, /S/, /W/ and /P/");
    }
  }
  if (routers.size() > max_routers) throw_usage_error(fmt::format("names more than {} routers", max_routers));
  return routers;
}

std::string format_route(std::span<const Hop> routers) {
  std::string name;
  for (const Hop& router : routers) name += fmt::format("/H/{}/S/{}", router.host, router.service);
  return name;
}

void write_route(Buffer& out, std::span<const Hop> hops) {
  Buffer entries;
  std::size_t first_size = 0;
  for (const Hop& hop : hops) {
    Writer(entries).text(hop.host).u8(0).text(hop.service).u8(0).text(hop.password).u8(0);
    if (first_size == 0) first_size = entries.size();
  }
  Writer to(out);
  to.write_padded("NI_ROUTE", 9, 0).u8(2).u8(40).u8(hops.size()).fill(3).u8(hops.size() - 1);
  to.u32(entries.size()).u32(first_size).bytes(entries.bytes());
}

void check_route_response(Bytes response, std::span<const Hop> hops) {
  if (as_text(response) == ni::pong) return;
  if (!as_text(response).starts_with("NI_RTERR"))
    throw_protocol_error("the response is not from an SAProuter");
  Cursor in(response);
  const auto code = static_cast<std::int32_t>(in.skip(12).u32());
  std::string reason = ni::parse_error(in.skip(4).rest()).message;
  for (const Hop& hop : hops) reason = redact_values(std::move(reason), {hop.password});
  const bool denied = code == route_denied;
  using enum ConnectionError::Cause;
  throw ConnectionError(
      denied                                ? Unsupported
      : is_connection_limit_message(reason) ? Busy
                                            : Lost,
      {.problem = fmt::format("the SAProuter {} could not open a route to {}: {} (code {})",
                              hops.front().name(), hops.back().name(), sanitize_message(reason), code),
       .remedy = denied ? "check the route's password, and ask for an entry in the router's saprouttab"
                        : "check the hosts and ports as the routers see them"});
}

}  // namespace spile::rfc::native
