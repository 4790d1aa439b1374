#pragma once

#include "spile/batch.hpp"

/// Text columns as Arrow's string views, which are Polars' own form. Polars would convert a whole table at
/// once and hold both forms; batch by batch, the memory of the first serves the next batch.
namespace spile::python {

Schema to_string_views(Schema schema);

/// `schema` is the batch's own. Both come from a Read of a table or function.
Batch to_string_views(Batch batch, const Schema& schema);

}  // namespace spile::python
