// A matrix product that leaves out the zeros of one factor. That factor's rows become words of
// bits, and each bit adds a row of a panel of the other factor to sums in registers.
#pragma once

#include "compiler/codegen/cpu/Prefetching.h"
#include "compiler/codegen/cpu/Strips.h"

namespace ingot {

/// Here rows are the loop that the sparse factor moves with, and columns the other. If the sparse
/// factor is the right one, results are therefore turned before the epilogue.
class SparseProduct {
public:
  SparseProduct(const KernelContext &context, plan::KernelOp kernel,
                const plan::Contraction &contraction, size_t rowLoop);

  /// The time that it would take on the present data, where dense tiles take `denseTime`. The host
  /// looks at a sample of the sparse factor for that.
  Dim estimateTime();
  static constexpr int64_t denseTime = 256;

  void emit();

private:
  /// A task's part of the result, and a word's part of the depth.
  struct Block {
    Span rows, columns, steps;
  };

  /// A word of the sparse factor's elements for each row of a block.
  struct Factors {
    mlir::Value first;
    Dim rowStride;
  };

  void choosePanel();
  int64_t layOutScratch(mlir::Value scratch);
  void clear(mlir::Value array, const Dim &size);
  Span cut(const Dim &begin, int64_t size, const Dim &total);
  mlir::Value locate(const plan::Contraction::Factor &factor, const Dim &offset);
  void emitPanel(Block block, mlir::Value hasFactors);
  Factors findFactors(const Block &block, const Dim &slot, mlir::Value isCopied);
  void emitWord(const Block &block, const Factors &own);
  mlir::Value isPanelFinite(const Dim &steps);
  void prefetchNextPanel(const Block &block, const Dim &row);
  void prefetchEpilogue(const Block &block, const Dim &row);
  void emitEpilogue(const Block &block);

  bool isTurned() const { return rowLoop == 1; }
  int64_t getPanelColumns() const { return panelVectors * lanes; }

  const KernelContext &context;
  CodeBuilder &b;
  plan::KernelOp kernel;
  plan::ReduceOp reduce;
  size_t rowLoop, columnLoop;
  const plan::Contraction::Factor &sparse, &dense;
  mlir::Type type;
  Dim rowCount, columnCount, depth;
  int64_t lanes, taskRows, panelVectors = 1;
  /// If the depth has no more words than this, a task copies its factors only once.
  int64_t keptWords = 1;
  std::vector<Stream> streams;

  // The parts of a thread's scratch memory.
  mlir::Value panel, factors, results, turnedResults;
};

/// Emits a kernel with the mark of SparseFactors.h in each way that may be the
/// fastest, and the choice among them.
void emitSparseOrDense(const KernelContext &context, plan::KernelOp kernel,
                       const plan::Contraction &contraction);

} // namespace ingot
