// Some rows and columns of a contraction, with its epilogue, as the work of one thread. The left
// factor is read through one address for each row of a tile, so windows are never copied out.
#pragma once

#include "compiler/codegen/cpu/Packing.h"
#include "compiler/codegen/cpu/Prefetching.h"
#include "compiler/codegen/cpu/RegisterTile.h"
#include "compiler/codegen/cpu/Strips.h"
#include "compiler/codegen/cpu/Tiling.h"

namespace ingot {

/// Some of a kernel's loops, walked as one.
struct LoopGroup {
  void add(size_t loop, const Dim &extent) {
    loops.push_back(loop);
    extents.push_back(extent);
  }
  Dim getSize() const { return product(extents); }
  /// `point` with these loops at their `number`th point.
  Shape place(CodeBuilder &b, Shape point, const Dim &number) const;

  llvm::SmallVector<size_t> loops;
  Shape extents;
};

class TiledProduct {
public:
  TiledProduct(const KernelContext &context, plan::KernelOp kernel,
               const plan::Contraction &contraction, const Tiling &tiling);

  int64_t getScratchBytes() { return layOutScratch({}); }

  /// Rows count the points of `contraction.rows`, and panels the kernel's innermost loop. `point`
  /// has the position in each other loop.
  void emit(mlir::Value scratch, const Shape &point, const Strips &strips, const Span &ownPanels);

private:
  /// The part of the product whose right factor is in the cache. The depth is all the reduction's
  /// loops: `outer` counts the points of all but the innermost, which is `inner`.
  struct Block {
    TileDepth getDepth() const { return {outer.getSize(), inner.getSize()}; }

    Shape point;
    const Strips &allStrips;
    Span strips, panels, outer, inner;
    mlir::Value isFirst, isLast;
  };

  struct Strip {
    /// Within its block.
    Dim number;
    Dim firstRow;
    /// Where its results are kept.
    mlir::Value results;
    /// Whether its tiles fill the panels that the other strips read.
    bool packs = false;
  };

  int64_t layOutScratch(mlir::Value scratch);
  Span getColumns(const Span &ownPanels);
  Shape getDepthPoint(const Block &block, const Dim &outer);

  void emitBlocks(Block block);
  void prepareBlock(const Block &block);
  void emitStrip(const Block &block, const Dim &number);
  void emitWholePanels(const Block &block, Strip strip, const TileRows &left);
  TileRows locateRows(const Block &block, const Strip &strip, int64_t height);
  TileRows copyRows(const Block &block, const TileRows &source);
  TileColumns locateColumns(const Block &block, const Strip &strip, const Dim &panel,
                            int64_t width);
  void prefetchForTile(const Block &block, const Strip &strip, int64_t height, const Dim &column);
  void emitTile(const Block &block, const Strip &strip, const TileRows &left, const Dim &panel,
                int64_t width);
  void finishFromMemory(const Block &block, const Strip &strip, const Dim &endRow);
  void emitEpilogue(Shape point, const Dim &column, mlir::Value sums);

  const KernelContext &context;
  CodeBuilder &b;
  plan::KernelOp kernel;
  const plan::Contraction &contraction;
  const Tiling &tiling;
  plan::ReduceOp reduce;
  mlir::Type type;
  LoopGroup rows;
  Dim columnCount;
  int64_t panelColumns, blockColumns;
  /// Otherwise the epilogue follows a whole strip, whose results are in the first-level cache.
  bool finishesInRegisters;
  std::vector<Stream> streams;

  // The parts of a thread's scratch memory.
  Panels packed{};
  mlir::Value keptResults, leftOffsets, leftCopy;
};

} // namespace ingot
