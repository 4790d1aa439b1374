#include "rfc/snc/handshake.hpp"

#include <fmt/format.h>

#include "platform/blocking_call.hpp"
#include "rfc/failure.hpp"

namespace spile::rfc::snc {
namespace {

using Cause = ConnectionError::Cause;
using platform::GssContext;

constexpr int max_round_trips = 16;

/// The first frame names the server that the client expects.
Buffer make_extension(const Settings& settings) {
  const platform::GssBuffer name = settings.provider.library.export_name(settings.partner_name);
  Buffer extension;
  native::Writer(extension)
      .u32(1)
      .u16(2 + name.bytes.size())
      .u16(settings.provider.mechanism_id)
      .bytes(name.bytes);
  return extension;
}

/// The announcement is not authenticated, so it can raise the level but never lower it.
void apply_server_levels(Levels& own, Levels server, const StepContext& step) {
  if (server.maximum < own.minimum) {
    step.fail(
        Cause::Unsupported, "offers too little protection",
        fmt::format("at most level {}", static_cast<int>(server.maximum)),
        "have snc/data_protection/max raised in SAP, or set snc_qop to that level, which does not encrypt");
  }
  own.used = std::max(own.used, server.minimum);
}

void check_services(const GssContext& context, Level level) {
  if (!context.has_mutual_authentication())
    throw platform::GssError("the server has not proved its identity");
  if ((level >= Level::Integrity && !context.has_integrity()) ||
      (level == Level::Privacy && !context.has_confidentiality()))
    throw platform::GssError(fmt::format("the mechanism cannot provide level {}", static_cast<int>(level)));
}

}  // namespace

Session run_handshake(const Settings& settings, const Exchange& exchange, const StepContext& step,
                      const platform::WaitContext& wait) try {
  auto [context, extension] = platform::run_blocking_call(
      [settings] {
        return std::pair(
            std::make_shared<GssContext>(settings.provider.library, settings.own_name, settings.partner_name),
            make_extension(settings));
      },
      wait);
  Levels levels{settings.level, Level::Privacy, settings.level};
  std::vector<std::uint8_t> server_token;
  for (int round_trip = 0; !context->is_established(); ++round_trip, extension.clear()) {
    const platform::GssBuffer token =
        platform::run_blocking_call([context, server_token] { return context->advance(server_token); }, wait);
    if (context->is_established() && token.bytes.empty()) break;
    if (round_trip == max_round_trips) step.fail(Cause::Protocol, "did not complete the SNC handshake");
    const Bytes body = exchange({.mechanism_id = settings.provider.mechanism_id,
                                 .flags = levels.encode(),
                                 .extension = extension.bytes(),
                                 .token = token.bytes,
                                 .data = native::as_bytes(settings.provider.adapter)});
    const Frame response = step.with_error_context([&] { return Frame::parse(body); });
    if (response.type != (context->is_established() ? FrameType::AcceptAck : FrameType::Accept)) {
      step.fail(Cause::Unsupported, "rejected SNC",
                fmt::format("frame type {}", static_cast<int>(response.type)), rejection_remedy);
    }
    if (response.type == FrameType::Accept)
      apply_server_levels(levels, step.with_error_context([&] { return Levels::decode(response.flags); }),
                          step);
    server_token.assign(response.token.begin(), response.token.end());
  }
  check_services(*context, levels.used);
  return {context, settings.provider.mechanism_id, levels.used};
} catch (const platform::GssError& error) {
  step.fail(Cause::Unsupported, "was not authenticated", sanitize_message(error.what()),
            "check snc_partnername and snc_myname, and that this user has credentials: a ticket from kinit, "
            "or a PSE in SECUDIR");
} catch (const std::system_error& error) {
  if (error.code() != std::errc::timed_out) throw;
  step.fail(Cause::Timeout, "was not authenticated", "the SNC library did not return in time",
            "check that its key server (KDC) is reachable, or raise --connect-timeout");
}

Protection describe_protection(const Settings& settings, Level level) {
  const std::string_view effect = level == Level::Privacy     ? "privacy"
                                  : level == Level::Integrity ? "integrity only"
                                                              : "authentication only";
  return {level == Level::Privacy,
          fmt::format("SNC with {} at level {} ({}), to {}", settings.provider.name, static_cast<int>(level),
                      effect, sanitize_message(settings.partner_name.text))};
}

}  // namespace spile::rfc::snc
