#pragma once

// The interface between the core library and the module that links the targets and Arrow C++.

#include "config/copy_request.hpp"
#include "spile/display.hpp"
#include "spile/editing.hpp"
#include "spile/job.hpp"

namespace spile {

/// Implements Job.
class JobRunner {
 public:
  virtual ~JobRunner() = default;
  virtual const Options& get_options() const = 0;
  virtual std::optional<std::chrono::sys_seconds> find_next_run(std::chrono::sys_seconds after) const = 0;
  virtual std::vector<Options> list_connection_options() const = 0;
  /// `connector` connects the systems other than `system`.
  virtual JobReport run(const System& system, const SystemConnector& connector, JobAttempts& attempts,
                        const JobListener& listener) const = 0;
  virtual JobReport verify(const System& system, const SystemConnector& connector,
                           const JobListener& listener) const = 0;
};

/// The stop token of each `run` must include that of its catalog. A query's catalog may be null.
struct PipelineModule {
  RunReport (*copy)(const std::shared_ptr<Catalog>&, const CopyRequest&, const RunContext& run);
  RunReport (*verify)(const std::shared_ptr<Catalog>&, const CopyRequest&, const RunContext& run,
                      const std::function<void(const RowDifference&)>&);
  ProfiledQuery (*read_query)(const CopyRequest&, const RunContext& run, std::shared_ptr<Catalog>);
  std::string (*generate_ddl)(const Schema&, std::string_view dialect, std::string_view table);
  std::unique_ptr<JobRunner> (*open_job)(const std::filesystem::path&, const Options& overrides);
  std::filesystem::path (*create_state_directory)(const StateSettings&, std::string_view name);
  VacuumReport (*vacuum)(const TargetSettings&, const VacuumSettings&, const std::stop_token&);
  Options (*expand_arguments)(const Arguments&, std::string_view table);
  std::string (*expand_query)(std::string_view script, const Options&);
  void (*encode_stream)(Schema, const BatchReader&, const TargetSettings&,
                        const std::function<void(std::string_view)>& write);
  decltype(&spile::open_job_document) open_job_document;
  decltype(&spile::describe_connection) describe_connection;
  decltype(&spile::save_connection) save_connection;
  decltype(&spile::remove_connection) remove_connection;
};

}  // namespace spile

extern "C" const spile::PipelineModule* spile_get_pipeline_module();
