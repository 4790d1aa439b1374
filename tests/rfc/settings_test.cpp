// URLs, files and variables. Nothing here connects.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "common/text.hpp"
#include "rfc/settings/address.hpp"
#include "rfc/settings/language.hpp"
#include "rfc/settings/password.hpp"
#include "rfc/settings/saved.hpp"
#include "tests/rfc/support/support.hpp"

namespace spile::rfc::test {
namespace {

namespace fs = std::filesystem;
using namespace settings;

/// An empty home, site and working directory.
class Settings : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(directory_);
    fs::current_path(directory_);
    set("XDG_CONFIG_HOME", directory_ / "home");
    set("XDG_CONFIG_DIRS", directory_ / "site");
  }
  void TearDown() override {
    for (const std::string& name : variables_) ::unsetenv(name.c_str());
    fs::current_path(before_);
    fs::remove_all(directory_);
  }

  void set(const std::string& name, const std::string& value) {
    ::setenv(variables_.emplace_back(name).c_str(), value.c_str(), 1);
  }
  void write(const fs::path& path, std::string_view text) {
    fs::create_directories((directory_ / path).parent_path());
    std::ofstream(path, std::ios::binary) << text;
  }

  static std::string resolve_keys(const std::string& name, Options options = {}) {
    std::vector<std::string> pairs;
    for (const auto& [key, value] : choose_connection(options.set("sap", name)).properties) {
      if (!value.empty()) pairs.push_back(key + "=" + value);
    }
    return join(pairs, " ");
  }
  static std::string get_usage_error(const std::string& name) {
    return expect_throw<UsageError>([&] { resolve_destination({{"sap", name}}, password); }).what();
  }

  /// Checks that `text` yields `expected` as is, and with CRLF, a BOM, extra whitespace and UTF-16.
  void expect_in_each_encoding(const fs::path& path, const std::string& text, const std::string& name,
                               const std::string& expected) {
    const auto lines = split(text, '\n');
    const std::u16string wide = u'\uFEFF' + to_utf16(text);
    for (const std::string& form :
         {text, join(lines, "\r\n"), "\xef\xbb\xbf" + text, join(lines, " \t\n  "),
          std::string(reinterpret_cast<const char*>(wide.data()), 2 * wide.size())}) {
      write(path, form);
      EXPECT_EQ(resolve_keys(name), expected) << form;
    }
  }

  /// The files of SAP's programs may also be Latin-1, which nothing in them declares.
  void expect_in_each_sap_encoding(const fs::path& path, const std::string& text, const std::string& name,
                                   const std::string& expected) {
    const std::u16string units = to_utf16(text);
    // With an even size it is also valid UTF-16.
    for (const char* padding : {"", "\n"}) {
      write(path, std::string(units.begin(), units.end()) + padding);
      EXPECT_EQ(resolve_keys(name), expected);
    }
    expect_in_each_encoding(path, text, name, expected);
  }

  const fs::path own_file = "home/spile/connections.toml";

 private:
  fs::path before_ = fs::current_path();
  fs::path directory_ = fs::path(testing::TempDir()) / ("settings-" + std::to_string(::getpid()));
  std::vector<std::string> variables_;
};

TEST_F(Settings, AddressesParseIntoKeys) {
  const std::pair<std::string, std::string> cases[] = {
      {"rfc://ETL@h?sysnr=00&client=100", "ashost=h client=100 sysnr=00 user=ETL"},
      {" RFC://a%40b@[::1]:3301/?Client=1&SNC-QOP=9&", "ashost=::1 client=1 gwserv=3301 snc_qop=9 user=a@b"},
      {"rfc://h:3601?group=ETL&sysid=PRD", "group=ETL mshost=h msserv=3601 r3name=PRD"},
      {"rfc://ETL@/H/r/H/h?sysnr=1", "ashost=/H/r/H/h sysnr=1 user=ETL"},
      {"https://ETL@h:44300?sap-client=100&sap-language=de",
       "client=100 lang=de url=https://h:44300 user=ETL"},
      {"wss://ETL@[::1]/sap/bc/rfc?client=1",
       "client=1 snc_mode=0 transport=native use_tls=1 user=ETL wshost=::1 wsport=443"},
      {"h:00:100:EN", "ashost=h client=100 lang=EN sysnr=00"},
  };
  for (const auto& [text, keys] : cases) EXPECT_EQ(resolve_keys(text), keys);
}

TEST_F(Settings, KeysResolveToAPort) {
  const std::pair<std::string, std::string> cases[] = {
      {"h?sysnr=7", "h:3307 7"},
      {"h:3342", "h:3342 42"},
      {"h?sysnr=1&gwhost=g&gwserv=sapgw02", "g:3302 1"},
      {"/H/r/S/sapdp98/H/h?sysnr=0", "/H/r/S/3298h:3300 0"},
      {"h?sysnr=7&snc_mode=1", "h:4807 7"},
      {"h:sapgw07s?snc_mode=1", "h:4807 7"},
      {"h?r3name=zzz&saprouter=/H/r/H/", "/H/r/S/3299h:sapmsZZZ 0PUBLIC"}};
  for (const auto& [text, expected] : cases) {
    const native::Address address = make_native_address(choose_connection({{"sap", "rfc://" + text}}));
    EXPECT_EQ(format_route(address.routers) + address.server.name() + " " + std::to_string(address.instance) +
                  address.group,
              expected);
  }
}

TEST_F(Settings, ErrorsNameTheProblemWithoutSecrets) {
  const std::string good = "rfc://U@h?sysnr=0&client=1";
  const std::pair<std::string, std::string> cases[] = {
      {good + "&langg=E", "did you mean lang?"},
      {good + "&snc_moed=1&transport=sdk", "did you mean snc_mode?"},
      {good + "&colour=red", "transport=sdk"},
      {good + "&lang=xx", "unknown language"},
      {good + "&client=2", "two different values"},
      {good + "&peak_limit=many", "peak_limit"},
      {good + "&snc_mode=1&transport=native", "asks for SNC"},
      {good + "&snc_partnername=p:CN=X&sdk_home=nowhere", "asks for SNC"},
      {good + "&transport=native&snc_partnername=p:X&snc_qop=4", "2 for integrity"},
      {good + "&transport=native&snc_partnername=p:X&snc_lib=./none.so", "SNC library could not be loaded"},
      {good + "&transport=native&snc_partnername=p:X&snc_lib=libm.so.6", "gss_indicate_mechs"},
      {good + "&transport=native&snc_partnername=" + std::string(1025, 'x'), "more than 1024 bytes"},
      {good + "&snc_mode=maybe", "1 or 0"},
      {"https://U@h?client=1&snc_mode=1", "asks for SNC"},
      {"https://U@h?client=1&ca_file=none.pem", "none.pem"},
      {"ws://U@h?client=1", "allow_http"},
      {"rfc://U@?wshost=h&use_tls=0&client=1", "allow_http"},
      {"rfc://U@?wshost=h:443&client=1", "invalid value in wshost"},
      {"wss://U@h:70000?client=1", "valid host and port"},
      {"wss://U@h/other?client=1", "has a path"},
      {"wss://U@h?client=1&snc_partnername=p:CN=X", "SNC"},
      {"wss://U@h?client=1&saprouter=/H/r", "cannot pass"},
      {"wss://U@h?client=1&tls_trust_all=1", "without a certificate check"},
      {"wss://U@h?client=1&tls_client_pse=a.pse", "ca_file and cert_file"},
      {"wss://U@h?client=1&tls_client_certificate_logon=1", "set cert_file"},
      {"rfc://U@?wshost=h&client=1&sdk_home=nowhere", "transport=native"},
      {"rfc://U@h?client=1", "sysnr"},
      {"rfc://U@h?sysnr=100&client=1", "two digits"},
      {"rfc://U@h?sysnr=0", "no client"},
      {"rfc://h?sysnr=0&client=1", "no user"},
      {"rfc://U@h:70000?client=1", "65535"},
      {"rfc://U@h?r3name=ZZZ&client=1", "msserv"},
      {"ftp://h", "rfc://"},
      {"h:00", "HOST:SYSNR:CLIENT"},
      {"", "no SAP system"},
      {"prod", "spile connections"},
      {"rfc://U:secret@h?sysnr=0&client=1", "SAP_PASSWD"},
      {"rfc://U:secret?x@h?client=1", "SAP_PASSWD"},
      {"rfc://U:secret?x=y@h?client=1", "SAP_PASSWD"},
      {"rfc://U:12?secret=y@h?client=1", "SAP_PASSWD"},
      {"rfc://U:a@b?secret=y@h?client=1", "SAP_PASSWD"},
      {"rfc://h:3300?user=a@b&lang=xx&client=1", "unknown language"},
      {"https://U:secret/@h?client=1", "SAP_PASSWD"},
      {good + "&PASSWD=secret", "SAP_PASSWD"},
      {"U:secret@h:00:100", "no URL"},
      {good + "&saprouter=/H/r/W/secret", "SAP_SAPROUTER_PASSWD"},
      {good + "&proxy=http://a:secret@p", "saved connection"},
      {"ashost=h passwd=secret", "neither a URL"},
  };
  for (const auto& [text, part] : cases) {
    EXPECT_CONTAINS(get_usage_error(text), part) << text;
    EXPECT_EQ(get_usage_error(text).find("secret"), get_usage_error(text).find("secret, which others"))
        << text;
  }
}

TEST_F(Settings, LanguagesMapToSapsKeys) {
  for (const auto& [language, key] :
       {std::pair{"EN", "E"}, {"es", "S"}, {"Zh", "1"}, {"D", "D"}, {"d", "d"}, {"SH", "d"}}) {
    EXPECT_EQ(find_language_key(language), key);
  }
  EXPECT_EQ(to_language_code("d"), "SH");
}

TEST_F(Settings, Toml) {
  expect_in_each_encoding(
      own_file, "# Größe\n[Prod]\nASHOST = ' h '\nsysnr = 0\nClient = '010'\npassword = 'größe#1'\n", "PROD",
      "ashost=h client=010 passwd=größe#1 sysnr=0");
  write(own_file,
        "[p]\nsap = 'rfc://U@h?sysnr=0&client=1'\npeak_limit = 3\ntimeout = '5s'\npasswd_file = 'pw'\n"
        "[p.tables.bseg]\nfields = ['A', 'B']\n[broken]\ntimeout = 'soon'\n[slip]\ntimeot = 1\n");
  write("home/spile/pw", " pass word\r\nnotes");
  write("site/spile/connections.toml", "[defaults]\ntimeout = '9s'\nconnect_timeout = '2s'\n");
  const Destination destination = resolve_destination({{"sap", "p"}});
  EXPECT_EQ(destination.max_connections, 3);
  EXPECT_EQ(destination.defaults.text("timeout") + destination.defaults.text("connect-timeout"), "5s2s");
  EXPECT_EQ(destination.table_defaults.at("BSEG").text("fields"), "A,B");
  EXPECT_EQ(fetch_password(choose_connection({{"sap", "p"}})), " pass word");
  EXPECT_CONTAINS(get_usage_error("broken"), "line 9");
  EXPECT_CONTAINS(get_usage_error("slip"), "did you mean timeout?");
  EXPECT_CONTAINS(get_usage_error("brokn"), "did you mean broken?");

  for (const char* line : {"passwd = topsecret", "passwd = \"a\\Qtop\"", "passwd = 1top"}) {
    write(own_file, std::string("[p]\n") + line);
    EXPECT_CONTAINS(get_usage_error("p"), "line 2");
    for (const char* part : {"'to", "Q", "'t'"}) EXPECT_NOT_CONTAINS(get_usage_error("p"), part);
  }
}

TEST_F(Settings, Ini) {
  const std::string text =
      "/* prose follows\n   Set a value as in KEY=value\n*/\nDEFAULT\nLANG=DE\nCLIENT=001\n\n// one\ndest = "
      "PRD\nMsHost=m\n"
      "CLIENT=100\nPASSWD=ä=b, c\\d#\n\nSNC_MODE=1\nSNC_PARTNERNAME=p:CN=X, "
      "O=Y\nOWN_KEY=1\n\n#DEST=OLD\nASHOST=old\n\nDEST=B\nASHOST=b\n";
  const std::string expected =
      "client=100 lang=DE mshost=m own_key=1 passwd=ä=b, c\\d# r3name=PRD snc_mode=1 snc_partnername=p:CN=X, "
      "O=Y";
  expect_in_each_sap_encoding("SAPNWRFC.INI", text, "prd", expected);
  write("other/sapnwrfc.ini",
        "DEST=L\nASHOST=l\nPASSWD=\xe4\nDEST=T\nASHOST=a\nSNC_MODE: "
        "1\nDEST=C\nASHOST=a\nPASSWD_COMMAND=true\nDEST=D\nASHOST=a\nDEST=D\nASHOST=b");
  for (const char* location : {"other", "other/sapnwrfc.ini"}) {
    set("RFC_INI", location);
    EXPECT_EQ(resolve_keys("L"), "ashost=l passwd=ä");
  }
  EXPECT_CONTAINS(get_usage_error("T"), "line 6");
  EXPECT_CONTAINS(get_usage_error("C"), "connections.toml");
  EXPECT_CONTAINS(get_usage_error("D"), "differ");
  write("other/sapnwrfc.ini",
        "DEST='Q'\nASHOST=\"q\" # new\nPASSWD=x\nDEST=P\nASHOST=p\nPASSWD='x' "
        "#\nDEST=A\nASHOST='a'\nPASSWD='x'");
  EXPECT_EQ(resolve_keys("Q"), "ashost=q passwd=x");
  EXPECT_EQ(resolve_keys("P"), "ashost=p passwd='x' #");
  EXPECT_CONTAINS(get_usage_error("A"), "may not belong to passwd");
  set("RFC_INI", "missing.ini");
  EXPECT_CONTAINS(get_usage_error("L"), "missing.ini");
}

TEST_F(Settings, Jco) {
  expect_in_each_sap_encoding(
      "PRD.jcoDestination",
      "#Mon\n! note \\\njco.client.ashost : h\nJCO.Client.SYSNR 00\njco.client.passwd=\\u00e4ö\\=\\\\\n"
      "jco.client.snc_partnername=p\\:CN\\=X, \\\n    "
      "O\\=Y\njco.destination.peak_limit=2\njco.destination.expiration_time=5\n",
      "prd", "ashost=h passwd=äö=\\ peak_limit=2 snc_partnername=p:CN=X, O=Y sysnr=00");
  write("dir/X.jcoDestination", "jco.client.ashost=h\njco.clinet.snc_mode=1");
  EXPECT_CONTAINS(get_usage_error("dir/X.jcoDestination"), "did you mean jco.client.snc_mode?");
}

TEST_F(Settings, Landscape) {
  const std::string text = R"(<?xml version="1.0" encoding="UTF-8"?>
<Landscape><Includes><Include url="file:///C:/Users/A%20B/Global.xml"/></Includes><Services>
<Service type="SAPGUI" uuid="1" name="Prüfung &amp; Test" systemid="QAS" mode="1" server="q:sapdp01" sncop="-1" sncname="p:X"/>
<Service type="SAPGUI" uuid="2" name="Production" systemid="PRD" server="ETL" msid="m" routerid="r" sncop="9" sncname="p:CN=PRD"/>
<Service type="Reference" name="Mine" link="1" client="200" user="ME" language="DE"/>
</Services></Landscape>)";
  expect_in_each_sap_encoding("SAPUILandscape.xml", text, "prüfung & test", "ashost=q r3name=QAS sysnr=01");
  EXPECT_EQ(resolve_keys("mine"), "ashost=q client=200 lang=DE r3name=QAS sysnr=01 user=ME");
  EXPECT_CONTAINS(get_usage_error("Production"), "Global.xml beside it");
  EXPECT_CONTAINS(get_usage_error("QAS"), "differ");

  write(
      "Global.xml",
      R"(<Landscape><Includes><Include url="SAPUILandscape.xml"/></Includes><Routers><Router uuid="r" router="/H/r"/>
                         </Routers><Messageservers><Messageserver uuid="m" host="ms" port="3601"/></Messageservers></Landscape>)");
  write(own_file, "[prd]\nclient = 100");
  EXPECT_EQ(resolve_keys("PRD"),
            "client=100 group=ETL mshost=ms msserv=3601 r3name=PRD saprouter=/H/r snc_mode=1 "
            "snc_partnername=p:CN=PRD snc_qop=9");
}

TEST_F(Settings, SourcesApplyInPrecedenceOrder) {
  write("site/spile/connections.toml",
        "[defaults]\nlang = 'FR'\nuser = 'SITE'\nsaprouter = '/H/r'\npasswd = 'site'\n[p]\nashost = 'site'");
  write(own_file,
        "[p]\nashost = 'own'\nclient = 1\npasswd_env = 'PW'\n[direct]\nashost = 'd'\nsaprouter = ''");
  set("SAP_USER", "ENV");
  set("SAP_CLIENT", "2");
  set("SAP_PASSWORD", "env\r");
  set("SAP_ASHOST", "e");
  EXPECT_EQ(resolve_keys("p"), "ashost=own client=1 lang=FR passwd_env=PW saprouter=/H/r user=ENV");
  EXPECT_EQ(resolve_keys("p", {{"property", "CLIENT=3"}, {"password-file", "f"}}),
            "ashost=own client=3 lang=FR passwd_file=f saprouter=/H/r user=ENV");
  EXPECT_EQ(resolve_keys("direct"), "ashost=d client=2 lang=FR passwd=env user=ENV");
  EXPECT_EQ(resolve_keys("rfc://u"), "ashost=u client=2 lang=FR passwd=env user=ENV");
  EXPECT_EQ(resolve_keys(""), "ashost=e client=2 lang=FR passwd=env saprouter=/H/r user=ENV");
}

TEST_F(Settings, DefaultsNeverChangeTheHostOrDropSnc) {
  write(own_file, "[defaults]\nashost = 'a'\nca_file = '/ca'\n[group]\nmshost = 'm'");
  set("SAP_SNC_MODE", "1");
  EXPECT_EQ(resolve_keys("group"), "ca_file=/ca mshost=m snc_mode=1");
  EXPECT_EQ(resolve_keys("h:00:100"), "ashost=h ca_file=/ca client=100 snc_mode=1 sysnr=00");
  EXPECT_EQ(resolve_keys("https://w"), "ca_file=/ca url=https://w");
}

TEST_F(Settings, PasswordCommandReturnsFirstLineAndErrorsOmitItsOutput) {
  const auto fetch = [](const std::string& command) {
    return fetch_password(choose_connection({{"sap", "rfc://h"}, {"password-command", command}}));
  };
  EXPECT_EQ(fetch("printf 'a b \\nnotes'"), "a b ");
  EXPECT_CONTAINS(expect_throw<UsageError>([&] { fetch("true"); }).what(), "no password");
  const std::string message = expect_throw<UsageError>([&] { fetch("echo secret; exit 3"); }).what();
  EXPECT_CONTAINS(message, "status 3");
  EXPECT_NOT_CONTAINS(message, "secret");
}

TEST_F(Settings, InvalidPasswordIsRejectedBeforeLogon) {
  for (const std::string& wrong : {std::string("€uro"), std::string(41, 'x')}) {
    EXPECT_NOT_CONTAINS(expect_throw<UsageError>([&] {
                          resolve_destination({{"sap", "rfc://U@h?sysnr=0&client=1"}}, wrong);
                        }).what(),
                        wrong);
  }
}

}  // namespace
}  // namespace spile::rfc::test
