// What the host's `sort` and the GPU's have in common.
#pragma once

#include "runtime/support/Error.h"
#include "runtime/support/Tensors.h"

namespace ingot::runtime {

/// The places that are wanted of each sorted row.
struct Places {
  int64_t first;
  int64_t end;
};

/// Takes them from the inputs of `sort`, and gives its result the shape for them.
inline Places readPlaces(const IngotTensor *inputs, const IngotResult &result) {
  const IngotTensor &keys = inputs[0];
  int64_t first = integerAt(inputs[1]);
  int64_t count = integerAt(inputs[2]);
  // The compiler's own check need not have come first.
  if (first < 0 || count < 0 || count > keys.shape[1] - first)
    throw Error(IngotInvalidArgument, {"a row of ", keys.shape[1], " elements does not have ",
                                       count, " from place ", first, " on"});
  result.shape[0] = keys.shape[0];
  result.shape[1] = count;
  return {first, first + count};
}

} // namespace ingot::runtime
