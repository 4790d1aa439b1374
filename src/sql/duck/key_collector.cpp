#include "sql/duck/key_collector.hpp"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/parallel/meta_pipeline.hpp>
#include <duckdb/parallel/pipeline.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>

namespace spile::sql {
namespace {

using Expressions = dd::vector<dd::unique_ptr<dd::Expression>>;

struct Evaluation final : dd::LocalSinkState {
  Evaluation(dd::ClientContext& context, const Expressions& expressions) : executor(context, expressions) {
    dd::vector<dd::LogicalType> types;
    for (const auto& expression : expressions) types.push_back(expression->return_type);
    values.Initialize(context, types);
  }
  dd::ExpressionExecutor executor;
  dd::DataChunk values;
};

/// A sink for the other side's rows, and a pass-through for the scan's.
class PhysicalKeyCollector final : public dd::PhysicalOperator {
 public:
  PhysicalKeyCollector(dd::PhysicalPlan& plan, dd::PhysicalOperator& scan, dd::PhysicalOperator& other_side,
                       Expressions expressions, KeySink feed)
      : PhysicalOperator(plan, dd::PhysicalOperatorType::EXTENSION, scan.types, scan.estimated_cardinality),
        expressions_(std::move(expressions)),
        key_sink_(std::move(feed)) {
    children.push_back(scan);
    children.push_back(other_side);
  }

  std::string GetName() const override { return "SAP_JOIN_KEYS"; }

  void BuildPipelines(dd::Pipeline& current, dd::MetaPipeline& pipelines) override {
    op_state.reset();
    sink_state.reset();
    pipelines.GetState().AddPipelineOperator(current, *this);
    pipelines.CreateChildMetaPipeline(current, *this).Build(children[1]);
    children[0].get().BuildPipelines(current, pipelines);
  }
  dd::vector<dd::const_reference<PhysicalOperator>> GetSources() const override {
    return children[0].get().GetSources();
  }

  bool ParallelOperator() const override { return true; }
  dd::OperatorResultType Execute(dd::ExecutionContext&, dd::DataChunk& input, dd::DataChunk& output,
                                 dd::GlobalOperatorState&, dd::OperatorState&) const override {
    output.Reference(input);
    return dd::OperatorResultType::NEED_MORE_INPUT;
  }

  bool IsSink() const override { return true; }
  dd::unique_ptr<dd::GlobalSinkState> GetGlobalSinkState(dd::ClientContext&) const override {
    key_sink_.keys->reset();
    return dd::make_uniq<dd::GlobalSinkState>();
  }
  dd::unique_ptr<dd::LocalSinkState> GetLocalSinkState(dd::ExecutionContext& context) const override {
    return dd::make_uniq<Evaluation>(context.client, expressions_);
  }
  dd::SinkResultType Sink(dd::ExecutionContext& context, dd::DataChunk& rows,
                          dd::OperatorSinkInput& input) const override {
    auto& evaluation = input.local_state.Cast<Evaluation>();
    evaluation.values.Reset();
    evaluation.executor.Execute(rows, evaluation.values);
    for (dd::idx_t row = 0; row < rows.size(); ++row) {
      if (!key_sink_.keys->accepts_keys()) return dd::SinkResultType::FINISHED;
      feed(context.client, evaluation.values, row);
    }
    return dd::SinkResultType::NEED_MORE_INPUT;
  }

 private:
  void feed(dd::ClientContext& context, const dd::DataChunk& values, dd::idx_t row) const {
    std::vector<Scalar> scalars;
    for (std::size_t part = 0; part < key_sink_.terms.size(); ++part) {
      const dd::Value value = values.GetValue(part, row);
      if (value.IsNull() && key_sink_.null_matters) return key_sink_.keys->abandon("one of them is NULL");
      auto nearest = value.IsNull() ? std::nullopt : key_sink_.terms[part].nearest(context, value);
      if (nearest && nearest->exact) scalars.push_back(std::move(nearest->scalar));
    }
    if (scalars.size() == key_sink_.terms.size()) key_sink_.keys->add(scalars);
  }

  Expressions expressions_;
  KeySink key_sink_;
};

class LogicalKeyCollector final : public dd::LogicalExtensionOperator {
 public:
  LogicalKeyCollector(Expressions keys, KeySink feed)
      : LogicalExtensionOperator(std::move(keys)), key_sink_(std::move(feed)) {}

  std::string GetName() const override { return "SAP_JOIN_KEYS"; }
  bool SupportSerialization() const override { return false; }
  dd::vector<dd::ColumnBinding> GetColumnBindings() override { return children[0]->GetColumnBindings(); }
  dd::idx_t EstimateCardinality(dd::ClientContext& context) override {
    return children[0]->EstimateCardinality(context);
  }
  dd::PhysicalOperator& CreatePlan(dd::ClientContext&, dd::PhysicalPlanGenerator& planner) override {
    auto& scan = planner.CreatePlan(*children[0]);
    auto& other_side = planner.CreatePlan(*children[1]);
    return planner.Make<PhysicalKeyCollector>(scan, other_side, std::move(expressions), key_sink_);
  }

 protected:
  void ResolveTypes() override { types = children[0]->types; }

 private:
  KeySink key_sink_;
};

}  // namespace

dd::unique_ptr<dd::LogicalOperator> make_key_collector(dd::unique_ptr<dd::LogicalOperator> scan,
                                                       dd::unique_ptr<dd::LogicalOperator> other_side,
                                                       Expressions expressions, KeySink feed) {
  auto collector = dd::make_uniq<LogicalKeyCollector>(std::move(expressions), std::move(feed));
  collector->children.push_back(std::move(scan));
  collector->children.push_back(std::move(other_side));
  return collector;
}

bool is_key_collector(const dd::LogicalOperator& op) {
  return dynamic_cast<const LogicalKeyCollector*>(&op) != nullptr;
}

}  // namespace spile::sql
