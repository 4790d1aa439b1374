#include "scan/ranges/serialization.hpp"

#include <nlohmann/json.hpp>

#include "common/text.hpp"

namespace spile::scan {
namespace {

constexpr int format_version = 1;

}  // namespace

std::string save_partitions(std::span<const ScanPartition> partitions, std::string_view fingerprint) {
  auto list = nlohmann::json::array();
  for (const ScanPartition& partition : partitions) {
    auto bounds = nlohmann::json::array();
    for (const Bound& bound : partition.range.bounds())
      bounds.push_back({bound.part, bound.kind, to_utf8(bound.value)});
    list.push_back({partition.selection, partition.first, partition.last, std::move(bounds)});
  }
  return nlohmann::json{{"version", format_version}, {"read", fingerprint}, {"regions", std::move(list)}}
      .dump();
}

std::optional<std::vector<ScanPartition>> load_partitions(std::string_view text, std::string_view fingerprint,
                                                          const KeyLayout& layout, bool any_order) try {
  const auto saved = nlohmann::json::parse(text);
  if (saved.at("version") != format_version || saved.at("read") != fingerprint) return std::nullopt;
  std::vector<ScanPartition> partitions;
  for (const auto& partition : saved.at("regions")) {
    std::vector<Bound> bounds;
    for (const auto& item : partition.at(3)) {
      const Bound& bound =
          bounds.emplace_back(item.at(0), item.at(1), to_utf16(item.at(2).get<std::string>()));
      if (bound.part >= layout.parts.size() || bound.kind < Bound::Kind::Equal ||
          bound.kind > Bound::Kind::NotLike) {
        return std::nullopt;
      }
    }
    partitions.push_back(
        {partition.at(0), partition.at(1), partition.at(2), KeyRange(any_order, std::move(bounds))});
  }
  return partitions;
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace spile::scan
