// Generates rows for layouts from their field types alone.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sandbox/content/content.hpp"
#include "sandbox/content/rules.hpp"
#include "sandbox/data/values.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {
namespace {

using enum FieldKind;

constexpr std::int64_t max_key_count = 1'000'000'000;
constexpr std::string_view symbols = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

std::int64_t saturating_power(int base, int exponent) {
  return static_cast<std::int64_t>(std::min(std::pow(base, exponent), static_cast<double>(max_key_count)));
}

/// How many values make_key_value() has for the field.
std::int64_t count_key_values(const Field& field) {
  if (field.kind == Date) return 30'000;
  if (field.kind == Time) return 86'400;
  if (field.kind == Integer) return saturating_power(2, field.stored_bytes * 8 - 1);
  if (field.length == 0 || field.kind == Float || field.kind == Utclong) return max_key_count;
  if (field.kind == Raw || field.kind == RawString) return saturating_power(256, field.length);
  return saturating_power(field.kind == Char ? 36 : 10, field.length);
}

std::string format_utclong(std::int64_t second, std::int64_t ticks) {
  const std::string day = format_date(second / 86'400);
  return fmt::format("{}-{}-{} {:02}:{:02}:{:02}.{:07}", day.substr(0, 4), day.substr(4, 2), day.substr(6),
                     second / 3600 % 24, second / 60 % 60, second % 60, ticks);
}

/// The `number`th of the `count` values that the field takes as a key.
std::string make_key_value(const Field& field, std::int64_t number, std::int64_t count) {
  std::string text;
  const int length = field.length == 0 ? 10 : field.length;
  if (field.kind == Date) return format_date(number);
  if (field.kind == Utclong) return format_utclong(number, 0);
  if (field.kind == Raw || field.kind == RawString) return fmt::format("{:0{}X}", number, 2 * length);
  if (field.kind == Time) {
    append_time(number, text);
  } else if (field.kind == Char && count > saturating_power(10, length)) {
    for (int i = 0; i < std::min(length, 10); ++i, number /= 36)
      text.insert(text.begin(), symbols[number % 36]);
  } else if (is_text(field.kind) || field.kind == String) {
    append_padded(number, field.kind == Char ? std::min(length, 18) : length, text);
  } else {
    append_decimal(number, field.kind == Packed || field.kind == FixedFloat ? field.decimals : 0, text);
  }
  return canonicalize(field, text);
}

std::string random_text(Random& random, std::int64_t length, std::string_view alphabet) {
  std::string text(length, ' ');
  for (char& c : text) c = random.pick(alphabet);
  return text;
}

std::string random_number(const Field& field, Random& random, bool extreme) {
  const std::string sign = random.bernoulli(extreme ? 50 : 10) ? "-" : "";
  if (field.kind == Integer) {
    const std::uint64_t half = std::uint64_t{1} << (field.stored_bytes * 8 - 1);
    if (field.stored_bytes == 1) return fmt::to_string(extreme ? 255 : random.next_below(200));
    return sign + fmt::to_string(!extreme ? random.next_below(1000) : sign.empty() ? half - 1 : half);
  }
  const int decimals = field.kind == DecimalFloat ? 2 : field.decimals,
            integer_digits = field.length - decimals;
  // A non-extreme value leaves space for its decimal point and minus sign, even in Classic's slots.
  const std::int64_t used =
      extreme ? integer_digits : random.next_below(std::clamp(integer_digits - 2, 0, 6) + 1);
  if (!extreme && integer_digits < 2) return "0";
  const bool may_be_negative = extreme || used + 3 <= integer_digits;
  return (may_be_negative ? sign : "") + random_text(random, used, "123456789") + '.' +
         random_text(random, decimals, symbols.substr(0, 10)) + '0';
}

std::string random_value(const Field& field, Random& random, bool extreme) {
  std::string text;
  if (field.data_element.starts_with("TIMESTAMP") && field.kind == Packed &&
      field.length - field.decimals >= 14) {
    append_time(random.next_below(86'400), text = format_date(random.next_below(731)));
    return text + '.' + random_text(random, field.decimals, "123456789");
  }
  if (field.type == "CUKY") return random.pick(std::array{"EUR", "USD", "JPY", "KWD"});
  if (!extreme && random.bernoulli(30)) return get_initial_value(field);
  const std::int64_t max_length = field.length == 0 ? 300 : field.length;
  const std::int64_t length =
      extreme ? max_length : 1 + random.next_below(std::min<std::int64_t>(max_length, 24));
  switch (field.kind) {
    case Numc:
      return random_text(random, field.length, symbols.substr(0, 10));
    case Date:
      return format_date(random.next_below(731));
    case Time:
      append_time(random.next_below(86'400), text);
      return text;
    case Utclong:
      return format_utclong(random.next_below(731 * 86'400), 10 * random.next_below(1'000'000));
    case Float:
      return fmt::to_string(static_cast<double>(random.next_below(2 * max_key_count) - max_key_count) /
                            (extreme ? 7e-30 : 7e3));
    case Raw:
    case RawString:
      return random_text(random, 2 * (field.kind == Raw ? max_length : length), symbols.substr(0, 16));
    case Packed:
    case Integer:
    case FixedFloat:
    case DecimalFloat:
      return random_number(field, random, extreme);
    default:
      return random_text(random, length, symbols);
  }
}

/// How many values each key field takes, about equally many, so that there are `required_count` keys.
std::vector<std::int64_t> distribute_key_values(const StoredTable& table, std::span<const int> key,
                                                std::int64_t required_count) {
  std::vector<std::int64_t> counts(key.size(), 1);
  const auto total = [&] { return std::ranges::fold_left(counts, 1.0, std::multiplies()); };
  while (!key.empty() && total() < static_cast<double>(required_count)) {
    const double before = total();
    for (std::size_t i = 0; i < key.size() && total() < static_cast<double>(required_count); ++i) {
      counts[i] = std::min(counts[i] + 1 + counts[i] / 8, count_key_values(table.fields[key[i]]));
    }
    if (total() == before) break;
  }
  return counts;
}

}  // namespace

std::int64_t get_key_capacity(const StoredTable& table) {
  if (table.key.empty() || table.storage.key_repeats) return max_key_count;
  std::int64_t capacity = 1;
  for (const int index : std::span(table.key).subspan(table.client_dependent ? 1 : 0)) {
    capacity = std::min(capacity * count_key_values(table.fields[index]), max_key_count);
  }
  return capacity;
}

RowGenerator make_row_generator(const StoredTable& table, const Settings& settings, std::int64_t count,
                                bool extreme_values, const std::vector<Row>& existing) {
  if (count + std::ssize(existing) > get_key_capacity(table)) {
    throw UsageError({.problem = fmt::format("the key of {} allows at most {} generated rows", table.name,
                                             get_key_capacity(table))});
  }
  const std::vector key(table.key.begin() + (table.client_dependent ? 1 : 0), table.key.end());
  std::set<Row> existing_keys;
  for (const Row& row : existing) {
    Row values;
    for (const int index : key) values.push_back(row[index]);
    if (!key.empty() && !table.storage.key_repeats) existing_keys.insert(std::move(values));
  }
  const auto counts = distribute_key_values(table, key, count + std::ssize(existing));
  return [=, &settings, has_client = table.client_dependent](const Table& layout, const RecordSink& add) {
    Row row(layout.fields.size()), values(key.size());
    for (std::int64_t number = 0, generated_count = 0; generated_count < count; ++number) {
      std::int64_t rest = number;
      for (std::size_t i = key.size(); i-- > 0; rest /= counts[i]) {
        row[key[i]] = values[i] = make_key_value(layout.fields[key[i]], rest % counts[i], counts[i]);
      }
      if (existing_keys.contains(values)) continue;
      Random random(settings.seed, number);
      for (std::size_t i = 0; i < row.size(); ++i) {
        // Each field has an extreme value in one of every eight consecutive rows.
        const bool extreme = extreme_values && (generated_count + i) % 8 == 0;
        if (!layout.fields[i].key) row[i] = random_value(layout.fields[i], random, extreme);
      }
      if (has_client) row[0] = settings.client;
      add(to_record(layout, row));
      ++generated_count;
    }
  };
}

}  // namespace spile::sandbox
