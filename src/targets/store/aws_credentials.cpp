#include "targets/store/aws_credentials.hpp"

#include <filesystem>

#include "common/text.hpp"
#include "common/text_file.hpp"
#include "platform/paths.hpp"
#include "platform/process.hpp"
#include "spile/error.hpp"
#include "targets/store/cloud_module.hpp"

namespace spile {
namespace {

std::function<Credential()> make_fetch_function(Credential fixed) {
  if (fixed.access_key.empty()) {
    // The chain would also find these, but only after it has set up its clients.
    fixed = {.access_key = platform::get_env("AWS_ACCESS_KEY_ID"),
             .secret_key = platform::get_env("AWS_SECRET_ACCESS_KEY"),
             .token = platform::get_env("AWS_SESSION_TOKEN")};
  }
  if (!fixed.access_key.empty()) {
    return [fixed] {
      if (!fixed.secret_key.empty()) return fixed;
      throw TargetError(
          {.problem = "the AWS access key has no secret key", .remedy = "set AWS_SECRET_ACCESS_KEY"});
    };
  }
  return make_lazy_source(&CloudModule::aws);
}

}  // namespace

AwsCredentials::AwsCredentials(const Credential& fixed) : cache_(make_fetch_function(fixed)) {}

bool AwsCredentials::sign(HttpRequest& request, const std::string& region) {
  const Credential credential = cache_.get(request.stop);
  if (credential.access_key.empty()) return false;
  request.aws_key = {
      .access_key = credential.access_key, .secret_key = credential.secret_key, .region = region};
  if (!credential.token.empty()) request.headers.push_back("x-amz-security-token: " + credential.token);
  return true;
}

std::string get_aws_profile_name() {
  for (const char* variable : {"AWS_DEFAULT_PROFILE", "AWS_PROFILE"}) {
    if (std::string name = platform::get_env(variable); !name.empty()) return name;
  }
  return "default";
}

std::string find_profile_value(const std::string& profile_name, const std::string& key) {
  const std::string named = platform::get_env("AWS_CONFIG_FILE");
  const std::filesystem::path path = platform::expand_path(named.empty() ? "~/.aws/config" : named);
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return "";
  std::string found;
  bool is_in_profile = false;
  for (std::string_view line : split_lines(read_text(path, /*latin1=*/true))) {
    line = line.substr(0, std::min(line.find(" #"), line.find(" ;")));
    const std::size_t equals = line.find('=');
    if (trim(line).starts_with('[')) {
      const auto section = trim(trim(line).substr(1, trim(line).find(']') - 1));
      is_in_profile = section.starts_with("profile ") ? trim(section.substr(8)) == profile_name
                                                      : section == "default" && section == profile_name;
    } else if (is_in_profile && equals != std::string_view::npos && trim(line.substr(0, equals)) == key) {
      found = trim(line.substr(equals + 1));
    }
  }
  return found;
}

std::string find_aws_setting(std::initializer_list<const char*> variables, const std::string& profile_key) {
  for (const char* variable : variables) {
    if (std::string value = platform::get_env(variable); !value.empty()) return value;
  }
  return find_profile_value(get_aws_profile_name(), profile_key);
}

std::string get_aws_region() {
  const std::string region = find_aws_setting({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region");
  return region.empty() ? "us-east-1" : region;
}

HttpSettings make_aws_http_settings(const std::string& service) {
  return {.aws_service = service, .ca_file = find_aws_setting({"AWS_CA_BUNDLE"}, "ca_bundle")};
}

}  // namespace spile
