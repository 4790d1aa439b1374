#include "sandbox/data/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <system_error>

#include "sandbox/data/random.hpp"
#include "sandbox/data/record.hpp"
#include "sandbox/data/values.hpp"
#include "spile/error.hpp"

namespace spile::sandbox {
namespace {

std::string_view get_cell(sqlite3_value** arguments) {
  return RecordCursor(static_cast<const char*>(sqlite3_value_blob(arguments[0])))
      .skip_and_read(sqlite3_value_int(arguments[1]));
}

bool matches(std::u16string_view text, std::u32string_view pattern) {
  std::size_t at = 0, next = 0, run = std::u32string_view::npos, run_at = 0;
  while (at < text.size()) {
    if (next < pattern.size() && pattern[next] == Database::wildcard_any) {
      run = ++next;
      run_at = at;
    } else if (next < pattern.size() &&
               (pattern[next] == Database::wildcard_one || pattern[next] == text[at])) {
      ++next;
      ++at;
    } else if (run != std::u32string_view::npos) {
      next = run;
      at = ++run_at;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of(Database::wildcard_any, next) == std::u32string_view::npos;
}

void sql_matches(sqlite3_context* context, int, sqlite3_value** arguments) {
  const std::string_view value = get_cell(arguments);
  if (value.data() == nullptr) return;
  std::u32string pattern(sqlite3_value_bytes(arguments[2]) / sizeof(char32_t), 0);
  std::memcpy(pattern.data(), sqlite3_value_blob(arguments[2]), pattern.size() * sizeof(char32_t));
  sqlite3_result_int(context, matches(decode_wtf8(value.empty() ? " " : value), pattern) ? 1 : 0);
}

void sql_has_cells(sqlite3_context* context, int, sqlite3_value** arguments) {
  RecordCursor cells(static_cast<const char*>(sqlite3_value_blob(arguments[0])));
  const auto* start = static_cast<const char*>(sqlite3_value_blob(arguments[1]));
  const char* end = start + sqlite3_value_bytes(arguments[1]);
  bool is_unknown = false;
  for (RecordCursor tests(start); tests.get_position() < end;) {
    const std::string_view test = tests.next(), cell = cells.next();
    if (test.empty()) continue;
    if (cell.data() == nullptr) {
      is_unknown = is_unknown || test.front() == Database::rejects_null;
    } else if (cell != test.substr(1)) {
      return sqlite3_result_int(context, 0);
    }
  }
  if (!is_unknown) sqlite3_result_int(context, 1);
}

void sql_scatter(sqlite3_context* context, int, sqlite3_value** arguments) {
  Random random(sqlite3_value_int64(arguments[0]), sqlite3_value_int64(arguments[1]));
  sqlite3_result_int64(context, 1 + random.next_below(sqlite3_value_int64(arguments[2])));
}

}  // namespace

Database::Database(const Settings& settings, const std::string& memory_name) : settings_(settings) {
  const bool in_memory = settings.database.empty();
  try {
    if (sqlite3_open_v2((in_memory ? memory_name : settings.database).c_str(), &handle_,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        in_memory ? "memdb" : nullptr) != SQLITE_OK) {
      fail();
    }
    sqlite3_int64 max_bytes = 2'000'000'000;  // SQLite's maximum allocation size
    if (in_memory) sqlite3_file_control(handle_, "main", SQLITE_FCNTL_SIZE_LIMIT, &max_bytes);
    sqlite3_busy_timeout(handle_, 60'000);  // a new connection may have to wait for a write

    add_functions();
    execute("PRAGMA page_size = 8192; PRAGMA synchronous = OFF; PRAGMA mmap_size = 1000000000000");
  } catch (...) {
    sqlite3_close(handle_);
    throw;
  }
}

Database::~Database() { sqlite3_close(handle_); }

void Database::add_functions() {
  const auto add = [&](const char* name, int arguments, int flags,
                       void (*function)(sqlite3_context*, int, sqlite3_value**)) {
    sqlite3_create_function(handle_, name, arguments, SQLITE_UTF8 | SQLITE_INNOCUOUS | flags, this, function,
                            nullptr, nullptr);
  };
  add("matches", 3, SQLITE_DETERMINISTIC, sql_matches);
  add("has_cells", 2, SQLITE_DETERMINISTIC, sql_has_cells);
  add("scatter", 3, SQLITE_DETERMINISTIC, sql_scatter);
  add("cell", 4, SQLITE_DETERMINISTIC, [](sqlite3_context* context, int, sqlite3_value** arguments) {
    auto& self = *static_cast<Database*>(sqlite3_user_data(context));
    const std::string_view value = get_cell(arguments);
    if (value.data() == nullptr) return;
    self.key_.clear();
    append_sort_key(static_cast<FieldKind>(sqlite3_value_int(arguments[2])), sqlite3_value_int(arguments[3]),
                    self.settings_.collation, self.settings_.guesses.blank_escapes_ranges, value, self.key_);
    sqlite3_result_blob64(context, self.key_.data(), self.key_.size(), SQLITE_TRANSIENT);
  });
  add("examine", 0, 0, [](sqlite3_context* context, int, sqlite3_value**) {
    const auto& self = *static_cast<Database*>(sqlite3_user_data(context));
    if (!self.on_examine || self.on_examine()) {
      sqlite3_result_int(context, 1);
    } else {
      sqlite3_result_error_code(context, SQLITE_INTERRUPT);
    }
  });
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

void Database::roll_back() noexcept { sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr); }

void Database::fail() const {
  const int code = sqlite3_errcode(handle_);
  if (code == SQLITE_CONSTRAINT) throw UsageError({.problem = "two rows would have the same key"});
  const bool full = code == SQLITE_FULL && settings_.database.empty();
  throw UsageError({.problem = fmt::format("the sandbox's database {}failed: {}",
                                           settings_.database.empty() ? "" : settings_.database + " ",
                                           sqlite3_errmsg(handle_)),
                    .remedy = full ? "tables of more than 2 GB need --database FILE" : ""});
}

Statement::Statement(Database& database, const std::string& sql) : database_(database) {
  if (sqlite3_prepare_v2(database.handle_, sql.c_str(), -1, &handle_, nullptr) != SQLITE_OK) database.fail();
}

Statement::~Statement() { sqlite3_finalize(handle_); }

Statement& Statement::bind(int parameter, std::string_view bytes) {
  sqlite3_bind_blob64(handle_, parameter, std::to_address(bytes.begin()), bytes.size(), SQLITE_STATIC);
  return *this;
}

Statement& Statement::bind(int parameter, std::int64_t number) {
  sqlite3_bind_int64(handle_, parameter, number);
  return *this;
}

bool Statement::step() {
  const int code = sqlite3_step(handle_);
  if (code == SQLITE_ROW) return true;
  reset();
  if (code != SQLITE_DONE) database_.fail();
  return false;
}

void Statement::reset() { sqlite3_reset(handle_); }

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_, column))};
}

std::int64_t Statement::number(int column) const { return sqlite3_column_int64(handle_, column); }

std::int64_t Statement::steps() const {
  return static_cast<unsigned>(sqlite3_stmt_status(handle_, SQLITE_STMTSTATUS_VM_STEP, 0));
}

platform::File lock_database_file(const std::string& path) try {
  platform::File file(path, platform::File::Mode::Append);
  if (file.try_lock()) return file;
  throw UsageError(
      {.problem = "another sandbox is using " + path, .remedy = "stop it, or give each its own --database"});
} catch (const std::system_error& error) {
  throw UsageError({.problem = fmt::format("cannot open {}: {}", path, error.code().message())});
}

std::string to_blob_literal(std::string_view bytes) {
  std::string literal = "x'";
  for (const unsigned char byte : bytes)
    literal += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return literal + "'";
}

}  // namespace spile::sandbox
