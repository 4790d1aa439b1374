#include "filter/range_tree.hpp"

#include <gtest/gtest.h>

#include <random>

#include "filter/evaluate.hpp"

namespace spile::filter {
namespace {

TEST(RangeTree, SelectsTheSameRowsAsTheAlternatives) {
  const std::array fields{make_field("NUMBER", "INT4"), make_field("TEXT", "CHAR", 4)};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases each time
  for (int round = 0; round < 30; ++round) {
    std::vector<Condition> parts;
    for (int i = 0; i < 40; ++i) {
      const Field& field = fields[random() % 2];
      const auto low = random() % 900;
      parts.push_back(all({compare(field, random() % 2 ? Op::Ge : Op::Gt, std::to_string(low)),
                           compare(random() % 40 ? field : fields[0], random() % 2 ? Op::Le : Op::Lt,
                                   std::to_string(low + random() % 30))}));
    }
    const Condition condition = round % 2 ? any(std::move(parts)) : negate(any(std::move(parts)));
    const Condition tree = build_range_trees(condition);
    for (int value = 0; value < 1000; ++value) {
      const RowValues row = [&](const Field&) { return std::to_string(value); };
      ASSERT_EQ(matches_row(tree, row), matches_row(condition, row)) << round << " " << value;
    }
  }
}

TEST(RangeTree, ReadsLogarithmicallyManyValues) {
  const Field field = make_field("NUMBER", "INT4");
  std::vector<Condition> parts;
  parts.reserve(1024);
  for (int i = 0; i < 1024; ++i)
    parts.push_back(all(
        {compare(field, Op::Ge, std::to_string(4 * i)), compare(field, Op::Le, std::to_string(4 * i + 1))}));
  const Condition condition = any(std::move(parts));
  for (const Condition& input : {condition, negate(condition)}) {
    int read_count = 0;
    matches_row(build_range_trees(input), [&](const Field&) {
      ++read_count;
      return "4002";
    });
    EXPECT_LT(read_count, 30);
  }
}

}  // namespace
}  // namespace spile::filter
