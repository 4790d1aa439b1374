#include "pipeline/compare/mismatch_filter.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

namespace spile::pipeline {
namespace {

constexpr int shared_key_count = 50'000;

/// A record is KEY, a byte for the side, and VALUE.
void add_record(MismatchFilter& filter, int key, bool is_first_side, std::string_view value = "v") {
  filter.add(fmt::format("{:06}{}{}", key, is_first_side ? 'a' : 'b', value), 6, is_first_side);
}

MismatchFilter make_equal_sides() {
  MismatchFilter filter;
  for (int key = 0; key < shared_key_count; ++key) {
    add_record(filter, key, true);
    add_record(filter, shared_key_count - 1 - key, false);
  }
  return filter;
}

std::multiset<std::string> list_candidates(MismatchFilter& filter) {
  std::multiset<std::string> records;
  filter.for_each_candidate([&](std::string_view record) { records.emplace(record); });
  return records;
}

TEST(MismatchFilter, HasNoCandidateForEqualSides) {
  MismatchFilter filter = make_equal_sides();
  EXPECT_TRUE(list_candidates(filter).empty());
}

TEST(MismatchFilter, KeepsAllRecordsOfEachDifferingKeyAndFewOthers) {
  MismatchFilter filter = make_equal_sides();
  add_record(filter, 7, false);  // repeated
  add_record(filter, 900'001, true);
  add_record(filter, 900'002, false);
  add_record(filter, 900'003, true, "x");  // these two keys have swapped their values
  add_record(filter, 900'003, false, "y");
  add_record(filter, 900'004, true, "y");
  add_record(filter, 900'004, false, "x");
  const std::multiset<std::string> expected{"000007av", "000007bv", "000007bv", "900001av", "900002bv",
                                            "900003ax", "900003by", "900004ay", "900004bx"};
  const auto candidates = list_candidates(filter);
  EXPECT_TRUE(std::ranges::includes(candidates, expected));
  EXPECT_LT(candidates.size(), shared_key_count / 100);
}

}  // namespace
}  // namespace spile::pipeline
