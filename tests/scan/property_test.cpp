// Random systems, tables, conditions, writes and faults, held against the rows that the sandbox stores.
// SPILE_SEED repeats one case, and SPILE_SOAK_MINUTES goes on with fresh seeds.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "generators.hpp"
#include "sandbox/data/values.hpp"

namespace spile::testing {
namespace {

using sandbox::Collation;
using sandbox::Fault;
using sandbox::Order;
using sandbox::Profile;

enum class Shape {
  Small,
  Sparse,    ///< wide rows in which most fields are initial or NULL, and amounts that lose the same digits
  SlowLink,  ///< likewise, with replies large enough to show the bandwidth
};

/// For each path of the scan, the number of cases that took it.
using PathCounts = std::map<std::string, int>;

sandbox::Settings random_system(Generator& generator, Shape shape) {
  auto settings = make_settings(generator.of(
      {Profile::Classic, Profile::Classic, Profile::Class1, Profile::Class2, Profile::Hardened}));
  if (generator.percent(25)) {
    settings.readers.push_back(sandbox::known_reader(
        generator.of({"/SAPDS/RFC_READ_TABLE2", "/BODS/RFC_READ_TABLE", "YRFC_READ_TABLE"})));
  }
  if (shape == Shape::SlowLink) {
    settings = make_settings(generator.of({Profile::Class1, Profile::Class2, Profile::Hardened}));
    settings.megabits_per_second = 100;
  }
  settings.demo_tables = false;
  settings.order = generator.of({Order::Key, Order::Insertion, Order::Shuffled});
  settings.collation = generator.of(
      {Collation::Binary, Collation::Binary, Collation::Utf8, Collation::Ebcdic, Collation::Linguistic});
  settings.number_format = generator.of({"1.234,56", "1,234.56", "1 234,56"});
  settings.date_format = generator.of({"DD.MM.YYYY", "MM/DD/YYYY", "YYYY-MM-DD", "DD/MM/YYYY"});
  settings.max_connections = generator.of({0, 0, 0, 2});
  auto& guesses = settings.guesses;
  for (bool* guess :
       {&guesses.classic_allows_client, &guesses.class1_ignores_decimals, &guesses.line_edge_keeps_blanks,
        &guesses.blank_escapes_ranges, &guesses.dump_ends_connection, &guesses.missing_function_dumps,
        &guesses.unknown_parameter_dumps}) {
    *guess = generator.percent(50);
  }
  return settings;
}

class Case {
 public:
  Case(std::uint64_t seed, Shape shape)
      : shape_(shape), generator_(seed), fixture_(random_system(generator_, shape)) {
    make_table();
    make_rows();
    choose_options();
  }

  std::string description() const {
    Texts fields;
    for (const Field& f : table_.fields)
      fields.push_back(fmt::format("{}{} {} {} {}", f.key ? "*" : "", f.name, f.type, f.length, f.decimals));
    return fmt::format("profile {}, collation {}, {} of {} rows: {}\n{}{}",
                       static_cast<int>(fixture_.box.settings().profile),
                       static_cast<int>(fixture_.box.settings().collation), table_.kind, rows_.size(), fields,
                       options_.values(), writes_ ? ", with writes" : "");
  }

  void run(PathCounts& paths) {
    Read read = fixture_.connect(options_).read("ZT");
    const Schema schema = read.schema();
    for (std::int64_t i = 0; i < schema->n_children; ++i) columns_.emplace_back(schema->children[i]->name);
    const auto initial_rows = fixture_.stored(get_reference_table(), columns_, condition_.reference);
    versions_.insert_range(initial_rows);
    stable_keys_ = get_keys(initial_rows);
    fixture_.box.set_hook([this](const sandbox::ReaderCall& call) {
      return call.table == "ZT" ? inject_write_or_fault() : Fault{};
    });
    const Result result = drain(read);
    const auto rows = result.sorted();
    fixture_.box.set_hook({});
    const std::scoped_lock lock(mutex_);

    count_paths(result.figures, paths);
    ASSERT_LE(fixture_.box.counters().dumps, injected_dumps_) << "Spile caused a dump";
    const auto limit = static_cast<std::size_t>(options_.has("limit") ? options_.number("limit") : INT64_MAX);
    if (!writes_ && !options_.has("limit")) {
      const auto [row, expected_row] = std::ranges::mismatch(rows, initial_rows);
      ASSERT_EQ(row == rows.end() ? Texts() : *row,
                expected_row == initial_rows.end() ? Texts() : *expected_row);
    }
    for (const auto& row : rows)
      ASSERT_TRUE(versions_.contains(row)) << "never existed: " << fmt::format("{}", row);
    ASSERT_LE(rows.size(), limit);
    ASSERT_GE(rows.size(), std::min(limit, stable_keys_.size()));
    if (key_repeats_) return;
    const auto keys = get_keys(rows);
    ASSERT_EQ(keys.size(), rows.size()) << "a row came twice";
    ASSERT_TRUE(rows.size() == limit || std::ranges::includes(keys, stable_keys_)) << "a row was lost";
  }

 private:
  /// A NULL reads as the initial value, also in conditions. ZR has the rows of ZT with that value stored.
  std::string get_reference_table() const { return shape_ == Shape::Small ? "ZT" : "ZR"; }

  void count_paths(const Figures& figures, PathCounts& paths) const {
    const bool is_sparse = figures.plan.contains("omitted");
    const bool replaces_lines = figures.plan.contains("slow link");
    const bool has_changes = figures.changed_keys + figures.appeared_keys + figures.vanished_keys > 0;
    const auto calls = fixture_.calls("ZT");
    const auto reads_key_lines = [&](const auto& call) {
      return call.et_data && std::ssize(call.fields) == key_size_;
    };
    paths["sparse, with NULLs"] += is_sparse && null_count_ > 0;
    paths["sparse, with a condition"] += is_sparse && !condition_.where.empty();
    paths["sparse, with changes between calls"] += is_sparse && has_changes;
    paths["sparse, with recovery"] += is_sparse && figures.recovered_values > 0;
    paths["sparse, in a cluster or pool"] += is_sparse && table_.kind != "TRANSP";
    paths["sparse ET_DATA"] += is_sparse && std::ranges::any_of(calls, reads_key_lines);
    paths["DATA for ET_DATA, with writes"] += replaces_lines && writes_;
  }

  void add_sparse_fields(bool classic) {
    const bool allows_any_type = shape_ == Shape::SlowLink && generator_.percent(40);
    for (int i = generator_.between(15, 40); i > 0; --i) {
      Field field = generator_.other_field(fmt::format("F{}", i), classic || !allows_any_type, true);
      const bool needs_lines = field.kind == FieldKind::Raw || field.kind == FieldKind::Float ||
                               field.kind == FieldKind::DecimalFloat || field.kind == FieldKind::FixedFloat;
      if (needs_lines && shape_ == Shape::SlowLink && !allows_any_type) continue;
      value_permilles_[field.name] = generator_.of({0, 0, 0, 0, 0, 2, 2, 2, 1000, from_midpoint});
      if (value_permilles_[field.name] == from_midpoint && generator_.percent(70))
        value_permilles_[field.name] = 0;
      table_.fields.push_back(std::move(field));
    }
    table_.fields.push_back(make_field("AMOUNT", "CURR", 13, 2));
    for (int i = 0; shape_ == Shape::SlowLink && i < 10; ++i)
      table_.fields.push_back(make_field(fmt::format("ZEROS{}", i), "NUMC", 250));
  }

  /// `is_update` makes values in sparse fields frequent.
  std::string make_value(const Field& field, const Texts& key, bool is_update) {
    if (field.name.starts_with("ZEROS")) return sandbox::get_initial_value(field);
    if (field.name == "AMOUNT" && generator_.percent(60))
      return fmt::format("{}345678901.25", generator_.of({12, 12, 12, 25, 25, generator_.between(10, 99)}));
    const auto found = value_permilles_.find(field.name);
    if (found == value_permilles_.end()) return generator_.value(field);
    const bool has_value = is_update                        ? generator_.percent(5)
                           : found->second == from_midpoint ? key.front() > midpoint_
                                                            : generator_.between(1, 1000) <= found->second;
    return has_value ? generator_.value(field) : sandbox::get_initial_value(field);
  }

  sandbox::Cells get_key_cells(const Texts& row) const {
    sandbox::Cells key;
    for (int i = 0; i < key_size_; ++i) key[table_.fields[i + 1].name] = row[i];
    return key;
  }

  /// The row for ZT, with the client, and with NULL for some initial values.
  sandbox::Row add_nulls(const Texts& row) {
    sandbox::Row whole{"100"};
    whole.append_range(row);
    if (shape_ == Shape::Small || table_.kind != "TRANSP" || generator_.percent(60)) return whole;
    for (std::size_t i = 1 + key_size_; i < whole.size(); ++i) {
      if (whole[i] != sandbox::get_initial_value(table_.fields[i]) || generator_.percent(50)) continue;
      whole[i].reset();
      ++null_count_;
    }
    return whole;
  }

  void store_row(const Texts& row) {
    fixture_.box.upsert("ZT", {add_nulls(row)});
    if (shape_ == Shape::Small) return;
    sandbox::Row whole{"100"};
    whole.append_range(row);
    fixture_.box.upsert("ZR", {whole});
  }

  void make_table() {
    const bool classic = fixture_.box.settings().profile == Profile::Classic;
    table_ = parse_table("ZT", "PLAIN CHAR 12",
                         generator_.of({"TRANSP", "TRANSP", "TRANSP", "TRANSP", "VIEW", "CLUSTER", "POOL"}));
    if (shape_ != Shape::Small && table_.kind == "VIEW") table_.kind = "TRANSP";
    key_repeats_ = table_.kind == "VIEW" && generator_.percent(50);
    int width = 0;
    for (int count = generator_.of({1, 1, 2, 2, 3, 4, 9}); count > 0 && width < 150; --count) {
      width +=
          table_.fields
              .insert(table_.fields.end() - 1, generator_.key_field(fmt::format("K{}", ++key_size_), classic))
              ->length;
    }
    if (shape_ != Shape::Small) return add_sparse_fields(classic);
    const bool wide = generator_.percent(40);
    for (int i = key_repeats_ ? 0 : generator_.between(0, 10); i > 0; --i) {
      table_.fields.push_back(generator_.other_field(fmt::format("F{}", i), classic, wide));
    }
  }

  /// Leading parts come from small pools, so that long runs of keys share them.
  Texts make_row(bool is_update = false) {
    Texts row;
    for (std::size_t i = 1; i < table_.fields.size(); ++i) {
      const bool pooled = i <= pools_.size() && !pools_[i - 1].empty();
      row.push_back(pooled ? generator_.of(pools_[i - 1]) : make_value(table_.fields[i], row, is_update));
    }
    return row;
  }

  bool is_new(const Texts& row) { return used_keys_.emplace(row.begin(), row.begin() + key_size_).second; }

  void make_rows() {
    pools_.resize(key_size_);
    for (int i = 0; i < key_size_; ++i) {
      const bool last = i + 1 == key_size_ && !key_repeats_;
      for (int count = last ? 0 : generator_.of({1, 2, 5, 30}); count > 0; --count)
        pools_[i].push_back(generator_.value(table_.fields[i + 1]));
    }
    if (shape_ != Shape::Small) midpoint_ = generator_.value(table_.fields[1]);
    for (int count = shape_ == Shape::Small ? generator_.of({0, 1, 20, 60, 60, 200}) : 500; count > 0;
         --count) {
      Texts row = make_row();
      if (is_new(row) || key_repeats_) rows_.push_back(std::move(row));
    }
    untouched_ = rows_;
    const sandbox::Storage storage{
        .key_repeats = key_repeats_,
        .physical_key = table_.kind == "CLUSTER" ? 1 + generator_.between(1, key_size_) : 0};
    Table reference = table_;
    reference.name = get_reference_table();
    fixture_.fill(reference, rows_, storage);
    if (shape_ == Shape::Small) return;
    fixture_.box.create(table_, storage);
    std::vector<sandbox::Row> rows;
    rows.reserve(rows_.size());
    for (const Texts& row : rows_) rows.push_back(add_nulls(row));
    fixture_.box.insert("ZT", rows);
  }

  void choose_options() {
    const auto& settings = fixture_.box.settings();
    options_ = {{"as-text", "*"}, {"exclude", "unreadable"}, {"retries", "50"}, {"retry-wait", "0ms"}};
    options_.set("page-rows", generator_.of({"1", "3", "7", "20", "50", "1000"}))
        .set("connections", generator_.of({"1", "2", "4"}));
    if (shape_ != Shape::Small)
      options_.set("page-rows", shape_ == Shape::Sparse ? generator_.of({"20", "50", "100"}) : "40");
    if (generator_.percent(30)) options_.set("max-values", generator_.of({"5", "50"}));
    if (generator_.percent(10)) options_.set("limit", generator_.of({"1", "10", "55"}));
    if (generator_.percent(5)) options_.set("any-order", "true");
    const bool plain_key = std::ranges::none_of(table_.fields, [](const Field& f) {
      return f.kind == FieldKind::Raw || f.kind == FieldKind::RawString || f.kind == FieldKind::String;
    });
    if (plain_key && settings.profile != Profile::Classic && shape_ != Shape::SlowLink &&
        (shape_ == Shape::Sparse || generator_.percent(40)))
      options_.set("reader-result", "DATA");
    if (generator_.percent(50)) {
      condition_ = generator_.condition(
          table_, rows_, settings.collation == Collation::Binary && !settings.guesses.blank_escapes_ranges);
    }
    options_.set("where", condition_.where);
    writes_ = !key_repeats_ && generator_.percent(50);
    fault_percent_ = generator_.of({0, 0, 3});
  }

  std::set<Texts> get_keys(const std::vector<Texts>& rows) const {
    std::set<Texts> keys;
    for (const auto& row : rows) keys.emplace(row.begin(), row.begin() + 1 + key_size_);
    return keys;
  }

  /// No row is written twice, since a row that is changed and changed back is the one stated exception.
  void write() {
    Texts row = make_row(true);
    if (untouched_.empty() || generator_.percent(25)) {
      if (is_new(row)) store_row(row);
      return;
    }
    std::swap(untouched_[generator_.between(0, static_cast<int>(untouched_.size()) - 1)], untouched_.back());
    const Texts old_row = std::move(untouched_.back());
    untouched_.pop_back();
    if (generator_.percent(25)) {
      ASSERT_EQ(fixture_.box.remove("ZT", get_key_cells(old_row)), 1);
      if (shape_ != Shape::Small) fixture_.box.remove("ZR", get_key_cells(old_row));
      return;
    }
    // An update of only the amount and sparse fields may change nothing that a call returns.
    const bool changes_all = shape_ == Shape::Small || generator_.percent(50);
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Field& field = table_.fields[i + 1];
      if (field.key ||
          !(changes_all || field.name == "AMOUNT" || old_row[i] == sandbox::get_initial_value(field)))
        row[i] = old_row[i];
    }
    store_row(row);
  }

  Fault inject_write_or_fault() {
    const std::scoped_lock lock(mutex_);
    if (writes_ && writes_left_ > 0 && generator_.percent(shape_ == Shape::Small ? 30 : 10)) {
      --writes_left_;
      for (int count = generator_.between(1, shape_ == Shape::Small ? 4 : 20); count > 0; --count) write();
      const auto now = fixture_.stored(get_reference_table(), columns_, condition_.reference);
      versions_.insert_range(now);
      std::erase_if(stable_keys_,
                    [present = get_keys(now)](const Texts& key) { return !present.contains(key); });
    }
    if (!generator_.percent(fault_percent_) || faults_left_-- <= 0) return {};
    const Fault::Kind kind = generator_.of(
        {Fault::Kind::Drop, Fault::Kind::DropMidReply, Fault::Kind::Dump, Fault::Kind::DatabaseError});
    injected_dumps_ += kind == Fault::Kind::Dump || kind == Fault::Kind::DatabaseError ? 1 : 0;
    return {kind};
  }

  /// In place of a permille: the field has a value where the first key field is above `midpoint_`.
  static constexpr int from_midpoint = -1;

  Shape shape_;
  Generator generator_;
  std::mutex mutex_;
  SandboxFixture fixture_;
  Table table_;
  int key_size_ = 0;
  bool key_repeats_ = false;
  std::map<std::string, int> value_permilles_;  ///< of the rows in which a field is not initial
  std::string midpoint_;
  int null_count_ = 0;
  std::vector<Texts> pools_;
  std::set<Texts> used_keys_;
  std::vector<Texts> rows_;
  std::vector<Texts> untouched_;
  Options options_;
  Generator::Condition condition_;
  Texts columns_;
  bool writes_ = false;
  int writes_left_ = 30;
  int fault_percent_ = 0;
  int faults_left_ = 2;
  int injected_dumps_ = 0;
  std::set<Texts> versions_;     ///< that matched at some time
  std::set<Texts> stable_keys_;  ///< keys that matched all the time
};

void run_case(std::uint64_t seed, Shape shape, PathCounts& paths) {
  Case one(seed, shape);
  SCOPED_TRACE(fmt::format("SPILE_SEED={}: {}", seed, one.description()));
  try {
    one.run(paths);
  } catch (const Error& error) {
    FAIL() << error.what();
  }
}

/// Unless the environment chooses the seeds, each of `expected_paths` must be taken by some case.
void run_cases(Shape shape, int case_count, const Texts& expected_paths = {}) {
  using Clock = std::chrono::steady_clock;
  constexpr int shape_count = 3;
  PathCounts paths;
  if (const char* seed = std::getenv("SPILE_SEED")) return run_case(std::stoull(seed), shape, paths);
  const char* minutes = std::getenv("SPILE_SOAK_MINUTES");
  const auto end = Clock::now() + std::chrono::duration<double, std::ratio<60>>(
                                      minutes ? std::stod(minutes) / shape_count : 0);
  std::uint64_t seed = minutes ? std::random_device()() : 1;
  int count = 0;
  for (; !::testing::Test::HasFailure() && (minutes ? Clock::now() < end : count < case_count); ++count)
    run_case(seed++, shape, paths);
  if (minutes) return fmt::print("{} cases: {}\n", count, paths);
  for (const std::string& path : expected_paths) EXPECT_GT(paths.at(path), 0) << path;
}

TEST(Property, EachRowComesOnceWholeAndExact) { run_cases(Shape::Small, 300); }

TEST(Property, HoldsForSparseRows) {
  run_cases(Shape::Sparse, 60,
            {"sparse, with NULLs", "sparse, with a condition", "sparse, with changes between calls",
             "sparse, with recovery", "sparse, in a cluster or pool"});
}

TEST(Property, HoldsOnASlowLink) {
  run_cases(Shape::SlowLink, 30, {"sparse ET_DATA", "DATA for ET_DATA, with writes"});
}

}  // namespace
}  // namespace spile::testing
