// The server's side of an SNC connection: the handshake, then the records of a reply. The fake library
// accepts any data token, so that the input reaches the code behind the verification.
#include <cstdlib>

#include "rfc/native/outline.hpp"
#include "rfc/native/reply.hpp"
#include "rfc/snc/handshake.hpp"

namespace {

using namespace spile;
using namespace spile::rfc;
using namespace spile::rfc::native;

/// A frame of up to 255 bytes. Most get a well-formed header, which random bytes hardly ever are.
Buffer take_frame(Cursor& in) {
  const std::uint8_t type = in.u8(), flags = in.u8();
  const Bytes content = in.take(in.u8());
  Buffer frame;
  if (type >= 0xf0) {
    Writer(frame).text(type == 0xff ? "" : "SNCFRAME").bytes(content);
    return frame;
  }
  const Bytes token = content.first(std::min<std::size_t>(type >> 4, content.size()));
  snc::Frame{.type = static_cast<snc::FrameType>(type & 15),
             .flags = flags,
             .token = token,
             .data = content.subspan(token.size())}
      .write(frame);
  return frame;
}

/// Most inputs take this way, since the threads of a handshake are slow.
snc::Session skip_handshake(const snc::Settings& settings) {
  const auto context = std::make_shared<platform::GssContext>(settings.provider.library, settings.own_name,
                                                              settings.partner_name);
  context->advance({});
  return {context, settings.provider.mechanism_id, settings.level};
}

void run_connection(Cursor in) {
  static const snc::Provider provider = snc::load_provider(FAKE_GSS_LIBRARY);
  const snc::Settings settings{.provider = provider,
                               .partner_name = {std::to_string(1 + in.u8() % 4)},
                               .level = static_cast<snc::Level>(1 + in.u8() % 3)};
  Buffer frame;
  const auto exchange = [&](const snc::Frame&) { return (frame = take_frame(in)).bytes(); };
  snc::Session session = in.u8() < 16 ? snc::run_handshake(settings, exchange, StepContext({}, "peer"), {})
                                      : skip_handshake(settings);
  if (session.get_level() < settings.level) std::abort();

  ReplyAssembler assembler;
  for (assembler.start(1 << 20, &session); !assembler.complete();) {
    frame = take_frame(in);
    Buffer record;
    const std::uint8_t ending = in.u8();
    write_record(record, {.vector = ending, .return_code = ending & 1U}, frame.bytes());
    outline_frames(record.bytes());
    const std::size_t previous_size = assembler.message().size();
    assembler.add(record.bytes().subspan(4));
    if (assembler.message().size() > previous_size &&
        snc::get_frame_level(snc::Frame::parse(frame.bytes()).type) < settings.level)
      std::abort();
  }
  assembler.find_disconnect_reason();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  outline_frames({data, size});
  try {
    run_connection(Cursor({data, size}));
  } catch (const ConnectionError&) {  // NOLINT(bugprone-empty-catch): rejecting the input is valid
  }
  return 0;
}
