#include "server/web/downloads.hpp"

#include <fmt/format.h>

#include "server/password_hash.hpp"
#include "server/request_error.hpp"
#include "server/web/source.hpp"
#include "spile/redaction.hpp"

namespace spile::server {
namespace {

/// Until its address is used, and again after its end.
constexpr std::chrono::minutes lifetime{1};
constexpr std::int64_t max_open_downloads_per_user = 16;

enum class State { Waiting, Running, Done, Failed };
constexpr std::array download_state_names{"waiting", "running", "done", "failed"};

std::string get_content_type(const std::string& format) {
  if (format == "csv") return "text/csv; charset=utf-8";
  if (format == "parquet") return "application/vnd.apache.parquet";
  if (format == "xlsx") return "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  throw UsageError({"a download cannot have the format " + format, "give xlsx, csv or parquet"});
}

std::string make_file_stem(const ApiRequest& request) {
  std::string stem =
      request.get_text(request.parameters.contains("entry") ? "entry" : "table").substr(0, 100);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return stem.empty() ? "query" : stem;
}

}  // namespace

struct Downloads::Download {
  std::string user;
  std::string format;
  std::string file_name;
  std::stop_source stop;
  std::atomic<std::int64_t> row_count = 0;
  // Guarded by the mutex:
  std::unique_ptr<ResultRows> rows;
  State state = State::Waiting;
  Json outcome = Json::object();
  Clock::time_point expires_at;
};

Json Downloads::prepare_download(const ApiRequest& request) {
  const auto download = std::make_shared<Download>(request.principal.user, request.require_text("format"));
  get_content_type(download->format);
  download->file_name = make_file_stem(request) + "." + download->format;
  const std::stop_callback cancel_planning(request.stop, [&] { download->stop.request_stop(); });
  download->rows =
      open_source(request, download->stop.get_token())->open_rows(std::nullopt, download->format == "xlsx");
  describe_columns(download->rows->get_schema());  // rejects a type that no file can hold
  download->expires_at = Clock::now() + lifetime;

  const std::scoped_lock lock(mutex_);
  std::erase_if(downloads_,
                [now = Clock::now()](const auto& entry) { return entry.second->expires_at < now; });
  const auto is_open = [&](const auto& entry) {
    return entry.second->user == download->user && entry.second->state < State::Done;
  };
  if (std::ranges::count_if(downloads_, is_open) >= max_open_downloads_per_user) {
    throw RequestError(RequestError::Cause::RateLimit,
                       {fmt::format("this user has {} unfinished downloads", max_open_downloads_per_user),
                        "wait until one has ended"});
  }
  const std::string id = make_random_text(24);
  downloads_[id] = download;
  return {{"id", id}, {"url", "/downloads/" + id}, {"file", download->file_name}};
}

std::shared_ptr<Downloads::Download> Downloads::find_download(const std::string& id) {
  const auto found = downloads_.find(id);
  if (found == downloads_.end() || found->second->expires_at < Clock::now())
    throw HttpError(HttpError::Status::NotFound, {"this download has expired", "start it again"});
  return found->second;
}

HttpResponse Downloads::open_download(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto download = find_download(id);
  if (download->state != State::Waiting)
    throw HttpError(HttpError::Status::NotFound, {"this address has been used", "start the download again"});
  return {.content_type = get_content_type(download->format),
          .headers = {{"Content-Disposition", "attachment; filename=\"" + download->file_name + '"'}},
          .stream = [this, download](const HttpResponse::Writer& write) { write_rows(*download, write); }};
}

void Downloads::write_rows(Download& download, const HttpResponse::Writer& write) {
  std::unique_lock lock(mutex_);
  const auto rows = std::move(download.rows);
  if (!rows) throw Cancelled();
  download.state = State::Running;
  download.expires_at = Clock::time_point::max();
  lock.unlock();
  const auto end_download = [&](State state, Json outcome) {
    lock.lock();
    download.state = state;
    download.outcome = std::move(outcome);
    download.expires_at = Clock::now() + lifetime;
    lock.unlock();
  };
  try {
    const std::stop_callback cancel(stop_, [&] { download.stop.request_stop(); });
    const auto read_batch = [&] {
      Batch batch = rows->next();
      if (batch) download.row_count += batch->length;
      return batch;
    };
    // With `bom`, Excel shows the CSV's text as text, and runs no formula.
    Options options = rows->get_file_options().set("format", download.format);
    if (download.format == "csv") options.set("bom", "true");
    encode_rows(rows->get_schema(), read_batch, options, write);
    std::vector<std::string> notes = rows->finish().notes;
    std::ranges::transform(notes, notes.begin(), redact_secrets);
    end_download(State::Done, {{"notes", notes}});
  } catch (const std::exception& error) {
    end_download(State::Failed, describe_error(error));
    throw;
  }
}

Json Downloads::get_status(const ApiRequest& request) {
  const std::scoped_lock lock(mutex_);
  const auto download = find_download(request.require_text("id"));
  if (download->user != request.principal.user)
    throw HttpError(HttpError::Status::Forbidden, {.problem = "this download is another user's"});
  Json status{{"state", download_state_names[std::to_underlying(download->state)]},
              {"rows", download->row_count.load()}};
  status.update(download->outcome);
  return status;
}

}  // namespace spile::server
