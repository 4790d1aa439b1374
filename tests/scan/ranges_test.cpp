// The range planner against a model of a database that sorts even digits in its own way.
#include "scan/ranges/splitter.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "sandbox_fixture.hpp"

namespace spile::testing {
namespace {

using scan::Bound;

std::u16string in_own_order(std::u16string_view key) {
  std::u16string result(key);
  for (char16_t& c : result) c = u"3906157284"[c - u'0'];
  return result;
}

bool meets(std::u16string_view key, const Bound& bound) {
  const auto order = in_own_order(key) <=> in_own_order(bound.value);
  const bool verdicts[] = {order == 0, order < 0, order <= 0, order > 0, order >= 0};
  return verdicts[static_cast<int>(bound.kind)];
}

std::vector<std::u16string> read_all(const std::vector<std::u16string>& stored, bool any_order) {
  const Table table{.name = "ZT", .fields = {make_field("K", "NUMC", 3)}};
  scan::KeyLayout layout{.split_parts = 1, .dialect = {.table = &table}};
  layout.add(table.fields[0]);
  scan::RangeSplitter ranges(layout, {.page_rows = 20, .max_rows = 20});
  ranges.add({.range = scan::KeyRange(any_order)});
  std::vector<std::u16string> delivered;
  while (ranges.ready()) {
    const scan::PageRequest request = ranges.take();
    auto reply = stored;
    std::erase_if(reply, [&](const auto& key) {
      return !std::ranges::all_of(request.partition.range.bounds(),
                                  [&](const Bound& bound) { return meets(key, bound); });
    });
    scan::Keys keys;
    keys.resize(std::min(reply.size(), request.row_limit), layout.width);
    for (std::size_t row = 0; row < keys.size(); ++row) reply[row].copy(keys.at(row), layout.width);
    reply.resize(ranges.process_response(request, keys).kept_row_count);
    delivered.append_range(reply);
  }
  std::ranges::sort(delivered);
  return delivered;
}

TEST(RangeSplitter, AnOrderThatIsTakenForGrantedIsCheckedAndCanBeWaived) {
  std::vector<std::u16string> stored;
  for (char16_t hundreds = u'0'; hundreds <= u'9'; ++hundreds) {
    for (char16_t tens = u'0'; tens <= u'9'; ++tens)
      stored.append_range(std::vector<std::u16string>{{hundreds, tens, u'1'}, {hundreds, tens, u'6'}});
  }
  EXPECT_HAS(get_error_message<DataError>([&] { read_all(stored, false); }), "--any-order");
  EXPECT_EQ(read_all(stored, true), stored);
}

}  // namespace
}  // namespace spile::testing
