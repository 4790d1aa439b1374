#include "targets/delete_limit.hpp"

#include <fmt/format.h>

#include "common/decimal.hpp"
#include "common/text.hpp"
#include "spile/error.hpp"
#include "spile/text.hpp"

namespace spile {
namespace {

constexpr std::int64_t million = 1'000'000;
constexpr std::int64_t min_default_loss = 100;

}  // namespace

DeleteLimit::DeleteLimit(const std::optional<std::string>& max_deletes)
    : text_(trim(max_deletes.value_or(""))) {
  if (!max_deletes) return;
  max_rows_ = parse_integer(text_);
  if (max_rows_ && *max_rows_ >= 0) return;
  const auto percent = text_.ends_with('%') ? parse_decimal(text_.substr(0, text_.size() - 1)) : std::nullopt;
  const auto share = percent ? percent->to_scaled_integer(4) : std::nullopt;
  if (!share || *share < 0 || *share > million) {
    throw UsageError({.problem = fmt::format("--max-deletes cannot be '{}'", text_),
                      .remedy = "give a number of rows, or a percentage from 0% to 100%"});
  }
  parts_per_million_ = static_cast<std::int64_t>(*share);
}

bool DeleteLimit::is_unlimited() const { return parts_per_million_ == million; }

bool DeleteLimit::is_exceeded(std::int64_t lost_count, std::int64_t total_count) const {
  if (!is_explicit()) return lost_count >= min_default_loss && 2 * lost_count > total_count;
  return lost_count > max_rows_.value_or(total_count * parts_per_million_ / million);
}

std::string DeleteLimit::describe() const {
  return is_explicit() ? "--max-deletes " + text_ : "the default limit of 50%";
}

void DeleteLimit::check_replace(const std::string& description, std::int64_t old_count,
                                std::int64_t new_count) const {
  const std::int64_t lost_count = old_count - new_count;
  const bool is_wipe = !is_explicit() && new_count == 0 && old_count > 0;
  if (!is_wipe && !is_exceeded(lost_count, old_count)) return;
  throw DataError(
      {.problem = fmt::format("{} would replace {} of {}{}; the target is unchanged",
                              new_count == 0 ? "an empty result" : format_count(new_count, "row"),
                              format_count(old_count, "row"), description,
                              is_wipe ? "" : ", a loss that exceeds " + describe()),
       .remedy = fmt::format("check the client, the condition and --limit, or use --mode merge; if the loss "
                             "is intended, give --max-deletes {}",
                             new_count == 0 ? "100%" : std::to_string(lost_count))});
}

}  // namespace spile
