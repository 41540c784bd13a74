// A stable sort of rows. Blocks sort pieces of them into runs, and further launches merge the runs
// in pairs. A run keeps only its lowest entries, as many as can still be wanted.
#include "runtime/gpu/routines/kernels/Sort.h"
#include "runtime/gpu/routines/kernels/Builtins.h"

using namespace ingot::runtime::gpu;

namespace {

/// Each row has `width` entries: runs of `runLength`, the last of which may be shorter.
template <typename Key>
struct Runs {
  /// Null for the result, which also leaves out the places before `first`.
  Key *keys;
  int64_t *positions;
  int64_t width;
  int64_t runLength;
  int64_t first = 0;

  void store(int64_t row, int64_t run, int64_t place, Key key, int64_t position) const {
    if (place < first || place >= runLength)
      return;
    int64_t at = row * width + run * runLength + place - first;
    positions[at] = position;
    if (keys)
      keys[at] = key;
  }
};

template <typename Key>
INGOT_SHARED Key tileKeys[sortTileSize];
/// The slot that each key came from, which breaks ties.
INGOT_SHARED uint16_t tileOrigins[sortTileSize];

/// Puts in order each slot that lacks `bit`, and the one that differs from it in `flipped`.
template <typename Key>
void orderPairs(int32_t bit, int32_t flipped) {
  for (int32_t pair = threadInBlock(); pair < sortTileSize / 2; pair += sortThreads) {
    int32_t low = pair + (pair & -bit);
    int32_t high = low ^ flipped;
    Key lowKey = tileKeys<Key>[low];
    Key highKey = tileKeys<Key>[high];
    uint16_t lowOrigin = tileOrigins[low];
    uint16_t highOrigin = tileOrigins[high];
    if (lowKey != highKey ? lowKey < highKey : lowOrigin < highOrigin)
      continue;
    tileKeys<Key>[low] = highKey;
    tileKeys<Key>[high] = lowKey;
    tileOrigins[low] = highOrigin;
    tileOrigins[high] = lowOrigin;
  }
  waitForBlock();
}

/// A bitonic network for each piece of the tile.
template <typename Key>
void sortTile(int32_t pieceLength) {
  for (int32_t half = 1; half < pieceLength; half *= 2) {
    orderPairs<Key>(half, 2 * half - 1);
    for (int32_t bit = half / 2; bit > 0; bit /= 2)
      orderPairs<Key>(bit, bit);
  }
}

/// A tile has one piece of a long row, or several short rows. Pieces have `1 << pieceBits` slots.
template <typename Key>
void sortPieces(const Key *keys, int64_t rows, int64_t length, int32_t pieceBits, Runs<Key> runs) {
  constexpr Key padding = sizeof(Key) == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
  int32_t pieceLength = 1 << pieceBits;
  int64_t piecesInRow = (length + pieceLength - 1) >> pieceBits;
  int64_t firstRow = (blockInGrid() * sortTileSize >> pieceBits) / piecesInRow;
  int64_t piece = blockInGrid() % piecesInRow;
  int64_t start = piece * pieceLength;

  auto forEachSlot = [&](auto visit) {
#pragma nounroll
    for (int32_t slot = threadInBlock(); slot < sortTileSize; slot += sortThreads) {
      int64_t row = firstRow + (slot >> pieceBits);
      int32_t place = slot & (pieceLength - 1);
      visit(slot, row, place, row < rows && start + place < length);
    }
  };
  forEachSlot([&](int32_t slot, int64_t row, int32_t place, bool exists) {
    tileKeys<Key>[slot] = exists ? keys[row * length + start + place] : padding;
    tileOrigins[slot] = place;
  });
  waitForBlock();
  sortTile<Key>(pieceLength);
  forEachSlot([&](int32_t slot, int64_t row, int32_t place, bool exists) {
    if (exists)
      runs.store(row, piece, place, tileKeys<Key>[slot], start + tileOrigins[slot]);
  });
}

/// How many of the sorted `keys` come before `key`.
template <typename Key>
int64_t countBefore(const Key *keys, int64_t count, Key key, bool countsTies) {
  int64_t low = 0;
  for (int64_t high = count; low < high;) {
    int64_t middle = (low + high) >> 1;
    if (keys[middle] < key || (countsTies && keys[middle] == key))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/// Each thread finds the place of one entry by searching the other run of its pair.
template <typename Key>
void mergeRuns(int64_t rows, Runs<Key> source, Runs<Key> target) {
  int64_t at = blockInGrid() * sortThreads + threadInBlock();
  int64_t row = at / source.width;
  if (row >= rows)
    return;
  int64_t run = at % source.width / source.runLength;
  int64_t place = at % source.width % source.runLength;
  int64_t otherStart = (run ^ 1) * source.runLength;
  Key key = source.keys[at];
  place += countBefore(source.keys + row * source.width + otherStart,
                       least(source.runLength, source.width - otherStart), key, run & 1);
  target.store(row, run >> 1, place, key, source.positions[at]);
}

} // namespace

#define DEFINE_KERNELS(Key, bits)                                                                  \
  INGOT_KERNEL void sort_pieces_##bits(const Key *input, int64_t rows, int64_t length,             \
                                       int32_t pieceBits, Key *keys, int64_t *positions,           \
                                       int64_t width, int64_t runLength, int64_t first) {          \
    sortPieces<Key>(input, rows, length, pieceBits, {keys, positions, width, runLength, first});   \
  }                                                                                                \
  INGOT_KERNEL void merge_runs_##bits(                                                             \
      int64_t rows, Key *oldKeys, int64_t *oldPositions, int64_t oldWidth, int64_t oldRunLength,   \
      Key *keys, int64_t *positions, int64_t width, int64_t runLength, int64_t first) {            \
    mergeRuns<Key>(rows, {oldKeys, oldPositions, oldWidth, oldRunLength},                          \
                   {keys, positions, width, runLength, first});                                    \
  }

DEFINE_KERNELS(int32_t, 32)
DEFINE_KERNELS(int64_t, 64)
