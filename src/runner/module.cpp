#include "runner/module.hpp"

#include "config/job/arguments.hpp"
#include "config/job/connection_file.hpp"
#include "config/job/document.hpp"
#include "pipeline/compare/verify.hpp"
#include "pipeline/state/store.hpp"
#include "runner/runner.hpp"
#include "runner/tasks.hpp"
#include "sql/run.hpp"
#include "targets/ddl.hpp"
#include "targets/file/stream_encoder.hpp"

namespace spile {
namespace {

RunReport run_with_report_file(const CopyRequest& request, const RunContext& context,
                               const std::function<RunReport()>& run) {
  if (!request.report_path.empty()) AtomicFile::check(request.report_path);
  RunReport report = runner::run_cancellably(context.stop, run);
  if (!request.report_path.empty() && report.has_run) write_file(request.report_path, report.to_json());
  return report;
}

RunReport copy(const std::shared_ptr<Catalog>& catalog, const CopyRequest& request, const RunContext& run) {
  return run_with_report_file(request, run, [&] { return runner::copy_source(catalog, request, run); });
}

RunReport verify(const std::shared_ptr<Catalog>& catalog, const CopyRequest& request, const RunContext& run,
                 const std::function<void(const RowDifference&)>& on_difference) {
  return run_with_report_file(request, run, [&] {
    pipeline::CopyContext context({request, run}, catalog);
    return pipeline::verify(context, on_difference);
  });
}

VacuumReport vacuum(const TargetSettings& target, const VacuumSettings& settings,
                    const std::stop_token& stop) {
  return open_target(target, "", stop)->vacuum(settings);
}

}  // namespace
}  // namespace spile

const spile::PipelineModule* spile_get_pipeline_module() {
  using namespace spile;
  static constexpr PipelineModule module{copy,
                                         verify,
                                         sql::read_query,
                                         generate_ddl,
                                         runner::open_job,
                                         pipeline::create_state_directory,
                                         vacuum,
                                         config::expand_arguments,
                                         config::expand_query,
                                         encode_stream,
                                         config::open_job_document,
                                         config::describe_connection,
                                         config::save_connection,
                                         config::remove_connection};
  return &module;
}
