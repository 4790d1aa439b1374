#include "pipeline/compare/external_sorter.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace spile::pipeline {
namespace {

TEST(ExternalSorter, ReturnsAllStringsInOrderForAnyRunCount) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same texts each time
  for (const std::size_t count : {0, 1, 5000}) {
    for (const std::size_t memory : {100, 20'000, 10'000'000}) {
      ExternalSorter texts(memory);
      std::vector<std::string> expected(count);
      for (std::string& text : expected) {
        text.resize(random() % 500 == 0 ? 70'000 : random() % 12);
        std::ranges::generate(text, [&] { return "\0a\xFF"[random() % 3]; });
        texts.add(text);
      }
      std::ranges::sort(expected);
      for (int pass = 0; pass < 2; ++pass) {
        std::vector<std::string> found;
        for (auto cursor = texts.read(); const auto text = cursor.next();) found.emplace_back(*text);
        EXPECT_TRUE(found == expected) << count << " texts in " << memory << " bytes";
      }
    }
  }
}

}  // namespace
}  // namespace spile::pipeline
