#include "sandbox/net/snc.hpp"

#include <fmt/format.h>

#include "spile/error.hpp"

namespace spile::sandbox {

using namespace rfc::snc;

SncService::SncService(const Settings& settings) try
    : provider(load_provider(settings.snc_library)),
      name(parse_name(settings.snc_name)),
      levels{static_cast<Level>(settings.snc_min_level), static_cast<Level>(settings.snc_max_level),
             static_cast<Level>(settings.snc_max_level)} {
  const platform::GssContext probe(provider.library, name);
} catch (const platform::GssError& error) {
  throw UsageError(
      {fmt::format("the sandbox has no key for the SNC name {}: {}", settings.snc_name, error.what()),
       "with Kerberos, set KRB5_KTNAME to a keytab that holds this principal"});
}

SncAcceptor::SncAcceptor(const SncService& service)
    : service_(service),
      context_(std::make_shared<platform::GssContext>(service.provider.library, service.name)) {}

// The mechanism id and the name in the first frame are not checked, since some clients always send SAP's.
std::optional<Buffer> SncAcceptor::accept(Bytes body) try {
  const Frame request = Frame::parse(body);
  if (request.type != FrameType::Init)
    rfc::native::throw_protocol_error("data comes before the SNC handshake");
  const Level level =
      std::clamp(Levels::decode(request.flags).used, service_.levels.minimum, service_.levels.maximum);
  const platform::GssBuffer token = context_->advance(request.token);
  if (context_->is_established()) session_.emplace(context_, service_.provider.mechanism_id, level);
  Frame response{.type = FrameType::AcceptAck, .mechanism_id = service_.provider.mechanism_id};
  if (!token.bytes.empty()) {
    response.type = FrameType::Accept;
    response.flags = service_.levels.encode();
    response.token = token.bytes;
    response.data = rfc::native::as_bytes(service_.provider.adapter);
  }
  Buffer out;
  response.write(out);
  return out;
} catch (const platform::GssError&) {
  return std::nullopt;
}

}  // namespace spile::sandbox
