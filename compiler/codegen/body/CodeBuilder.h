// Writes loops and memory accesses at any vector width, for a CPU or for one thread of a GPU.
#pragma once

#include "dialects/ingot/ControlFlow.h"

namespace ingot {

/// A stretch of a loop that is walked `lanes` elements at a time.
struct Stretch {
  Dim begin, end;
  int64_t lanes;
};

/// A value of one lane is a scalar. Where a scalar meets vectors, it stands for every lane.
class CodeBuilder : public DimBuilder {
public:
  using DimBuilder::DimBuilder;

  /// Returns the carried values. A loop that is known to have one round or none is not emitted.
  Values loop(const Dim &begin, const Dim &end, const Dim &step, mlir::ValueRange initial,
              llvm::function_ref<Values(const Dim &, mlir::ValueRange)> body);
  void loop(const Dim &begin, const Dim &end, const Dim &step,
            llvm::function_ref<void(const Dim &)> body);

  /// Covers the part of a loop of `extent` rounds from `begin`, a multiple of `widths.front()`, up
  /// to `end`, another or `extent`. A remainder of a known size is one narrower vector; otherwise
  /// the other `widths` follow, and then single elements. Nothing is masked or read twice.
  llvm::SmallVector<Stretch, 3> cover(const Dim &begin, const Dim &end, const Dim &extent,
                                      llvm::ArrayRef<int64_t> widths);
  void forEachVector(llvm::ArrayRef<Stretch> stretches,
                     llvm::function_ref<void(const Dim &, int64_t lanes)> body);

  /// The point that is `number`th in row-major order. Where an index crosses the loops evenly, the
  /// divisions cancel out of it again.
  Shape delinearize(Dim number, llvm::ArrayRef<Dim> extents);

  /// Lets accesses from `base` count on the alignment that their position has, up to `bytes`.
  void assumeAligned(mlir::Value base, int64_t bytes) { alignments[base] = bytes; }
  void forgetAlignments() { alignments.clear(); }
  /// Positions and strides count elements of `type`.
  mlir::Value getAddress(mlir::Value base, mlir::Type type, const Dim &position);
  mlir::Value load(mlir::Value base, mlir::Type type, const Dim &position, int64_t lanes = 1,
                   const Dim &stride = 1);
  void store(mlir::Value value, mlir::Value base, const Dim &position, const Dim &stride = 1);
  /// `address`, as a value that LLVM keeps in a register. It would otherwise see through to the
  /// arithmetic behind it, and repeat that in the innermost loop.
  mlir::Value pin(mlir::Value address);
  /// Asks for the cache line of an element, which need not exist.
  void prefetch(mlir::Value base, mlir::Type type, const Dim &position);

  mlir::Value splat(mlir::Value value, int64_t lanes);
  /// A constant of a scalar or vector `type`.
  mlir::Value number(mlir::Type type, double value);
  mlir::Value number(mlir::Type type, const llvm::APInt &value);
  /// `first`, `first + stride`, and so on, as integers of `type`.
  mlir::Value ramp(mlir::Type type, const Dim &first, const Dim &stride, int64_t lanes);
  mlir::Value getLane(mlir::Value value, int64_t lane);
  mlir::Value fromLanes(int64_t lanes, llvm::function_ref<mlir::Value(int64_t)> makeLane);
  /// `lhs * rhs + addend`, fused where the processor can.
  mlir::Value multiplyAdd(mlir::Value lhs, mlir::Value rhs, mlir::Value addend);

private:
  unsigned getAlignment(mlir::Value base, mlir::Type type, const Dim &position) const;

  llvm::DenseMap<mlir::Value, int64_t> alignments;
};

int64_t countLanes(mlir::Value value);
mlir::Type getVectorType(mlir::Type element, int64_t lanes);

/// `count`, or 0 if a nest of loops has no points: its outer loops may be long all the same.
inline Dim unlessEmpty(CodeBuilder &b, llvm::ArrayRef<Dim> extents, const Dim &count) {
  return b.select(b.equal(product(extents), 0), 0, count);
}

} // namespace ingot
