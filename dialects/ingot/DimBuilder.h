// Arithmetic on sizes that is settled at compile time where it can be, and otherwise emitted once.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "mlir/IR/Builders.h"

namespace ingot {

/// It reuses what it has emitted in the present block and the blocks around it. So within a block
/// the insertion point may only move forward, and `forgetValues` must follow any erasing of ops.
///
/// A condition is an `i1` value. Nothing here can trap.
class DimBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// `dim` as an `index` value.
  mlir::Value materialize(const Dim &dim);
  /// The run-time ones among `dims`, to go with `getStatics(dims)`.
  llvm::SmallVector<mlir::Value> materializeDynamic(llvm::ArrayRef<Dim> dims);

  /// The dimensions of a tensor.
  Shape getShape(mlir::Value tensor);

  // These take a dividend that is not negative, and treat a divisor below 1 as 1.
  Dim floorDiv(const Dim &dividend, const Dim &divisor);
  Dim ceilDiv(const Dim &dividend, const Dim &divisor);
  Dim mod(const Dim &dividend, const Dim &divisor);

  Dim min(const Dim &lhs, const Dim &rhs);
  Dim max(const Dim &lhs, const Dim &rhs);
  Dim select(mlir::Value condition, const Dim &onTrue, const Dim &onFalse);

  mlir::Value condition(bool holds);
  mlir::Value compare(const Dim &lhs, Predicate predicate, const Dim &rhs);
  mlir::Value equal(const Dim &lhs, const Dim &rhs) { return compare(lhs, Predicate::Equal, rhs); }
  mlir::Value less(const Dim &lhs, const Dim &rhs) { return compare(lhs, Predicate::Less, rhs); }
  mlir::Value atMost(const Dim &lhs, const Dim &rhs) {
    return compare(lhs, Predicate::LessEqual, rhs);
  }
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);
  mlir::Value either(mlir::Value lhs, mlir::Value rhs);
  mlir::Value negate(mlir::Value condition);

  /// Emits `body` to run only if `condition` holds.
  void when(mlir::Value condition, llvm::function_ref<void()> body);

  void forgetValues() { emitted.clear(); }

protected:
  using Key = std::tuple<mlir::TypeID, int64_t, mlir::Value, mlir::Value, mlir::Value>;

  mlir::Value emitOnce(const Key &key, llvm::function_ref<mlir::Value()> emit);

private:
  template <typename Op>
  mlir::Value emitBinary(mlir::Value lhs, mlir::Value rhs);

  llvm::DenseMap<Key, mlir::Value> emitted;
};

/// The value of a condition, if it is known at compile time.
std::optional<bool> getKnownCondition(mlir::Value condition);

} // namespace ingot
