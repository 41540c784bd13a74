// How a contraction is cut up for the registers and the caches.
#pragma once

#include "compiler/codegen/cpu/VectorUnit.h"
#include "dialects/plan/Contraction.h"

namespace ingot {

inline constexpr int64_t cacheLineBytes = 64;
/// Two multiply-add units with a latency of four cycles need this many independent sums.
inline constexpr size_t sumsInFlight = 8;

/// The least multiple of `granule` that cuts `size` into no more parts than `limit` does.
int64_t balance(const Dim &size, int64_t limit, int64_t granule = 1);

/// Where tiles find the right factor.
enum class PanelSource {
  /// Each task copies one block after another into panels.
  PackedByTask,
  /// It is all in panels before the kernel starts.
  PackedAhead,
  /// It is read as it lies, since it is small or is used too little to be worth a copy.
  InPlace,
};

/// A block of the right factor stays in the second-level cache. A strip of rows of the left factor
/// meets each of its panels in turn, and the tile of their results stays in registers for the depth
/// of the block.
struct Tiling {
  /// For products of `rows` rows at a time.
  Tiling(const plan::Contraction &contraction, const Dim &rows, const VectorUnit &unit);

  int64_t getPanelColumns() const { return tileVectors * lanes; }

  PanelSource source;
  int64_t lanes;
  /// At most. Some tiles are lower or narrower, so that they cover the result exactly.
  int64_t tileRows;
  int64_t tileVectors;

  /// At most.
  int64_t blockStrips;
  int64_t blockPanels;
  int64_t blockDepth;
  /// Whether one block is known to hold all the depth, so that no partial results are kept.
  bool isShallow;
  /// Whether each strip of the left factor is copied before it is used.
  bool copiesLeft;
  /// Whether a block's first strip packs its whole panels while it multiplies.
  bool packsInFirstStrip;
};

/// The width of packed panels. The rows have no say, so all users of a constant share one packing.
int64_t choosePanelColumns(const Dim &columns, int64_t elementBytes, const VectorUnit &unit);

} // namespace ingot
