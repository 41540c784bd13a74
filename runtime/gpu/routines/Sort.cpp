// Launches the kernels of kernels/Sort.cpp, which says how they sort.
#include "runtime/gpu/routines/kernels/Sort.h"
#include "runtime/gpu/Access.h"
#include "runtime/gpu/routines/Routines.h"
#include "runtime/routines/SortedPlaces.h"
#include "runtime/session/Call.h"

#include <algorithm>
#include <bit>

using namespace ingot::runtime;

namespace {

constexpr char sortPtx[] =
#include "runtime/gpu/routines/Sort.ptx.inc"
    ;

enum Kernel : uint8_t { SortPieces32, SortPieces64, MergeRuns32, MergeRuns64 };
constexpr IngotGpuKernel sortKernels[] = {{"sort_pieces_32", gpu::sortThreads, 0, 9},
                                          {"sort_pieces_64", gpu::sortThreads, 0, 9},
                                          {"merge_runs_32", gpu::sortThreads, 0, 10},
                                          {"merge_runs_64", gpu::sortThreads, 0, 10}};
constexpr gpu::Program sortProgram = {sortPtx, sortKernels, std::size(sortKernels)};
constexpr IngotSite sortSite = {"sort", ""};

int64_t divideUp(int64_t dividend, int64_t divisor) { return (dividend + divisor - 1) / divisor; }

/// As the kernels' `Runs`.
struct Runs {
  void *keys = nullptr;
  void *positions = nullptr;
  int64_t width;
  int64_t runLength;
  int64_t first = 0;
};

class Sorter {
public:
  Sorter(Call &call, const IngotTensor &keys, Places places, void *output)
      : call(call), keys(keys), rows(keys.shape[0]), places(places), output(output) {}

  void run() {
    Runs runs = sortPieces();
    while (runs.keys)
      runs = mergeRuns(runs);
  }

private:
  bool hasWideKeys() const { return keys.type.bits == 64; }

  /// Where the runs go that are made of rows of `width` entries, `length` at a time.
  Runs placeRuns(int64_t width, int64_t length) {
    if (width <= length)
      return {nullptr, output, places.end - places.first, places.end, places.first};
    int64_t kept = std::min(length, places.end);
    Runs runs{.width = width / length * kept + std::min(width % length, kept), .runLength = kept};

    // No later runs have more entries than the first.
    if (!halves[0]) {
      capacity = rows * runs.width;
      int64_t words = capacity + divideUp(capacity * sizeOf(keys.type), sizeof(int64_t));
      halves[0] =
          static_cast<int64_t *>(gpu::reserveWorkspace(call, 2 * words * int64_t{sizeof(int64_t)}));
      halves[1] = halves[0] + words;
    }
    std::swap(halves[0], halves[1]);
    runs.positions = halves[0];
    runs.keys = halves[0] + capacity;
    return runs;
  }

  Runs sortPieces() {
    int64_t length = keys.shape[1];
    int32_t pieceBits = std::bit_width(std::min<uint64_t>(length, gpu::sortTileSize) - 1);
    int64_t pieceLength = int64_t{1} << pieceBits;
    Runs runs = placeRuns(length, pieceLength);
    int64_t pieces = rows * divideUp(length, pieceLength);
    gpu::launch(call, sortSite, sortProgram, hasWideKeys() ? SortPieces64 : SortPieces32,
                divideUp(pieces, gpu::sortTileSize / pieceLength),
                {keys.data, rows, length, pieceBits, runs.keys, runs.positions, runs.width,
                 runs.runLength, runs.first});
    return runs;
  }

  Runs mergeRuns(const Runs &old) {
    Runs runs = placeRuns(old.width, 2 * old.runLength);
    gpu::launch(call, sortSite, sortProgram, hasWideKeys() ? MergeRuns64 : MergeRuns32,
                divideUp(rows * old.width, gpu::sortThreads),
                {rows, old.keys, old.positions, old.width, old.runLength, runs.keys, runs.positions,
                 runs.width, runs.runLength, runs.first});
    return runs;
  }

  Call &call;
  const IngotTensor &keys;
  int64_t rows;
  Places places;
  void *output;
  /// The workspace, whose halves take turns. Each has `capacity` positions, and then as many keys.
  int64_t *halves[2] = {};
  int64_t capacity = 0;
};

} // namespace

IngotStatus ingot_routine_gpu_sort(IngotCall *handle, int32_t, const IngotTensor *inputs, int32_t,
                                   const IngotResult *results, int32_t) {
  return runRoutine(handle, [&](Call &call) {
    Places places = readPlaces(inputs, results[0]);
    void *output = gpu::reserve(call, results[0]);
    if (inputs[0].shape[0] > 0 && places.first < places.end)
      Sorter(call, inputs[0], places, output).run();
  });
}
