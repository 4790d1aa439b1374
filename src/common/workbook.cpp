#include "common/workbook.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <pugixml.hpp>

#include "common/text.hpp"
#include "common/workbook_cells.hpp"
#include "common/zip_reader.hpp"
#include "spile/error.hpp"

namespace spile {
namespace {

using Node = pugi::xml_node;

constexpr std::string_view zip_signature = "PK\3\4";
constexpr const char* save_remedy =
    "save it as an Excel workbook (.xlsx) without a password, or as CSV UTF-8";

/// Some writers give the elements a namespace prefix.
bool has_name(const auto& node, std::string_view name) {
  const std::string_view qualified = node.name();
  return qualified.substr(qualified.find(':') + 1) == name;
}

Node find_child(Node parent, std::string_view name) {
  return parent.find_child([&](Node child) { return has_name(child, name); });
}

/// CDATA sections split the text of an element into several nodes.
std::string get_text(Node element) {
  std::string text;
  for (const Node piece : element) text += piece.value();
  return text;
}

/// A string is plain or a sequence of formatted runs. Its phonetic guide is left out.
std::string get_string(Node string) {
  std::string text;
  for (const Node child : string) {
    if (has_name(child, "t")) text += get_text(child);
    if (has_name(child, "r")) text += get_text(find_child(child, "t"));
  }
  return unescape_workbook_text(text);
}

class WorkbookReader {
 public:
  explicit WorkbookReader(std::string_view bytes) : archive_(bytes) {}

  std::vector<Worksheet> read_sheets() {
    const std::string path = read_relationships("").by_type["officeDocument"];
    const Part workbook = read_part(path);
    Relationships parts = read_relationships(path);
    counts_from_1904_ = find_child(workbook.root, "workbookPr").attribute("date1904").as_bool();
    if (parts.by_type.contains("styles")) read_formats(read_part(parts.by_type["styles"]).root);
    if (parts.by_type.contains("sharedStrings")) {
      for (const Part strings = read_part(parts.by_type["sharedStrings"]); const Node string : strings.root) {
        if (has_name(string, "si")) shared_strings_.push_back(get_string(string));
      }
    }
    std::vector<Worksheet> sheets;
    for (const Node entry : find_child(workbook.root, "sheets")) {
      if (std::string_view(entry.attribute("state").as_string("visible")) != "visible") continue;
      const auto id = entry.find_attribute([](auto attribute) { return has_name(attribute, "id"); });
      Worksheet sheet{.name = entry.attribute("name").value()};
      read_rows(find_child(read_part(parts.by_id[id.value()]).root, "sheetData"), sheet);
      if (!sheet.rows.empty() || !sheet.first_uncalculated_cell.empty()) sheets.push_back(std::move(sheet));
    }
    return sheets;
  }

 private:
  struct Part {
    std::unique_ptr<std::string> text;
    std::unique_ptr<pugi::xml_document> document = std::make_unique<pugi::xml_document>();
    Node root;
  };
  /// The paths of the parts that a part refers to.
  struct Relationships {
    std::map<std::string, std::string> by_id;
    std::map<std::string, std::string> by_type;
  };

  Part read_part(const std::string& path) {
    auto text = path.ends_with(".bin") ? std::nullopt : archive_.extract_entry(path);
    if (!text) throw UsageError({"is an archive, but no .xlsx workbook", save_remedy});
    // The tree takes about 100 bytes for each element.
    constexpr std::int64_t max_tags = 16'000'000;
    if (std::ranges::count(*text, '<') > max_tags)
      throw UsageError({"has a sheet of over 16 million XML tags", "keep only the columns that are needed"});
    Part part{std::make_unique<std::string>(std::move(*text))};
    if (!part.document->load_buffer_inplace(part.text->data(), part.text->size(),
                                            pugi::parse_default | pugi::parse_ws_pcdata_single))
      throw UsageError({"has invalid XML in " + path, "open it, and save it again"});
    part.root = part.document->document_element();
    return part;
  }

  Relationships read_relationships(const std::filesystem::path& path) {
    Relationships parts;
    const Part list = read_part((path.parent_path() / "_rels" / path.filename()).generic_string() + ".rels");
    for (const Node entry : list.root) {
      const std::string_view type = entry.attribute("Type").value();
      const std::string target = (path.parent_path() / entry.attribute("Target").value())
                                     .lexically_normal()
                                     .relative_path()
                                     .generic_string();
      parts.by_id[entry.attribute("Id").value()] = target;
      parts.by_type[std::string(type.substr(type.rfind('/') + 1))] = target;
    }
    return parts;
  }

  void read_formats(Node styles) {
    std::map<int, NumberFormat> custom;
    for (const Node format : find_child(styles, "numFmts")) {
      const int id = format.attribute("numFmtId").as_int();
      custom[id] = NumberFormat::parse(id, format.attribute("formatCode").value());
    }
    for (const Node style : find_child(styles, "cellXfs")) {
      const int id = style.attribute("numFmtId").as_int();
      formats_.push_back(custom.contains(id) ? custom[id] : NumberFormat::parse(id, ""));
    }
  }

  std::string get_cell_text(Node cell) const {
    const std::string_view type = cell.attribute("t").as_string("n");
    if (type == "inlineStr") return get_string(find_child(cell, "is"));
    const std::string value = get_text(find_child(cell, "v"));
    if (trim(value).empty()) return "";
    if (type == "b") return trim(value) == "1" || trim(value) == "true" ? "TRUE" : "FALSE";
    if (type == "d") return replace_all(replace_all(value, "T00:00:00", ""), "T", " ");
    if (type == "s") {
      const auto index = parse_integer(trim(value)).value_or(-1);
      if (index >= 0 && index < std::ssize(shared_strings_)) return shared_strings_[index];
      throw UsageError({"refers to a string that it does not have", "open it, and save it again"});
    }
    double number = 0;
    const std::string_view digits = trim(value);
    const auto [end, error] =
        fast_float::from_chars(std::to_address(digits.begin()), std::to_address(digits.end()), number);
    if (type != "n" || error != std::errc() || end != std::to_address(digits.end()))
      return unescape_workbook_text(value);
    const std::size_t style = cell.attribute("s").as_ullong();
    return format_workbook_number(number, style < formats_.size() ? formats_[style] : NumberFormat(),
                                  counts_from_1904_);
  }

  /// The index of the column of a cell such as AB12; `next` if `reference` is empty.
  static std::size_t parse_column(std::string_view reference, std::size_t next) {
    std::size_t number = 0;
    for (const char letter : upper(reference.substr(0, 3))) {
      if (letter >= 'A' && letter <= 'Z') number = number * 26 + (letter - 'A' + 1);
    }
    return number == 0 ? next : number - 1;
  }

  void read_rows(Node data, Worksheet& sheet) {
    int line = 0;
    for (const Node source : data) {
      CsvTable::Row row{.line = line = source.attribute("r").as_int(line + 1)};
      for (std::size_t next = 0; const Node cell : source) {
        const std::size_t column = parse_column(cell.attribute("r").value(), next);
        next = column + 1;
        const std::string text(trim_cell(get_cell_text(cell)));
        if (text.empty() && find_child(cell, "f") && std::string_view(cell.attribute("t").value()) != "str" &&
            sheet.first_uncalculated_cell.empty())
          sheet.first_uncalculated_cell = cell.attribute("r").as_string("?");
        if (text.empty()) continue;
        const std::size_t width = std::max(row.cells.size(), next);
        // Shared strings and distant columns make a small file expand.
        content_bytes_ += text.size() + (width - row.cells.size()) * sizeof(std::string);
        if (content_bytes_ > std::size_t{512} << 20)
          throw UsageError({"has over 512 MB of cells", "keep only the columns that are needed"});
        row.cells.resize(width);
        row.cells[column] = text;
      }
      if (row.cells.empty()) continue;
      if (sheet.first_hidden_row == 0 && source.attribute("hidden").as_bool()) sheet.first_hidden_row = line;
      sheet.rows.push_back(std::move(row));
    }
  }

  ZipReader archive_;
  bool counts_from_1904_ = false;
  std::vector<NumberFormat> formats_;  ///< by style
  std::vector<std::string> shared_strings_;
  std::size_t content_bytes_ = 0;
};

}  // namespace

bool is_workbook(std::string_view bytes) {
  return bytes.starts_with(zip_signature) || bytes.starts_with("\xD0\xCF\x11\xE0");
}

std::vector<Worksheet> read_worksheets(std::string_view bytes) {
  if (!bytes.starts_with(zip_signature)) throw UsageError({"is an .xls or encrypted workbook", save_remedy});
  return WorkbookReader(bytes).read_sheets();
}

}  // namespace spile
