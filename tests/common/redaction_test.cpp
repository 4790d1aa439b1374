#include "spile/redaction.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

namespace spile {
namespace {

TEST(Redaction, ReplacesSecretsInEachSyntax) {
  const std::pair<const char*, const char*> cases[] = {
      {"no postgresql://etl:p@s/s?w@db:5432/dwh here", "no postgresql://etl:***@db:5432/dwh here"},
      {"mysql://me@server:two@db/x", "mysql://me@server:***@db/x"},
      {"postgresql://etl:two words@db/x", "postgresql://etl:***@db/x"},
      {"etl:pw@tcp(db)/x", "etl:***@tcp(db)/x"},
      {"jdbc:oracle:thin:scott/tiger@db", "jdbc:***@db"},
      {"jdbc:postgresql://db/x?password=a;b&ssl=true", "jdbc:postgresql://db/x?password=***&ssl=true"},
      {"host=db password=a&b;c user=x", "host=db password=*** user=x"},
      {"host=db password = 'a \\' b' user=x", "host=db password = '***' user=x"},
      {"odbc:DSN=x;PWD=a b&c;UID=y", "odbc:DSN=x;PWD=***;UID=y"},
      {"odbc:DSN=x;Pwd={a;}}b};UID=y", "odbc:DSN=x;Pwd={***};UID=y"},
      {"https://a.example/c?sv=1&sig=x%2By failed", "https://a.example/c?sv=1&sig=*** failed"},
      {"AccountName=a;AccountKey=eA==;x", "AccountName=a;AccountKey=***;x"},
      {"(TYPE s3, SECRET 'it''s')", "(TYPE s3, SECRET '***')"},
      {"Authorization: Bearer abc.def", "Authorization: Bearer ***"},
      {"/H/router/W/pw/H/second/P/pw2", "/H/router/W/***/H/second/P/***"},
      {"password='unterminated", "password='***"},
  };
  for (const auto& [input, expected] : cases) EXPECT_EQ(redact_secrets(input), expected);
}

TEST(Redaction, KeepsTextWithoutSecrets) {
  for (const char* text : {
           "",
           "rfc://ETL@sap.example.com:3300?client=100",
           "write postgresql://USER@HOST:PORT/NAME, with %40 for @",
           "http://127.0.0.1:8000/path failed for me@example.com",
           "duckdb:/builds/job@2/dwh.duckdb",
           "az://account@container/path",
           "write /H/host[/S/port][/W/password] for each router",
           "passwd_file=/run/secrets/sap --password-command=pass",
           "the password is longer than 40 characters",
           "PWDSTATE = '1' AND UZEIT > '10:15'",
           "/mnt/h/w/report.csv",
       }) {
    EXPECT_EQ(redact_secrets(text), text);
  }
}

TEST(Redaction, ReplacesKnownValuesAnywhere) {
  ::setenv("REDACTION_TEST_TOKEN", "From-Environment", 1);
  register_secret("From-Password-File");
  register_secret("table");
  EXPECT_EQ(redact_secrets("no table FROM-ENVIRONMENT or xFrom-Password-Filey"), "no table *** or x***y");
  ::unsetenv("REDACTION_TEST_TOKEN");
}

}  // namespace
}  // namespace spile
