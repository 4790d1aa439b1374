#include "sandbox/net/rfc_session.hpp"

#include "common/text.hpp"
#include "rfc/native/scramble.hpp"

namespace spile::sandbox {

using namespace rfc::native;
using Clock = std::chrono::steady_clock;

bool RfcSession::log_on(const Request& request) {
  const auto get_value = [&](Tag tag) {
    return request.records.contains(tag) ? request.records.at(tag) : Bytes();
  };
  session_.compresses = (Cursor(get_value(Tag::Flags)).u32() & 2) != 0;
  session_.guid = as_text(get_value(Tag::Guid));
  session_.language = request.text(Tag::Language);
  std::string user = request.text(Tag::User);
  std::optional<std::string> password = "";
  if (!get_value(Tag::Password).empty()) {
    password = from_latin1(as_bytes(unscramble(get_value(Tag::Password))));
  } else if (authenticated_user_ && (user.empty() || upper(user) == upper(*authenticated_user_))) {
    user = *authenticated_user_;
    password.reset();
  }
  const std::string logon_error = system_.log_on(request.text(Tag::Client), user, password, session_.server);
  is_logged_on_ = logon_error.empty();
  is_logged_on_ ? write_attributes(reply_, system_, session_, true)
                : write_logon_failure(reply_, system_, session_, logon_error);
  return is_logged_on_;
}

RfcSession::Response RfcSession::serve(Bytes message,
                                       const std::function<void(std::chrono::nanoseconds)>& wait) {
  const auto start = Clock::now();
  const bool is_logon = !is_logged_on_;
  if (is_logon && !session_.is_websocket) {
    if (!as_text(message).starts_with(logon_magic)) throw_protocol_error("the first message is no logon");
    message = message.subspan(logon_magic.size());
  }
  const Request request(message, is_logon);
  reply_.clear();
  if (is_logon && !log_on(request)) return {reply_.bytes(), ReplyMode::CloseAfterReply};
  if (!is_logon) system_.count(&Counters::calls);

  std::map<std::string, OutputTable> streamed;
  const auto open_table = [&](const Parameter& parameter) -> TextRowSink {
    auto& table = streamed.try_emplace(parameter.name, parameter.layout, session_.compresses).first->second;
    return [&table](std::u16string_view row) {
      table.add({reinterpret_cast<const std::uint8_t*>(row.data()), 2 * row.size()});
    };
  };
  try {
    Invocation call(system_, system_.function(request.text(Tag::Function)), {wait, open_table});
    request.bind_input(call);
    system_.run(call);
    write_result(reply_, request, call, session_, streamed, Clock::now() - start);
    return {reply_.bytes(), call.truncate_reply ? ReplyMode::Truncate : ReplyMode::Normal};
  } catch (const ServerError& error) {
    write_failure(reply_, error.details(), is_logon);
    const bool ends_session = system_.record_failure(error) && system_.settings.guesses.dump_ends_connection;
    return {reply_.bytes(), ends_session ? ReplyMode::CloseAfterReply : ReplyMode::Normal};
  }
}

}  // namespace spile::sandbox
