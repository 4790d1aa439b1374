// The SOAP client against a scripted web server.
#include <fmt/format.h>
#include <zlib.h>

#include "rfc/soap/envelope.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

using Kind = ServerError::Kind;

std::string envelope(const std::string& body) {
  return "<?xml version='1.0'?><s:Envelope xmlns:s='x'><s:Header/><s:Body>" + body + "</s:Body></s:Envelope>";
}

std::string response(int status, const std::string& body, const std::string& headers = "") {
  return fmt::format("HTTP/1.1 {} X\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(), headers, body);
}

std::string gzip(std::string plain) {
  std::string packed(plain.size() + 100, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_in = static_cast<uInt>(plain.size()),
                  .next_out = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_out = static_cast<uInt>(packed.size())};
  deflateInit2(&stream, 6, Z_DEFLATED, 31, 8, Z_DEFAULT_STRATEGY);
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

void log_on(ServerConnection& peer) {
  peer.receive_http();
  peer.send_raw(response(200, envelope("<RFC_SYSTEM_INFO.Response/>")));
}

std::string url(const ScriptedServer& server) {
  return "http://ETL@127.0.0.1:" + server.port() + "?client=1";
}

TEST(Soap, SendsEmptyTablesAndEscapesText) {
  Call call{"/SAPDS/READ"};
  call.add_text("TABLE", "<&>", 30)
      .add("DATA", Role::Table, make_text_table(8))
      .add("OUT", Role::Export, make_text_table(8));
  const std::string request =
      soap::write_request(call.add("OPTIONS", Role::TableIn, make_text_table(72, {" A = ']]>'"})));
  EXPECT_CONTAINS(request,
                  "<TABLE>&#60;&#38;&#62;</TABLE><DATA></DATA><OPTIONS><item><WA> A = "
                  "&#39;]]&#62;&#39;</WA></item></OPTIONS></f:_-SAPDS_-READ>");
}

TEST(Soap, ClassifiesFaults) {
  const struct {
    std::string fault;
    Kind kind;
    std::string name;
  } cases[] = {
      {"<faultstring>NOT_FOUND</faultstring>", Kind::Exception, "NOT_FOUND"},
      {"<faultstring>x</faultstring><detail><r:F.Exception><Name>NOT_FOUND</Name></r:F.Exception></detail>",
       Kind::Exception, "NOT_FOUND"},
      {"<faultstring>Internal Server "
       "Error</faultstring><detail><r:Error><type>TIME_OUT</type></r:Error></detail>",
       Kind::Dump, "TIME_OUT"},
      {"<faultstring>Internal Server Error</faultstring>", Kind::Abort, ""},
      {"<faultstring>RFC Authority Error</faultstring>", Kind::Exception, "RFC_NO_AUTHORITY"},
  };
  for (const auto& c : cases) {
    Reply reply;
    const auto fault =
        soap::read_response(envelope("<s:Fault>" + c.fault + "</s:Fault>"), {"F"}, reply).value();
    EXPECT_EQ(fault.kind, c.kind) << c.fault;
    EXPECT_EQ(fault.name, c.name);
  }
}

TEST(Soap, SharesOneSessionAndEndsIt) {
  const std::string rows = envelope("<F.Response><DATA><item><WA> a</WA></item></DATA></F.Response>");
  std::vector<std::string> requests;
  ScriptedServer server([&](ServerConnection& peer) {
    const std::string& request = requests.emplace_back(peer.receive_http());
    const std::string body = request.contains("<f:F") ? rows : envelope("<RFC_SYSTEM_INFO.Response/>");
    peer.send_raw(response(
        200, gzip(body.substr(0, body.size() - 5)) + gzip(body.substr(body.size() - 5)),
        "Connection: close\r\nContent-Encoding: gzip\r\nSet-Cookie: SAP_SESSIONID_TST_001=s3; path=/\r\n"));
  });
  {
    const Destination destination = resolve_destination({{"sap", url(server) + "&lang=S"}}, "pw");
    destination.connect({});
    Reply reply;
    destination.connect({})->call(Call{"F"}.add("DATA", Role::Table, make_text_table(8)), reply, {});
    EXPECT_EQ(get_column(reply["DATA"]), std::vector<std::string>{" a"});
  }
  server.finish();
  ASSERT_EQ(requests.size(), 4U);
  EXPECT_CONTAINS(requests[0], "POST /sap/bc/soap/rfc?sap-client=001&sap-language=ES ");
  EXPECT_CONTAINS(requests[0], "Authorization: Basic RVRMOnB3");
  for (int i = 1; i < 4; ++i) EXPECT_CONTAINS(requests[i], "Cookie: SAP_SESSIONID_TST_001=s3");
  EXPECT_CONTAINS(requests[3], "POST /sap/public/bc/icf/logoff");
}

TEST(Soap, ConvertsHtmlErrorPagesToMessages) {
  const std::string page =
      "<!DOCTYPE "
      "html><title>Service</title><h1><style>p{color:red}</style><script>if(a<b){}</"
      "script><h1>Service&nbsp;&amp;\n<b>more</b> " +
      std::string(password);
  const std::tuple<int, Cause, std::string> cases[] = {
      {403, Cause::Unsupported, "SICF"},     {404, Cause::Unsupported, "SICF"},
      {302, Cause::Unsupported, "redirect"}, {500, Cause::Lost, "ST22"},
      {503, Cause::Busy, "later"},           {504, Cause::Timeout, "fewer"},
      {200, Cause::Protocol, "web port"}};
  for (const auto& [status, cause, remedy] : cases) {
    ScriptedServer server([&](ServerConnection& peer) {
      peer.receive_http(), peer.send_raw(response(status, page, "Location: /again\r\n"));
    });
    const auto error = expect_throw<ConnectionError>([&] { connect(url(server)); });
    EXPECT_EQ(error.cause(), cause) << status;
    EXPECT_TRUE(error.problem().ends_with(fmt::format("HTTP status {}, Service & more ***", status)))
        << error.problem();
    EXPECT_CONTAINS(error.remedy(), remedy);
    EXPECT_EQ(server.finish(), 1);
  }
}

TEST(Soap, AttemptsARejectedLogonOnce) {
  for (const std::string& refusal :
       {response(401, "", "WWW-Authenticate: Basic\r\n"), response(200, "<html><input type=password>")}) {
    ScriptedServer server([&](ServerConnection& peer) { peer.receive_http(), peer.send_raw(refusal); });
    const Destination destination = resolve_destination({{"sap", url(server)}}, password);
    for (int i = 0; i < 3; ++i) EXPECT_THROW(destination.connect({}), LogonError);
    EXPECT_EQ(server.finish(), 1);
  }
}

TEST(Soap, FailsOnTimeoutTruncationAndOversizedReply) {
  const std::string huge = envelope("<F.Response>" + std::string(5'000'000, ' ') + "</F.Response>");
  const std::pair<Cause, std::string> cases[] = {
      {Cause::Timeout, ""},
      {Cause::Lost, response(200, huge).substr(0, 500)},
      {Cause::Protocol, response(200, huge.substr(0, 500))},
      {Cause::Protocol, response(200, std::string(500, '\0'), "Content-Encoding: gzip\r\n")},
      {Cause::TooLarge, response(200, huge)},
      {Cause::TooLarge, response(200, gzip(huge), "Content-Encoding: gzip\r\n")},
  };
  for (const auto& [cause, answer] : cases) {
    ScriptedServer server([&](ServerConnection& peer) {
      log_on(peer), peer.receive_http(), answer.empty() ? void(peer.drain()) : peer.send_raw(answer);
    });
    const auto connection = connect(url(server), {{"timeout", answer.empty() ? "400ms" : "60s"}});
    Reply reply;
    const auto error =
        expect_throw<ConnectionError>([&] { connection->call({"F", {}, 100'000}, reply, {}); });
    EXPECT_EQ(error.cause(), cause) << error.what();
    EXPECT_FALSE(connection->is_usable());
  }
}

TEST(Soap, Cancels) {
  std::stop_source stop;
  ScriptedServer server(
      [&](ServerConnection& peer) { log_on(peer), peer.receive_http(), stop.request_stop(), peer.drain(); });
  Reply reply;
  EXPECT_THROW(connect(url(server))->call({"F"}, reply, stop.get_token()), Cancelled);
}

// Resolving touches no network, so nothing here is contacted.
TEST(Soap, RequiresAllowHttpForCleartext) {
  const auto resolve = [](const std::string& location, const std::string& more = "") {
    resolve_destination({{"sap", "http://ETL@" + location + "?client=1" + more}}, password);
  };
  for (const char* location : {"sap.invalid", "127.0.0.1.invalid", "localhost.invalid:80"}) {
    EXPECT_CONTAINS(expect_throw<UsageError>([&] { resolve(location); }).remedy(), "allow_http=1");
    EXPECT_NO_THROW(resolve(location, "&allow_http=1"));
  }
  for (const char* location : {"localhost", "127.0.0.2:8000", "[::1]:8000"})
    EXPECT_NO_THROW(resolve(location));
  EXPECT_THROW(resolve("localhost", "&proxy=proxy.invalid"), UsageError);
}

}  // namespace
}  // namespace spile::rfc::test
