#include "sandbox/content/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "common/text.hpp"
#include "sandbox/data/values.hpp"

namespace spile::sandbox {
namespace {

using Words = std::span<const std::string_view>;

constexpr std::string_view adjectives[] = {"Steel",  "Brass",     "Sealed",  "Heavy", "Coated",
                                           "Spare",  "Compact",   "Flanged", "Twin",  "Threaded",
                                           "Hollow", "Insulated", "Rotary",  "Forged"};
constexpr std::string_view nouns[] = {"valve",  "bearing",  "pump",  "gasket", "bracket", "spindle",
                                      "filter", "coupling", "hose",  "sensor", "housing", "bolt",
                                      "nozzle", "gear",     "clamp", "shaft"};
constexpr std::string_view non_ascii_words[] = {"Größe",  "Büroöl",  "façade", "año",      "Łódź",
                                                "насос",  "вентиль", "軸受",   "配管部品", "阀门",
                                                "αντλία", "밸브",    "crème"};
constexpr std::string_view company_names[] = {"Alder",    "Birkenhöh", "Cedar",  "Eschen", "Fir Hill",
                                              "Juniper",  "Larch",     "Linden", "Maple",  "Rowan",
                                              "Tamarack", "Ulmen",     "Willow"};
constexpr std::string_view company_suffixes[] = {"Works GmbH", "Tools Ltd", "Supply Inc.", "& Co. KG",
                                                 "Marine AS",  "Trading",   "Machines SA", "Pumps BV"};

constexpr int date_range_days = 731;
constexpr int max_lag_days = 400;

Random make_document_random(const RowContext& context, int purpose) {
  return Random(context.seed + purpose, context.document);
}

std::int64_t get_document_day(const RowContext& context) {
  return context.document * date_range_days / context.documents;
}

const std::string& get_cached_date(std::int64_t day) {
  static const auto dates = [] {
    std::vector<std::string> all(date_range_days + max_lag_days);
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = format_date(static_cast<std::int64_t>(i));
    return all;
  }();
  return dates[day];
}

void append_document_time(const RowContext& context, std::string& out) {
  append_time(6 * 3600 + make_document_random(context, 3).next_below(14 * 3600), out);
}

Rule make_choice_rule(const Field& field, std::string_view by, std::string list) {
  std::ranges::replace(list, '_', ' ');
  std::vector<std::string> values;
  for (const auto& value : split(list, ','))
    values.push_back(value.empty() ? get_initial_value(field) : canonicalize(field, value));
  if (by == "doc")
    return
        [=](RowContext& context, std::string& out) { out += make_document_random(context, 1).pick(values); };
  if (by == "turn")
    return [=](RowContext& context, std::string& out) { out += values[context.item % values.size()]; };
  return [=](RowContext& context, std::string& out) { out += context.random.pick(values); };
}

Rule make_words_rule(int length, Words first, Words second, bool numbered) {
  return [=](RowContext& context, std::string& out) {
    const std::size_t start = out.size();
    const auto add = [&](std::string_view word) {
      if (std::cmp_greater_equal(out.size() - start + word.size(), length)) return;
      if (out.size() > start) out += ' ';
      out += word;
    };
    add(context.random.pick(first));
    add(context.random.pick(second));
    if (numbered) add(fmt::format_int(10 + context.random.next_below(990)).c_str());
  };
}

Rule make_number_rule(const Field& field, int digits, bool paired) {
  const auto end = static_cast<std::int64_t>(std::pow(10.0, digits + field.decimals));
  return [=, decimals = field.decimals](RowContext& context, std::string& out) {
    Random random = paired ? Random(context.seed + 4, context.row / 2) : Random(context.random.next());
    const std::int64_t scale =
        std::max<std::int64_t>(end >> random.next_below(8), 2);  // small ones are more common
    append_decimal(1 + random.next_below(scale - 1), decimals, out);
  };
}

Rule make_counter_rule(std::string_view name, std::vector<std::int64_t> arguments, int length) {
  const auto padded = [length](const auto& number) -> Rule {
    return [=](RowContext& context, std::string& out) { append_padded(number(context), length, out); };
  };
  const std::int64_t first = arguments.at(0), count = arguments.back();
  if (name == "serial") return padded([=](RowContext& context) { return first + context.document; });
  if (name == "item") return padded([=](RowContext& context) { return first * (context.item + 1); });
  if (name == "ref")
    return padded([=](RowContext& context) { return first + context.random.next_below(count); });
  if (name == "party")
    return padded(
        [=](RowContext& context) { return first + make_document_random(context, 2).next_below(count); });
  if (name != "ranges") throw std::logic_error(fmt::format("no rule is named {}", name));
  return padded([=](RowContext& context) {
    const std::int64_t index = context.document / std::ssize(arguments);
    return arguments[context.document % arguments.size()] + index + index / 97;  // number ranges have gaps
  });
}

}  // namespace

Rule make_rule(const Field& field, std::string_view rule) {
  if (const auto plus = rule.find('+'); plus != std::string_view::npos) {
    Field part = field;
    part.length = 10;
    return [left = make_rule(part, rule.substr(0, plus)), right = make_rule(part, rule.substr(plus + 1))](
               RowContext& context, std::string& out) {
      left(context, out);
      right(context, out);
    };
  }
  if (rule.empty()) return [](RowContext&, std::string&) {};
  const auto parts = split(rule, ':');
  const std::string& name = parts[0];
  if (name == "rare" || name == "sparse") {
    return [initial = get_initial_value(field), value_rule = make_rule(field, rule.substr(name.size() + 1)),
            is_rare = name == "rare"](RowContext& context, std::string& out) {
      const bool has_value =
          is_rare ? context.random.bernoulli(5)
                  : Random(context.seed + 7, context.row).bernoulli(1) && context.random.bernoulli(10);
      has_value ? value_rule(context, out) : void(out += initial);
    };
  }
  if (name == "doc" || name == "turn") return make_choice_rule(field, name, parts.at(1));
  if (name == "text") return make_words_rule(field.length, adjectives, nouns, true);
  if (name == "foreign") return make_words_rule(field.length, non_ascii_words, non_ascii_words, true);
  if (name == "name") return make_words_rule(field.length, company_names, company_suffixes, false);
  if (name == "time") return append_document_time;
  if (name == "year")
    return [](RowContext& context, std::string& out) {
      out.append(get_cached_date(get_document_day(context)), 0, 4);
    };
  if (name == "month")
    return [](RowContext& context, std::string& out) {
      out.append(get_cached_date(get_document_day(context)), 4, 2);
    };
  if (name == "changed") {
    return [](RowContext& context, std::string& out) {
      Random random = make_document_random(context, 5);
      out += random.bernoulli(70)
                 ? "00000000"
                 : get_cached_date(std::min<std::int64_t>(get_document_day(context) + random.next_below(60),
                                                          date_range_days - 1));
    };
  }
  if (name == "stamp") {
    return [decimals = field.decimals](RowContext& context, std::string& out) {
      out += get_cached_date(get_document_day(context));
      append_document_time(context, out);
      if (decimals > 0) append_padded(context.random.next_below(10'000'000), decimals, out += '.');
    };
  }
  if (name == "guid") {
    return [](RowContext& context, std::string& out) {
      // Random's first number is a bijection of its stream, so no two documents share it.
      Random random = make_document_random(context, 6);
      const std::uint64_t high = random.next();
      out += fmt::format("{:016X}{:016X}", high, random.next());
    };
  }
  if (parts.size() == 1) return make_choice_rule(field, "", name);
  std::vector<std::int64_t> arguments;
  for (const auto& part : std::span(parts).subspan(1)) arguments.push_back(parse_integer(part).value());
  if (name == "number" || name == "pair")
    return make_number_rule(field, static_cast<int>(arguments[0]), name == "pair");
  if (name != "date") return make_counter_rule(name, arguments, field.length);
  return [lag = arguments[0]](RowContext& context, std::string& out) {
    out += get_cached_date(get_document_day(context) + context.random.next_below(lag + 1));
  };
}

void append_padded(std::int64_t number, int length, std::string& out) {
  const fmt::format_int digits(number);
  if (std::cmp_less(digits.size(), length)) out.append(length - digits.size(), '0');
  out.append(digits.data(), digits.size());
}

void append_decimal(std::int64_t units, int decimals, std::string& out) {
  append_padded(units, decimals + 1, out);
  if (decimals > 0) out.insert(out.end() - decimals, '.');
}

std::string format_date(std::int64_t day) {
  using namespace std::chrono;
  return time_digits(sys_days(2024y / 1 / 1) + days(day)).substr(0, 8);
}

void append_time(std::int64_t second, std::string& out) {
  append_padded(second / 3600 * 10'000 + second / 60 % 60 * 100 + second % 60, 6, out);
}

}  // namespace spile::sandbox
