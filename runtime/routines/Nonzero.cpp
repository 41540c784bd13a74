#include "runtime/routines/Routines.h"
#include "runtime/session/Call.h"
#include "runtime/support/Tensors.h"

#include <algorithm>
#include <numeric>

using namespace ingot::runtime;

/// Moves `coordinates` to the next row of a tensor whose leading axes are `shape`.
static void advance(std::span<int64_t> coordinates, Shape shape) {
  for (size_t axis = coordinates.size(); axis-- > 0;) {
    if (++coordinates[axis] < shape[axis])
      return;
    coordinates[axis] = 0;
  }
}

static void listCoordinates(std::span<const uint8_t> flags, Shape shape, std::span<int64_t> row,
                            int64_t *output) {
  std::ranges::fill(row, 0);
  for (; !flags.empty(); flags = flags.subspan(shape.back())) {
    for (int64_t column = 0; column < shape.back(); ++column) {
      if (!flags[column])
        continue;
      for (int64_t coordinate : row)
        *output++ = coordinate;
      *output++ = column;
    }
    advance(row, shape);
  }
}

IngotStatus ingot_routine_nonzero(IngotCall *handle, int32_t, const IngotTensor *inputs, int32_t,
                                  const IngotResult *results, int32_t) {
  return runRoutine(handle, [&](Call &call) {
    const IngotTensor &input = inputs[0];
    std::span flags(static_cast<const uint8_t *>(input.data), byteCount(input));
    results[0].shape[0] = std::accumulate(flags.begin(), flags.end(), int64_t{0});
    results[0].shape[1] = input.rank;
    auto *output = static_cast<int64_t *>(call.reserve(results[0]));
    if (input.rank == 0)
      return;
    int64_t leadingRank = input.rank - 1;
    auto *row = static_cast<int64_t *>(call.reserveWorkspace(leadingRank * int64_t{8}));
    listCoordinates(flags, shapeOf(input), std::span(row, leadingRank), output);
  });
}
