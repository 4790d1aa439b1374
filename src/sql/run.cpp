#include "sql/run.hpp"

#include "pipeline/execute.hpp"
#include "pipeline/explain.hpp"
#include "sql/shared_query.hpp"

namespace spile::sql {
namespace {

RunReport add_query_figures(RunReport report, const Query& query, const CopyRequest& request) {
  report.query = query.get_figures();
  const std::int64_t rows = report.target.rows;
  report.figures = query.sum_figures();
  report.figures.rows = rows;
  report.identity = query.get_first_identity();
  report.rejects = query.get_rejects();
  if (request.query.analyzes) report.plan = query.explain();
  report.seconds = std::chrono::duration<double>(std::chrono::system_clock::now() - report.started).count();
  return report;
}

/// For `explain`, which with `analyze` runs the query and discards its rows.
RunReport explain_query(CopyRequest request, const RunContext& run, std::shared_ptr<Catalog> main_system) {
  RunReport report{
      .has_run = request.query.analyzes, .target = {.target = "nowhere"}, .options = request.options};
  std::string steps;
  if (!report.has_run && !request.target.is_standard_output()) {
    pipeline::TargetSetup setup(request, run);
    setup.apply_scales(nullptr);
    steps = pipeline::explain_full_load(setup);
    request = setup.request;
  }
  Query query(request, run.stop, std::move(main_system));
  if (!report.has_run) {
    query.plan();
    report.plan = query.explain() + steps;
    report.figures.notes = query.sum_figures().notes;
    return report;
  }
  query.start(false);
  while (const Batch batch = query.next()) report.target.rows += batch->length;
  return add_query_figures(std::move(report), query, request);
}

}  // namespace

RunReport copy_query(const CopyRequest& request, const RunContext& run,
                     std::shared_ptr<Catalog> main_system) {
  if (request.query.explains) return explain_query(request, run, std::move(main_system));
  pipeline::TargetSetup setup(request, run);
  if (request.run_mode == RunMode::DryRun)
    return {.has_run = false, .plan = pipeline::explain_dry_run(setup)};
  // A sorted result comes only after all reading, which a wrong target should not have to wait for.
  setup.target->check();
  setup.apply_scales(nullptr);
  auto [query, source, rejects] = start_query(setup.request, run.stop, std::move(main_system));
  if (!source) {
    setup.report.options = request.options;
    if (request.target.address.empty()) return add_query_figures(std::move(setup.report), *query, request);
    throw UsageError({"the statements have run, but gave no rows for --to", "end them with a query"});
  }
  source = transform_query(std::move(source), *query, setup.request.scan);
  RecordLayout layout = to_record_layout(source->schema());
  pipeline::CopyContext context(std::move(setup), std::move(source),
                                {.identity = query->get_first_identity(),
                                 .layout = std::move(layout),
                                 .may_mix_clients = query->has_several_systems(),
                                 .partial_entity = query->find_partial_entity(),
                                 .query_fields = query->list_read_fields()},
                                rejects);
  RunReport report = add_query_figures(pipeline::run_copy(context), *query, request);
  report.rejects = rejects;
  return report;
}

ProfiledQuery read_query(const CopyRequest& request, const RunContext& run,
                         std::shared_ptr<Catalog> main_system) {
  const auto query = std::make_shared<Query>(request, run.stop, std::move(main_system));
  if (!query->start(true))
    throw UsageError({"the statements have run, but gave no rows", "end them with a query"});
  return {Read(transform_query(make_result_source(query), *query, request.scan)), [query] {
            query->finish();
            return QueryProfile{query->explain(), query->get_figures().scans};
          }};
}

}  // namespace spile::sql
