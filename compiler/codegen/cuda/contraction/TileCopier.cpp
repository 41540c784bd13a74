#include "compiler/codegen/cuda/contraction/TileCopier.h"

#include "compiler/codegen/cuda/contraction/Instructions.h"

using namespace mlir;

namespace ingot::gemm {

/// Where a warp transposes, this many padded lines start in different banks.
constexpr int64_t transposingLanes = 8;

TileCopier::TileCopier(GpuBuilder &b, const Tiling &tiling, const Factor &factor,
                       const SharedTile &tile, const Panel &panel)
    : b(b), factor(factor), tile(tile), depth(panel.depth), stepDepth(tiling.depth),
      width(tiling.getCopyWidth(factor, tile.getSide())),
      bytes(width * plan::getElementBytes(tile.getType())),
      isAsync(tiling.hasAsyncCopies && bytes >= minAsyncCopyBytes) {
  assignPlaces(tiling);
  Dim origin = factor.offset + factor.batch.getOffset(b, panel.batch);
  Dim side = product(factor.side.extents);
  Dim last = side - (factor.runsAlongDepth ? 1 : width);
  for (const Dim &place : sidePlaces) {
    Dim number = panel.first + place;
    if (!side.divideExactly(tile.getSide()))
      number = b.min(number, last);
    Dim position = origin + factor.side.getOffset(b, number);
    sources.push_back(advance(b, panel.buffer, tile.getType(), position));
  }
}

/// Neighbouring threads follow the factor's run in memory, for a cache line if they can.
void TileCopier::assignPlaces(const Tiling &tiling) {
  int64_t threads = tiling.tile.countThreads();
  int64_t runLength = factor.runsAlongDepth ? stepDepth : tile.getSide();
  int64_t runs = factor.runsAlongDepth ? tile.getSide() : stepDepth;
  bool transposes = factor.runsAlongDepth != tile.isDepthInnermost();
  int64_t wanted = transposes ? transposingLanes : bankRowBytes / bytes;
  int64_t threadsPerRun = std::min(std::max(wanted, threads / runs), runLength / width);

  Shape &withinRun = factor.runsAlongDepth ? depthPlaces : sidePlaces;
  Shape &acrossRuns = factor.runsAlongDepth ? sidePlaces : depthPlaces;
  for (int64_t first = 0; first < runLength; first += threadsPerRun * width)
    withinRun.push_back(b.mod(b.getThreadNumber(), threadsPerRun) * width + first);
  for (int64_t first = 0; first < runs; first += threads / threadsPerRun)
    acrossRuns.push_back(b.floorDiv(b.getThreadNumber(), threadsPerRun) + first);
}

void TileCopier::start(const Dim &step, Value stage) {
  Dim first = step * stepDepth;
  bool hasWholeSteps = depth.divideExactly(stepDepth).has_value();
  for (const Dim &place : depthPlaces) {
    Dim distance = factor.depth.isEvenWithin(stepDepth)
                       ? factor.depth.getOffset(b, first) + place * factor.depth.strides.back()
                       : factor.depth.getOffset(b, first + place);
    copyAcrossSide(stage, place, distance, b.less(hasWholeSteps ? first : first + place, depth));
  }
}

void TileCopier::copyAcrossSide(Value stage, const Dim &alongDepth, const Dim &distance,
                                Value exists) {
  Type type = tile.getType();
  Values from, to;
  for (auto [place, source] : llvm::zip_equal(sidePlaces, sources)) {
    from.push_back(advance(b, source, type, distance));
    to.push_back(tile.getAddress(b, stage, place, alongDepth));
  }
  if (isAsync) {
    for (auto [source, target] : llvm::zip_equal(from, to))
      copyAsync(b, target, source, bytes, exists);
    return;
  }

  auto load = [&]() -> Values {
    return llvm::map_to_vector(from, [&](Value at) { return loadAligned(b, at, type, width); });
  };
  auto makeZeros = [&] { return Values(from.size(), b.number(getVectorType(type, width), 0.0)); };
  Values values = b.branch(exists, load, makeZeros);
  for (auto [value, target] : llvm::zip_equal(values, to))
    loaded.emplace_back(value, target);
}

void TileCopier::finish() {
  for (auto [value, target] : loaded)
    storeAligned(b, value, target);
  loaded.clear();
}

} // namespace ingot::gemm
