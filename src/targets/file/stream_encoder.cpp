#include "targets/file/stream_encoder.hpp"

#include "targets/convert/batch_converter.hpp"
#include "targets/file/encoder.hpp"

namespace spile {
namespace {

class CallbackOutput final : public Output {
 public:
  explicit CallbackOutput(const std::function<void(std::string_view)>& write) : Output(""), write_(write) {}

 private:
  void put(std::string_view bytes) override { write_(bytes); }
  void publish() override {}

  const std::function<void(std::string_view)>& write_;
};

}  // namespace

void encode_stream(Schema schema, const BatchReader& next, const TargetSettings& settings,
                   const std::function<void(std::string_view)>& write) {
  const BatchImporter import_batch(std::move(schema));
  FileFormat format = resolve_file_format(settings, "the stream");
  RecordLayout layout = import_batch.layout();
  if (format.format == Format::Parquet) {
    format.compression = resolve_parquet_codec(settings.file, {}, layout.metadata);
    if (stores_time_as_text(settings.file, nullptr))
      std::ranges::transform(layout.columns, layout.columns.begin(), to_time_text);
  }
  std::optional<BatchConverter> convert;
  if (settings.blank_is_null || std::ranges::contains(layout.columns, true, &Column::is_time_text)) {
    RecordLayout unlimited = layout;
    for (Column& column : unlimited.columns) column.length = 0;
    convert.emplace(import_batch.layout(), unlimited,
                    ValueRules{.blank_is_null = settings.blank_is_null, .keeps_blank_keys = true});
  }
  CallbackOutput output(write);
  const auto encoder = open_encoder(format, layout, output);
  while (Batch batch = next()) {
    const RecordBatch rows = import_batch(std::move(batch));
    encoder->write(convert ? (*convert)(rows) : rows);
  }
  encoder->finish();
}

}  // namespace spile
