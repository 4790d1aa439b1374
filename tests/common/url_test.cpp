#include "common/url.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace spile {
namespace {

std::string format_parts(std::string_view text, UrlLeniency leniency = UrlLeniency::AtSignInPath) {
  const Url url = parse_url(text, leniency).value();
  std::string parts = fmt::format("{}|{}|{}|{}|{}|{}", url.scheme, url.user, url.password.value_or("-"),
                                  url.host, url.port.value_or("-"), url.path);
  for (const auto& [key, value] : url.list_parameters())
    parts += fmt::format("|{}={}", key, value.value_or("-"));
  return parts;
}

TEST(Url, SplitsTheFormsOfConnectionsAndTargets) {
  const std::pair<const char*, const char*> cases[] = {
      {"RFC://a%40b:p%2F@[::1]:sapgw00/?k=a%26b&&flag", "rfc|a@b|p/|[::1]|sapgw00|/|k=a&b|flag=-"},
      {"mysql://a@b:p@ss@host/db", "mysql|a@b|p@ss|host|-|/db"},
      {"rfc://ETL@/H/router/H/host", "rfc|ETL|-||-|/H/router/H/host"},
      {"s3://bucket/a b/../c#1@2", "s3||-|bucket|-|/a b/../c#1@2"},
      {"postgresql://%2Frun/db", "postgresql||-|%2Frun|-|/db"},
      {"postgresql://one:1,two:2/db", "postgresql||-|one:1,two|2|/db"},
      {"https://user:@host:", "https|user||host||"},
  };
  for (const auto& [text, expected] : cases) EXPECT_EQ(format_parts(text), expected);
  EXPECT_EQ(format_parts("rfc://A/B:c/d@host", UrlLeniency::SlashInUserinfo), "rfc|A/B|c/d|host|-|");
  EXPECT_FALSE(parse_url("host:00:100"));
}

TEST(Url, PercentCodingKeepsEveryByte) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(percent_decode(percent_encode(bytes)), bytes);
  EXPECT_EQ(percent_encode("a-._~ /+ä"), "a-._~%20%2F%2B%C3%A4");
  EXPECT_EQ(percent_encode(""), "");
  EXPECT_EQ(percent_decode("a+%zz%4"), "a+%zz%4");
}

TEST(Url, RecognizesOnlyLoopbackHosts) {
  for (const char* host : {"LOCALHOST", "127.0.0.2", "[::1]", "::1"})
    EXPECT_TRUE(is_loopback_host(host)) << host;
  for (const char* host : {"", "127.0.0.1.invalid", "127.0.0.256", "127.1.2.3.4", "localhost.invalid"})
    EXPECT_FALSE(is_loopback_host(host)) << host;
}

}  // namespace
}  // namespace spile
