#pragma once

#include <random>

#include "sandbox_fixture.hpp"

namespace spile::testing {

/// Seeded layouts, values and conditions, leaning towards the awkward ones.
class Generator {
 public:
  explicit Generator(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
  bool percent(int share) { return between(1, 100) <= share; }
  template <class Item>
  Item of(std::initializer_list<Item> items) {
    return items.begin()[between(0, static_cast<int>(items.size()) - 1)];
  }
  template <class Item>
  const Item& of(const std::vector<Item>& items) {
    return items[between(0, static_cast<int>(items.size()) - 1)];
  }

  /// `classic` leaves out the types that would make such a system refuse the table.
  Field key_field(const std::string& name, bool classic);
  Field other_field(const std::string& name, bool classic, bool wide);

  /// As stored text.
  std::string value(const Field& field);

  struct Condition {
    std::string where;      ///< for Spile
    std::string reference;  ///< the same rows in plain Open SQL, for the sandbox
  };
  /// `orders_text` allows < and > on text.
  Condition condition(const Table& table, const std::vector<Texts>& rows, bool orders_text, int depth = 0);

 private:
  std::string digits(int count);
  std::string text(int length);
  std::string fixed_point(const Field& field);

  std::mt19937_64 engine_;
};

}  // namespace spile::testing
