#include "rfc/native/client.hpp"

#include <fmt/format.h>

#include <random>

#include "rfc/native/channel.hpp"
#include "rfc/native/hello.hpp"
#include "rfc/native/logon.hpp"
#include "rfc/native/message_server.hpp"
#include "rfc/native/ni.hpp"
#include "rfc/native/outline.hpp"
#include "rfc/native/reply.hpp"
#include "rfc/snc/handshake.hpp"

namespace spile::rfc::native {
namespace {

using Cause = ConnectionError::Cause;

constexpr std::chrono::milliseconds close_timeout{250};
constexpr std::uint32_t allocation_failure_retry = 2;

class Client final : public Connection {
 public:
  Client(const ConnectionParams& params, const Address& address, const std::stop_token& stop)
      : channel_(params, address.routers, address.server, stop),
        profile_(address.profile),
        timeout_(params.call_timeout) {
    channel_.begin_step("greeting the gateway", params.connect_timeout, stop);
    exchange_hello();
    params.report_step("gateway", fmt::format("{}, code page {}", channel_.peer(), unicode_code_page));
    channel_.begin_step("opening a conversation", params.connect_timeout, stop);
    open_conversation(address);
    params.report_step("conversation", fmt::format("with instance {:02}", address.instance));
    if (address.snc) {
      channel_.begin_step("establishing SNC", params.connect_timeout, stop);
      establish_snc(*address.snc);
    }
    channel_.begin_step("logging on", params.logon_timeout, stop);
    log_on(params, address.snc && address.snc->uses_single_sign_on);
    system_.protection = snc_ ? snc::describe_protection(*address.snc, snc_->get_level())
                              : Protection{false, "RFC without SNC"};
    params.report_step("logon", params.describe_user());
  }

  ~Client() override {
    if (usable_) close_conversation(false);
  }

  void call(const Call& call, Reply& reply, std::stop_token stop) override {
    if (stop.stop_requested()) throw Cancelled();
    channel_.begin_step("calling " + call.function, timeout_, std::move(stop));
    if (!usable_) channel_.fail(Cause::Lost, "was no longer connected");
    message_.clear();
    write_call(message_, call, profile_);

    usable_ = false;
    try {
      send_message();
      receive_message(call.max_reply_bytes);
    } catch (const Error&) {
      close_conversation(true);
      throw;
    }
    if (const auto reason = assembler_.find_disconnect_reason()) {
      throw_closed_by_peer(assembler_.last_header(), *reason);
    }
    ReplyStatus status =
        channel_.with_error_context([&] { return decode_reply(assembler_.message(), call, reply); });
    reply.wire_bytes = assembler_.wire_bytes();
    usable_ = !assembler_.is_closed_by_peer() && status.keeps_session();
    if (status.failure) throw_server_error(call.function, std::move(*status.failure));
  }

  bool is_usable() const override { return usable_; }
  const SystemInfo& system() const override { return system_; }

 private:
  void exchange_hello() {
    const std::size_t start = ni::begin(frames_);
    Hello{.program = std::string(program_name), .host = platform::get_local_host_name()}.write(frames_);
    ni::end(frames_, start);
    channel_.send(frames_.bytes());
    const Bytes payload = channel_.receive();
    const Hello response = channel_.with_error_context([&] { return Hello::parse(payload); });
    if (response.return_code != 0) {
      channel_.fail(Cause::Busy, "rejected the connection",
                    fmt::format("return code {}", response.return_code));
    }
    if (response.code_page != unicode_code_page) {
      throw UnsupportedCodePageError(
          {.problem = fmt::format(
               "{} uses code page {}, and the native client speaks only {} (Unicode, little-endian)",
               channel_.peer(), sanitize_message(response.code_page), unicode_code_page),
           .remedy = "install SAP's NW RFC SDK and set SAPNWRFC_HOME, or connect through SOAP with "
                     "--sap https://USER@HOST:PORT?client=NNN"});
    }
  }

  void open_conversation(const Address& address) {
    const std::string& partner = address.partner.empty() ? address.server.host : address.partner;
    frames_.clear();
    write_initialize(frames_, partner, address.instance,
                     fmt::format("{:08X}{:08X}{:08X}{:08X}", random_(), random_(), random_(), random_()),
                     address.snc != nullptr);
    channel_.send(frames_.bytes());
    conversation_ = Conversation(expect_record(Function::Initialize));
    frames_.clear();
    conversation_.write_set_partner(frames_, partner);
    conversation_.write_allocate(frames_);
    channel_.send(frames_.bytes());
    expect_record(Function::Allocate);
  }

  void establish_snc(const snc::Settings& settings) {
    const auto make_record = [&](const snc::Frame& frame) {
      Buffer body, record;
      frame.write(body);
      conversation_.write_snc_handshake(record, body.bytes());
      return record;
    };
    const auto exchange = [&](const snc::Frame& frame) {
      snc::Frame redacted = frame;
      redacted.token = {};  // a ticket allows offline attacks on the server's key
      channel_.send(make_record(frame).bytes(), make_record(redacted).bytes());
      receive_message(max_logon_reply_bytes);
      if (assembler_.is_closed_by_peer() && !snc::is_frame(assembler_.message()))
        throw_closed_by_peer(assembler_.last_header(), assembler_.find_disconnect_reason().value_or(""),
                             snc::rejection_remedy);
      return Bytes(assembler_.message());
    };
    snc_ = snc::run_handshake(settings, exchange, channel_, channel_.get_wait());
  }

  /// Empty without SNC.
  Conversation::Protect make_protector() {
    if (!snc_) return {};
    return [this](Buffer& out, Bytes fragment) { snc_->protect(out, fragment); };
  }

  void log_on(const ConnectionParams& params, bool uses_single_sign_on) {
    const auto make_frames = [&](const Logon& logon, const Conversation::Protect& protect) {
      Buffer message, out;
      write_logon(message, logon);
      conversation_.write_message(out, message.bytes(), protect);
      return out;
    };
    Logon logon = make_logon(params, profile_);
    logon.is_snc_password_logon = snc_ && !uses_single_sign_on;
    channel_.send(
        make_frames(uses_single_sign_on ? logon : add_password(logon, params), make_protector()).bytes(),
        make_frames(logon, {}).bytes());
    const std::string_view hint = uses_single_sign_on
                                      ? "single sign-on needs this SNC name in the user's record (SU01), and "
                                        "snc_sso=0 sends the password instead"
                                      : "";
    receive_message(max_logon_reply_bytes);

    if (const auto reason = assembler_.find_disconnect_reason()) {
      const AppcHeader& header = assembler_.last_header();
      if (header.return_code != AppcHeader::return_code_peer_closed) throw_closed_by_peer(header, *reason);
      throw_logon_error(params.describe_user(), reason->empty() ? "it gave no reason" : *reason, hint);
    }
    Reply reply;
    ReplyStatus status =
        channel_.with_error_context([&] { return decode_reply(assembler_.message(), {}, reply); });
    const auto& failure = status.failure;
    if (failure && failure->name == no_authority_error && assembler_.is_closed_by_peer())
      throw_server_error("RFCPING", *failure);
    if (const auto reason = find_logon_rejection(status))
      throw_logon_error(params.describe_user(), *reason, hint);
    if (assembler_.is_closed_by_peer()) throw_closed_by_peer(assembler_.last_header(), "");
    system_ = complete_system_info(std::move(status.system), params);
    usable_ = true;
  }

  AppcHeader expect_record(Function function) {
    for (;;) {
      const Bytes record = channel_.receive();
      const AppcHeader header = channel_.with_error_context([&] { return AppcHeader::parse(record); });
      if (header.return_code != 0 || header.sap_return_code != 0) {
        throw_closed_by_peer(header, parse_disconnect_reason(record.subspan(AppcHeader::size)).value_or(""));
      }
      if (header.function == function) return header;
      if (header.function != Function::SapPing)
        channel_.fail(Cause::Protocol, "sent an unexpected APPC record");
    }
  }

  void send_message() {
    frames_.clear();
    trace_message("request", message_.bytes());
    std::size_t sent = 0;
    for (const std::size_t ack_offset :
         conversation_.write_message(frames_, message_.bytes(), make_protector())) {
      channel_.send(frames_.bytes().subspan(sent, ack_offset - sent));
      expect_record(Function::SendData);
      channel_.reset_deadline();
      sent = ack_offset;
    }
    channel_.send(frames_.bytes().subspan(sent));
  }

  void receive_message(std::size_t limit) {
    for (assembler_.start(limit, snc_ ? &*snc_ : nullptr); !assembler_.complete();) {
      const Bytes record = channel_.receive();
      if (channel_.with_error_context([&] { return assembler_.add(record); })) channel_.reset_deadline();
    }
    if (!snc::is_frame(assembler_.message())) trace_message("reply", assembler_.message());
  }

  /// Without SNC, the trace already has the message in its records.
  void trace_message(std::string_view event, Bytes message) const {
    snc_ ? channel_.write_trace(event, message, outline_message)
         : channel_.write_outline(event, message, outline_message);
  }

  [[noreturn]] void throw_closed_by_peer(const AppcHeader& header, std::string_view reason,
                                         std::string remedy = "") const {
    const bool busy = header.return_code == allocation_failure_retry || is_connection_limit_message(reason);
    channel_.fail(busy ? Cause::Busy : Cause::Lost, "ended the conversation",
                  fmt::format("{}{}return codes {} and {}", reason, reason.empty() ? "" : ", ",
                              header.return_code, header.sap_return_code),
                  std::move(remedy));
  }

  /// Logs off or, with `cancel`, aborts the running call in SAP.
  void close_conversation(bool cancel) noexcept {
    if (!channel_.is_at_frame_boundary()) return;
    try {
      channel_.begin_step(cancel ? "cancelling" : "logging off", close_timeout, {});
      frames_.clear();
      cancel ? conversation_.write_cancel(frames_) : conversation_.write_deallocate(frames_);
      channel_.send(frames_.bytes());
      if (!cancel) return;
      // Closing with unread data resets the connection, and the gateway might never see the record.
      while (AppcHeader::parse(channel_.receive()).function != Function::Cancelled) continue;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): closing the socket also ends it
    }
  }

  Channel channel_;
  Profile profile_;
  std::chrono::milliseconds timeout_;
  std::random_device random_;
  Conversation conversation_;
  std::optional<snc::Session> snc_;
  SystemInfo system_;
  Buffer message_;
  Buffer frames_;
  ReplyAssembler assembler_;
  bool usable_ = false;
};

}  // namespace

std::unique_ptr<Connection> connect(const ConnectionParams& params, Address address,
                                    std::size_t connection_index, const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled();
  if (!address.group.empty()) {
    const ApplicationServer server =
        pick_server(params, address.routers, address.server, address.group, connection_index, stop);
    if (address.partner.empty()) address.partner = server.host;
    address.server = {server.address.empty() ? server.host : server.address,
                      std::to_string(server.dispatcher_port - first_dispatcher_port +
                                     (address.snc ? first_snc_gateway_port : first_gateway_port))};
    address.instance = server.dispatcher_port % 100;
  }
  return std::make_unique<Client>(params, address, stop);
}

}  // namespace spile::rfc::native
