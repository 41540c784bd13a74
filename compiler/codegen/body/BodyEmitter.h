// Emits a kernel's scalar ops for one point of its loops, or for several neighbours at once. This
// one routine serves vector loops, their remainders, epilogues, a GPU's threads and the host's own
// scalars.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"
#include "dialects/plan/LinearIndex.h"

namespace ingot {

/// What the host has ready: its scalars in their register types, and the addresses of buffers.
using HostValues = llvm::DenseMap<mlir::Value, mlir::Value>;

/// A point, and the `count - 1` after it along one of its loops. Along that loop, it lies at a
/// multiple of every power of two up to `count`.
struct Lanes {
  Shape point;
  size_t loop = 0;
  int64_t count = 1;
};

class BodyEmitter {
public:
  BodyEmitter(CodeBuilder &b, const HostValues &host, Lanes lanes)
      : b(b), host(host), lanes(std::move(lanes)) {}

  /// Emits all but a reduction, whose results must be defined first, and a terminator.
  void emitBlock(mlir::Block &block);
  void emit(mlir::Operation *op);

  const Lanes &getLanes() const { return lanes; }
  void define(mlir::Value element, mlir::Value value) { values[element] = value; }
  /// A scalar if it is the same in every lane.
  mlir::Value get(mlir::Value element);

private:
  /// An integer that grows evenly from lane to lane.
  struct Ramp {
    Dim first, stride;
  };

  std::optional<Ramp> getRamp(mlir::Value position);
  bool keepAsRamp(mlir::Operation *op);
  mlir::Value emitWholeRandomBlocks(RandomBitsOp op);
  mlir::Value emitLoad(plan::LoadOp op);
  void emitStore(plan::StoreOp op);

  CodeBuilder &b;
  const HostValues &host;
  Lanes lanes;
  llvm::DenseMap<mlir::Value, mlir::Value> values;
  llvm::DenseMap<mlir::Value, Ramp> ramps;
};

/// What a block of a kernel asks of the processor, its reduction aside.
struct BodyCost {
  /// Accesses are judged for vectors along `laneLoop`.
  BodyCost(mlir::Block &block, size_t laneLoop);

  int64_t instructions = 0;
  /// Accesses that have to go lane by lane.
  int64_t scatteredAccesses = 0;
  int64_t widestElementBytes = 1;
};

} // namespace ingot
