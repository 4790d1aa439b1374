#include "spile/options.hpp"

#include <gtest/gtest.h>

#include <set>

#include "spile/error.hpp"
#include "spile/option_specs.hpp"

namespace spile {
namespace {

std::string get_error_message(std::string_view name, std::string_view value) {
  try {
    Options().set(name, value);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Options, ReturnDefaultUntilSet) {
  Options options;
  EXPECT_EQ(options.number("connections"), 4);
  EXPECT_FALSE(options.has("connections"));
  EXPECT_EQ(options.set("Max_Errors", " -1 ").number("max-errors"), -1);
  EXPECT_EQ(options.set("timeout", "1.5 m").duration("timeout"), std::chrono::seconds(90));
  EXPECT_EQ(options.set("fields", "A, b,").set("fields", "C").text("fields"), "A,b,C");
}

TEST(Options, RejectInvalidValuesWithRemedy) {
  EXPECT_EQ(get_error_message("conections", "2"), "there is no option conections; did you mean connections?");
  EXPECT_EQ(get_error_message("connections", "0"), "--connections cannot be '0'; give at least 1");
  EXPECT_EQ(get_error_message("limit", "1,000"),
            "--limit cannot be '1,000'; give a whole number, without separators");
  EXPECT_EQ(get_error_message("timeout", "soon"),
            "--timeout cannot be 'soon'; give a time such as 30s, 10m or 2h");
}

TEST(Options, HaveDistinctNamesAndValidDefaults) {
  std::set<std::string_view> names;
  for (const auto& group : get_option_groups()) {
    for (const auto& option : group.options) {
      EXPECT_TRUE(names.insert(option.name).second) << option.name;
      if (!option.default_value.empty()) {
        EXPECT_EQ(get_error_message(option.name, option.default_value), "accepted");
      }
    }
  }
}

}  // namespace
}  // namespace spile
