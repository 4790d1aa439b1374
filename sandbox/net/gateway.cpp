// Classic RFC: the records of a conversation.

#include <fmt/format.h>

#include "rfc/native/appc.hpp"
#include "rfc/native/hello.hpp"
#include "rfc/native/ni.hpp"
#include "sandbox/net/rfc_session.hpp"
#include "sandbox/net/servers.hpp"
#include "sandbox/net/snc.hpp"

namespace spile::sandbox {
namespace {

namespace wire = rfc::native;
using wire::AppcHeader;
using Record = wire::Function;
using Clock = std::chrono::steady_clock;

constexpr std::size_t max_request_bytes = 64 << 20;
constexpr std::size_t trailer_bytes = 8;

class Conversation {
 public:
  Conversation(System& system, int server, const SncService* snc, Socket& socket)
      : system_(system),
        socket_(socket),
        session_(system, {.address = socket.get_local_address(), .server = server}) {
    if (snc != nullptr) snc_.emplace(*snc);
  }

  void run() {
    try {
      exchange_hello();
      while (true) handle_record(next_frame());
    } catch (const ConnectionError& error) {
      write_frame(socket_, wire::as_bytes(format_error_text(error.problem(), 728, "SAP-Gateway")));
    }
  }

 private:
  Bytes read_frame() {
    const Bytes frame = sandbox::read_frame(socket_, frame_);
    system_.pace_receiving(static_cast<std::int64_t>(frame.size() + wire::ni::prefix_size));
    if (wire::as_text(frame) == wire::ni::ping) write_frame(socket_, wire::as_bytes(wire::ni::pong));
    return frame;
  }

  static bool is_keepalive(Bytes frame) {
    return wire::as_text(frame) == wire::ni::ping || wire::as_text(frame) == wire::ni::pong;
  }

  Bytes next_frame() {
    while (true) {
      if (const Bytes frame = read_frame(); !is_keepalive(frame)) return frame;
    }
  }

  void flush() {
    system_.pace_sending(static_cast<std::int64_t>(out_.size()));
    try {
      socket_.send(out_.bytes());
    } catch (const std::system_error&) {
      throw Disconnect();  // or a streaming call would report it as a dump
    }
    out_.clear();
  }

  void send(AppcHeader header) {
    wire::write_record(out_, with_conversation_id(header));
    flush();
  }

  AppcHeader with_conversation_id(AppcHeader header) const {
    header.conversation = id_;
    header.marker = 0;
    header.index = 1;
    return header;
  }

  void exchange_hello() {
    const Bytes frame = next_frame();
    wire::Hello::parse(frame);
    wire::ni::write(out_, frame);
    std::uint8_t* hello = out_.data() + wire::ni::prefix_size;
    std::ranges::copy(system_.settings.code_page, hello + 20);
    hello[29] = 0x0f;
    hello[55] = 0xfb;
    flush();
  }

  void handle_record(Bytes frame) {
    AppcHeader header = AppcHeader::parse(frame);
    const Bytes body = frame.subspan(AppcHeader::size);
    if (header.function != Record::Initialize && !connection_slot_)
      wire::throw_protocol_error("no conversation has been opened");
    switch (header.function) {
      case Record::Initialize:
        return open(header);
      case Record::Allocate:
        header = {.function = Record::Allocate, .info3 = 1, .info4 = 2, .info = 1};
        header.set_text_at(69, 4, system_.settings.code_page);
        return send(header);
      case Record::SetPartner:
      case Record::SapPing:
        return;
      case Record::SendData:
        append_fragment(body);
        return send({.function = Record::SendData, .info4 = 2, .info = 1});
      case Record::AsyncSendData:
        append_fragment(body);
        return;
      case Record::SapSend:
        if (snc_ && !snc_->is_established()) return accept_snc(body);
        if (append_fragment(body) > wire::max_fragment_bytes + trailer_bytes) throw Disconnect();
        [[fallthrough]];
      case Record::Receive:
        serve(request_.bytes());
        return request_.clear();
      case Record::Cancel:
        confirm_cancel();
        [[fallthrough]];
      case Record::Deallocate:
        throw Disconnect();
      default:
        wire::throw_protocol_error("an APPC function is unknown");
    }
  }

  void open(AppcHeader header) {
    static std::atomic<unsigned> conversations;
    if (((header.info2 & AppcHeader::snc_handshake_flag) != 0) != snc_.has_value()) {
      const std::string_view text = snc_ ? "SNC required for this connection" : "SNC not active on this port";
      write_frame(socket_, wire::as_bytes(format_error_text(text, 727, "SAP-Gateway")));
      throw Disconnect();
    }
    if (!connection_slot_) connection_slot_ = system_.acquire_connection_slot();
    if (!connection_slot_) {
      const auto text = fmt::format("max no of {} conversations exceeded", system_.settings.max_connections);
      write_frame(socket_, wire::as_bytes(format_error_text(text, 466, "SAP-Gateway")));
      throw Disconnect();
    }
    fmt::format_to(id_.begin(), "{:08}", 10'000'000 + ++conversations % 90'000'000);
    header.info4 = 6;
    send(header);
  }

  void accept_snc(Bytes body) {
    std::optional<Buffer> response = snc_->accept(body);
    AppcHeader header{.info2 = AppcHeader::snc_active_flag, .info = 5, .vector = 0x0c};
    if (!response) {
      rfc::snc::Frame{.type = rfc::snc::FrameType::AcceptFailed}.write(response.emplace());
      header.return_code = AppcHeader::return_code_peer_closed;
    }
    wire::write_record(out_, with_conversation_id(header), response->bytes());
    flush();
    if (header.return_code != 0) throw Disconnect();
    if (!snc_->is_established()) return;
    const std::string name = snc_->get_client_name();
    session_.set_authenticated_user(name.substr(0, name.find('@')));
  }

  /// Null without SNC.
  rfc::snc::Session* find_snc_session() {
    if (snc_ && !snc_->is_established()) wire::throw_protocol_error("data comes before the SNC handshake");
    return snc_ ? &snc_->get_session() : nullptr;
  }

  Bytes protect(Bytes fragment) {
    rfc::snc::Session* const session = find_snc_session();
    if (session == nullptr) return fragment;
    snc_frame_.clear();
    session->protect(snc_frame_, fragment);
    return snc_frame_.bytes();
  }

  /// Returns its size without SNC's frame.
  std::size_t append_fragment(Bytes fragment) {
    if (rfc::snc::Session* const session = find_snc_session())
      fragment = session->unprotect(rfc::snc::Frame::parse(fragment));
    if (request_.size() + fragment.size() > max_request_bytes)
      wire::throw_protocol_error("a request is larger than 64 MiB");
    request_.append(fragment.data(), fragment.size());
    return fragment.size();
  }

  void confirm_cancel() {
    send({.function = Record::Cancelled,
          .info3 = 8,
          .info4 = 2,
          .info = 1,
          .return_code = AppcHeader::return_code_peer_closed});
  }

  /// During a call, any client record other than a keepalive cancels the call.
  void wait(std::chrono::nanoseconds time) {
    for (const auto end = Clock::now() + time; socket_.wait_until_readable(end - Clock::now());) {
      try {
        const Bytes frame = read_frame();
        if (is_keepalive(frame)) continue;
        cancelled_ = AppcHeader::parse(frame).function == Record::Cancel;
      } catch (...) {
        cancelled_ = false;
      }
      throw Cancelled();
    }
  }

  void serve(Bytes message) try {
    const auto [reply, mode] = session_.serve(message, [this](std::chrono::nanoseconds time) { wait(time); });
    send_reply(reply, mode);
  } catch (const Cancelled&) {
    if (cancelled_) confirm_cancel();
    throw Disconnect();
  }

  void send_reply(Bytes reply, ReplyMode mode) {
    if (mode != ReplyMode::Normal) connection_slot_.reset();
    wire::Cursor in(reply);
    for (std::uint32_t number = 1; !in.empty(); ++number) {
      const Bytes fragment = protect(in.take(std::min(wire::max_fragment_bytes, in.rest().size())));
      const bool complete = in.empty() && mode != ReplyMode::CloseAfterReply;
      AppcHeader header{.function = number == 1 ? Record::SapSend : Record::Receive,
                        .time = number << 16,
                        .info3 = 1,
                        .timeout = complete ? 500 : -1,
                        .info4 = 2,
                        .sequence = 1,
                        .parameter_length = static_cast<std::uint16_t>(complete ? trailer_bytes : 0),
                        .info = static_cast<std::uint8_t>(complete ? 5 : 1),
                        .vector = static_cast<std::uint8_t>(complete      ? 0x0c
                                                            : number == 1 ? 8
                                                                          : 0),
                        .return_code = in.empty() && !complete ? AppcHeader::return_code_peer_closed : 0};
      if (snc_) header.info2 = AppcHeader::snc_active_flag;
      header.set_u32_at(48, wire::max_fragment_bytes);
      header.set_u32_at(52, 2);
      header.set_u32_at(56, fragment.size());
      header.set_u32_at(60, complete ? 1 : 0);
      header.set_text_at(69, 4, system_.settings.code_page);
      wire::write_record(out_, with_conversation_id(header), fragment);
      if (mode == ReplyMode::Truncate && in.rest().size() <= reply.size() / 2) {
        out_.resize(out_.size() - fragment.size() / 2);
        break;
      }
      if (out_.size() > 8 * wire::max_fragment_bytes) flush();
    }
    flush();
    if (mode != ReplyMode::Normal) throw Disconnect();
  }

  System& system_;
  Socket& socket_;
  Buffer frame_;
  RfcSession session_;
  std::optional<SncAcceptor> snc_;
  Buffer snc_frame_;
  System::ConnectionSlot connection_slot_;
  std::array<char, 8> id_{};
  bool cancelled_ = false;
  Buffer request_;
  Buffer out_;
};

}  // namespace

void serve_gateway(System& system, int server, const SncService* snc, Socket& socket) {
  Conversation(system, server, snc, socket).run();
}

}  // namespace spile::sandbox
