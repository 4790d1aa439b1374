#include "common/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <mutex>

#include "spile/context.hpp"
#include "spile/redaction.hpp"

namespace spile {
namespace {

using Handler = std::function<void(std::string_view)>;

class HandlerSink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit HandlerSink(Handler handler) : handler_(std::move(handler)) {}

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    handler_({line.data(), line.size() - 1});  // without the line feed
  }
  void flush_() override {}

  Handler handler_;
};

std::mutex logger_mutex;
std::shared_ptr<spdlog::logger> current_logger;

}  // namespace

void set_log_handler(Handler handler) {
  std::shared_ptr<spdlog::logger> logger;
  if (handler) {
    logger = std::make_shared<spdlog::logger>("spile", std::make_shared<HandlerSink>(std::move(handler)));
    logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ thread=%t %v", spdlog::pattern_time_type::utc);
  }
  const std::scoped_lock lock(logger_mutex);
  current_logger.swap(logger);
}

void log_event(std::string_view event, std::initializer_list<LogField> fields) {
  std::unique_lock lock(logger_mutex);
  const auto logger = current_logger;
  lock.unlock();
  if (!logger) return;
  std::string text = fmt::format("event={}", event);
  for (const LogField& field : fields) {
    const std::string value = redact_secrets(field.value);
    const auto is_plain = [](unsigned char c) { return c > ' ' && c != '"' && c != '=' && c < 0x7F; };
    text += !value.empty() && std::ranges::all_of(value, is_plain)
                ? fmt::format(" {}={}", field.key, value)
                : fmt::format(" {}={:?}", field.key, value);
  }
  logger->info(text);
}

}  // namespace spile
