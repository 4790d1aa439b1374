// Everything that the clients read from a peer. The first byte picks the decoder.
#include <cstdlib>
#include <vector>

#include "rfc/native/hello.hpp"
#include "rfc/native/lzh.hpp"
#include "rfc/native/message_server.hpp"
#include "rfc/native/outline.hpp"
#include "rfc/native/reply.hpp"
#include "rfc/native/tags.hpp"
#include "rfc/soap/envelope.hpp"
#include "rfc/websocket/reply_scanner.hpp"

namespace {

using namespace spile;
using namespace spile::rfc;
using namespace spile::rfc::native;
using Role = Parameter::Role;

Call make_call() {
  const Layout mixed{{"C", Type::Char, 3}, {"N", Type::Numc, 2}, {"I", Type::Int4}, {"P", Type::Packed, 3, 1},
                     {"X", Type::Raw, 2},  {"D", Type::Date},    {"T", Type::Time}, {"F", Type::Float}};
  Rows sent(mixed);
  sent.add();
  Call call{.function = "F", .max_reply_bytes = 1 << 22};
  call.add("DATA", Role::Table, Rows(Layout{{"WA", Type::Char, 8}})).add("FIELDS", Role::Table, sent);
  call.add("ET_DATA", Role::ExportLines).add("S", Role::Export, Rows(mixed));
  call.add("C", Role::Export, Rows(Layout{{"", Type::Char, 4}}))
      .add("G", Role::Export, Rows(Layout{{"", Type::String}}));
  return call.add("Y", Role::Export, Rows(Layout{{"", Type::XString}}));
}

/// Random bytes hardly ever close a record with its tag, so this makes records of tag, one byte of length,
/// value.
Buffer make_tagged_message(Bytes input) {
  Buffer message;
  TagWriter to(message);
  to.bytes(Tag::Success);
  for (Cursor in(input); in.rest().size() >= 3;) {
    const auto tag = static_cast<Tag>(in.u16());
    const std::size_t size = in.u8();
    to.bytes(tag, in.take(std::min(size, in.rest().size())));
  }
  to.end();
  return message;
}

/// However the bytes are split, the scanner must find the end exactly when the whole of them has one.
void scan_websocket_reply(Bytes input) {
  outline_message(input);
  const bool is_complete = websocket::ReplyScanner().is_complete(input);
  websocket::ReplyScanner scanner;
  bool has_found_end = false;
  for (std::size_t size = 0; !has_found_end && size < input.size();) {
    size = std::min<std::size_t>(size + 1 + input[size] % 8, input.size());
    has_found_end = scanner.is_complete(input.first(size));
  }
  if (has_found_end != is_complete) std::abort();
}

void decode(std::uint8_t choice, Bytes input, Reply& reply) {
  static const Call call = make_call();
  std::vector<std::uint8_t> copy(input.begin(), input.end());
  switch (choice % 9) {
    case 0: {
      ReplyAssembler assembler;
      assembler.start(call.max_reply_bytes);
      assembler.add(input);
      parse_disconnect_reason(assembler.message());
      decode_reply(assembler.message(), call, reply);
      break;
    }
    case 1: {
      const Buffer message = make_tagged_message(input);
      std::vector<std::uint8_t> exact(message.bytes().begin(), message.bytes().end());
      decode_reply(exact, call, reply);
      break;
    }
    case 2: {
      std::vector<std::uint8_t> plain(get_inflated_size(input));
      inflate(copy, plain);
      break;
    }
    case 3:
      soap::read_response(
          "<Envelope><Body><F.Response>" + std::string(as_text(input)) + "</F.Response></Body></Envelope>",
          call, reply);
      break;
    case 4:
      soap::extract_html_text(as_text(input)), soap::read_response(as_text(input), call, reply);
      break;
    case 5:
      parse_servers(input);
      break;
    case 6: {
      Buffer plain;
      soap::gunzip(as_text(input), call, plain);
      break;
    }
    case 7:
      scan_websocket_reply(input);
      scan_websocket_reply(make_tagged_message(input).bytes());
      break;
    default:
      check_route_response(input, std::vector<Hop>{{"a", "1", "x"}, {"b", "2"}}), Hello::parse(input);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  try {
    Reply reply;
    decode(data[0], {data + 1, size - 1}, reply);
    for (const auto& [name, rows] : reply.outputs) {
      for (const Component& component : rows.layout().components()) rows.text(rows.size() - 1, component);
    }
  } catch (const ConnectionError&) {  // NOLINT(bugprone-empty-catch): rejecting the input is valid
  } catch (const DataError&) {        // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
