#include <gtest/gtest.h>

#include "spile/option_specs.hpp"

namespace spile {
namespace {

TEST(Spelling, EachFrontEndGetsItsOwn) {
  const struct {
    std::string_view message, keyword, job_file;
  } cases[] = {
      {"give --max-deletes 5; or not", "give max_deletes=5; or not", "give max-deletes = 5; or not"},
      {"use --mode merge, or --add-fields", "use mode='merge', or add_fields=True",
       "use mode = 'merge', or add-fields = true"},
      {"--changed-by requires --to", "`changed_by` requires `to`", "`changed-by` requires `to`"},
      {"the file's row (see --as-text=FIELD)", "the file's row (see as_text='FIELD')",
       "the file's row (see as-text = 'FIELD')"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(respell_options(c.message, OptionSpelling::Keyword), c.keyword);
    EXPECT_EQ(respell_options(c.message, OptionSpelling::JobFile), c.job_file);
  }
}

TEST(Spelling, DataAndCommandsStayAsTheyAre) {
  for (const std::string_view message :
       {"the value \"a --where b\" of ID = 'x --to y'", "run `spile verify --keys-only`",
        "no option --nosuch", "a--to", "or run\n    spile read T --exclude A", "--"})
    EXPECT_EQ(respell_options(message, OptionSpelling::Keyword), message);
}

}  // namespace
}  // namespace spile
