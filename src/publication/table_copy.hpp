#pragma once

#include <mutex>

#include "config/job/server.hpp"
#include "sql/table_view.hpp"

namespace spile::ipc {
class FileReader;
}

namespace spile::publication {

/// The rows of a published table, in an Arrow file that is kept open. Thread-safe.
class TableCopy : public std::enable_shared_from_this<TableCopy> {
 public:
  /// Reads the table, or its changes since the last copy of an incremental one. Throws Error.
  TableCopy(const std::string& system_name, const System& system, const config::ViewDefinition& definition,
            const config::ServerDefinition& server, const std::stop_token& stop);

  std::chrono::system_clock::time_point get_read_time() const { return read_time_; }
  const ScanFigures& get_cost() const { return cost_; }
  /// For one query, whose calls `stop` cancels.
  sql::TableView make_view(const std::stop_token& stop);

 private:
  class Scan;

  void load(const config::ViewDefinition& definition, const config::ServerDefinition& server,
            const std::filesystem::path& path, const std::stop_token& stop);

  std::chrono::system_clock::time_point read_time_ = std::chrono::system_clock::now();
  sql::TableView view_;
  ScanFigures cost_;
  std::shared_ptr<const ipc::FileReader> reader_;
  std::vector<int> file_indexes_;  ///< of each column of the view

  /// What SAP has said of literals, so that a repeated query makes no call.
  std::map<std::pair<const Field*, std::vector<std::string>>, filter::LiteralContext::StoredForms>
      stored_forms_;
  std::mutex mutex_;
};

}  // namespace spile::publication
