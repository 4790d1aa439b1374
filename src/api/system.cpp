#include "api/scan_request.hpp"
#include "config/copy_request.hpp"
#include "scan/call/pager.hpp"
#include "scan/count.hpp"
#include "spile/display.hpp"
#include "transform/stage.hpp"

namespace spile {

System System::with_context(RunContext context) const {
  System system(catalog_);
  system.context_ = std::move(context);
  return system;
}

std::shared_ptr<Catalog> System::catalog() const { return catalog_->begin_run(context_.stop); }

Options System::resolve_options(std::string_view table, const Options& options) const {
  return catalog_->resolve_options(table, options);
}

Identity System::identity() const {
  const rfc::SystemInfo info = catalog_->with_stop(context_.stop)->pool().system();
  return {catalog_->pool().destination().name, info.id, info.release, info.client, info.user, info.language};
}

Read start_read(const System& system, std::string_view table, const Options& options, bool formats_amounts) {
  scan::Request request = make_scan_request(system, table, options);
  request.settings.values.adds_currency_decimals = formats_amounts;
  return Read(transform::open_table_rows(system.catalog(), std::move(request)));
}

Read System::read(std::string_view table, const Options& options) const {
  return start_read(*this, table, options, false);
}

Read System::read_each(std::string_view table, const std::vector<std::string>& conditions,
                       const Options& options) const {
  const auto view = catalog();
  scan::Request request = make_scan_request(*this, table, options);
  request.each = scan::parse_each(view, view->table(table), conditions, request.settings);
  return Read(transform::open_table_rows(view, std::move(request)));
}

Read System::call(std::string_view function, const Options& options) const {
  const CopyRequest request =
      parse_call_request(std::string(function), resolve_options(function, options), context_.base_directory);
  const auto view = catalog();
  return Read(transform::open_function_rows(
      view, std::make_unique<call::Pager>(view, function, request.scan, request.call, request.windows),
      request.scan));
}

std::int64_t System::count(std::string_view table, const Options& options) const {
  const auto count = scan::open_count(catalog(), make_scan_request(*this, table, options));
  while (count->next()) {
  }
  return count->figures().rows;
}

void System::cancel() const { catalog_->pool().cancel(); }

}  // namespace spile
