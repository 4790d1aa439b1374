#pragma once

#include <functional>

#include "gil.hpp"
#include "spile/batch.hpp"

/// Arrow's PyCapsule interface, by which data frame libraries take batches with no copy.
namespace spile::python {

nb::capsule to_capsule(Schema schema);
nb::capsule to_capsule(Batch batch);

/// The functions may be called on any thread, and must hold no Python object.
nb::capsule make_stream_capsule(std::function<Schema()> schema, std::function<Batch()> next);

}  // namespace spile::python
