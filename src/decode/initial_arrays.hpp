#pragma once

#include <map>

#include "decode/column.hpp"

namespace spile::decode {

/// Makes the arrays of one batch whose fields are initial in every row. Equal arrays share their buffers.
class InitialArrays {
 public:
  explicit InitialArrays(std::size_t row_count) : row_count_(row_count) {}

  Batch get_array(const Column& column);

 private:
  std::size_t row_count_;
  std::map<std::pair<Column::Type, std::string>, std::shared_ptr<const Batch>> arrays_;
};

}  // namespace spile::decode
