// A program written by hand, as the compiler would generate it. `Toy` lists its entries.
#include "test/runtime/StandIn.h"

using namespace ingot::runtime;

constexpr char ingot_manifest[] = R"({
  "entries": [
    {"name": "init", "writes": true},
    {"name": "affine",
     "feeds": [{"name": "x", "dtype": "float32", "shape": [null, 3]}],
     "fetches": [{"name": "y", "dtype": "float32", "shape": [null, 3]}]},
    {"name": "bump", "writes": true},
    {"name": "peek", "fetches": [{"name": "ends", "dtype": "float32", "shape": [2]}]},
    {"name": "fill",
     "feeds": [{"name": "n", "dtype": "int64", "shape": []}],
     "fetches": [{"name": "ones", "dtype": "float32", "shape": [null]}]},
    {"name": "spin_read"},
    {"name": "spin_write", "writes": true},
    {"name": "pair",
     "feeds": [{"name": "flags", "dtype": "bool", "shape": ["n"]},
               {"name": "weights", "dtype": "float32", "shape": ["n", 2]}],
     "fetches": [{"name": "say \"flags\"", "dtype": "bool", "shape": [null]}]}
  ],
  "variables": [
    {"name": "left", "dtype": "float32", "shape": [20000]},
    {"name": "right", "dtype": "float32", "shape": [20000]},
    {"name": "grid", "dtype": "int16", "shape": [2, 3]}
  ],
  "cpu": {"name": "generic", "features": []}
})";

namespace {

constexpr IngotSite site = {"y", "toy.json:3:5\ntoy.json:9:5"};

float *floats(const IngotBuffer &buffer) { return static_cast<float *>(buffer.data); }

IngotStatus init(IngotCall *call) {
  for (int index : {0, 1}) {
    if (IngotStatus status = ingot_reserve(call, &call->variables[index], 4 * Toy::variableSize))
      return status;
    std::fill_n(floats(call->variables[index]), Toy::variableSize, 0);
    call->initialized[index] = 1;
  }
  return IngotOk;
}

IngotStatus affine(IngotCall *call) {
  const IngotTensor &x = call->feeds[0];
  if (IngotStatus status = ingot_reserve(call, call->fetches, byteCount(x)))
    return status;
  IngotKernel oneRow = [](const void *arguments, int64_t row, void *) {
    const auto *call = static_cast<const IngotCall *>(arguments);
    const auto *input = static_cast<const float *>(call->feeds[0].data);
    for (int64_t index = 3 * row; index < 3 * row + 3; ++index)
      floats(call->fetches[0])[index] = 2 * input[index] + 1;
  };
  ingot_launch(call, &site, oneRow, call, x.shape[0]);
  std::copy_n(x.shape, 2, call->fetchShapes);
  return IngotOk;
}

IngotStatus bump(IngotCall *call) {
  for (int index : {0, 1})
    for (float &value : std::span(floats(call->variables[index]), Toy::variableSize))
      value += 1;
  return IngotOk;
}

IngotStatus peek(IngotCall *call) {
  if (!call->initialized[0] || !call->initialized[1]) {
    ingot_fail(call, "a variable is not initialized", nullptr, 0);
    ingot_blame(call, &site);
    return IngotFailedPrecondition;
  }
  if (IngotStatus status = ingot_reserve(call, call->fetches, 8))
    return status;
  floats(call->fetches[0])[0] = floats(call->variables[0])[0];
  floats(call->fetches[0])[1] = floats(call->variables[1])[Toy::variableSize - 1];
  call->fetchShapes[0] = 2;
  return IngotOk;
}

IngotStatus fill(IngotCall *call) {
  int64_t count = integerAt(call->feeds[0]);
  if (IngotStatus status = ingot_reserve(call, call->fetches, 4 * count))
    return status;
  std::fill_n(floats(call->fetches[0]), count, 1);
  call->fetchShapes[0] = count;
  return IngotOk;
}

IngotStatus spin(IngotCall *call) {
  Toy::hasSpun = true;
  Toy::hasSpun.notify_all();
  while (true)
    if (IngotStatus status = ingot_reserve(call, call->temporaries, 0))
      return status;
}

IngotStatus pair(IngotCall *call) {
  const IngotTensor &flags = call->feeds[0];
  if (IngotStatus status = ingot_reserve(call, call->fetches, flags.shape[0]))
    return status;
  std::copy_n(static_cast<const char *>(flags.data), flags.shape[0],
              static_cast<char *>(call->fetches[0].data));
  call->fetchShapes[0] = flags.shape[0];
  return IngotOk;
}

constexpr IngotEntry entries[] = {init, affine, bump, peek, fill, spin, spin, pair};

} // namespace

constexpr IngotCode ingot_code = {.entries = entries, .temporaryCount = 1, .scratchBytes = 256};
