// What a value is in all rounds of a loop, computed outside it as one tensor with a row for each.
#pragma once

#include "compiler/simplify/loops/Rounds.h"

#include "llvm/ADT/SetVector.h"

namespace ingot {

/// What it takes to have a value for all rounds.
struct Needs {
  /// Factors that the loop would have to save.
  llvm::SetVector<mlir::Value> unsaved;
  /// The products with a fixed matrix that would be done for all rounds at once.
  llvm::SmallVector<DotOp> products;
};

class AllRounds {
public:
  /// Ops go to `b`, which stands outside the loop. With `isReversed` the last round has row 0.
  AllRounds(const Rounds &rounds, TensorBuilder &b, bool isReversed)
      : rounds(rounds), b(b), isReversed(isReversed) {}

  /// Notes that after the loop, that carried tensor has `value` of each round at `row`.
  void addSaved(mlir::Value value, size_t carried, const Row &row);
  /// Stops relying on that carried tensor. Fails if `get` has used it.
  mlir::LogicalResult forgetSaved(size_t carried);
  void rememberSaved(size_t carried) { forgotten.erase(carried); }

  /// Whether `value` is from outside the loop, or a fixed view of such a tensor.
  bool isFixed(mlir::Value value) const;
  /// Succeeds if `value` can be had once `needs` are met.
  mlir::LogicalResult study(mlir::Value value, Needs &needs, int depth = 0);
  /// The same for a factor, which may be saved where it cannot be computed.
  mlir::LogicalResult studyFactor(mlir::Value factor, Needs &needs, int depth = 0);

  /// `study` must have found nothing unsaved.
  Tensor get(mlir::Value value);
  /// `whole` with `rows` in the places that `row` visits; or with them added there.
  Tensor put(Tensor whole, const Row &row, Tensor rows, bool adds);

private:
  struct Saved {
    size_t carried;
    Row row;
  };

  const Saved *findSaved(mlir::Value value) const;
  /// The row of a tensor from outside that `value` is.
  std::optional<Row> findRead(mlir::Value value) const;
  bool hasFixedOperands(mlir::Operation *view) const;
  Tensor getFixed(mlir::Value value);
  Tensor getVisited(Tensor whole, const Row &row);
  Tensor getRows(Tensor whole, const Row &row, llvm::ArrayRef<Dim> shape);
  Tensor repeat(mlir::Operation *op, llvm::ArrayRef<Dim> shape);
  Tensor multiply(DotOp op);

  const Rounds &rounds;
  TensorBuilder &b;
  bool isReversed;
  /// By the value without its reshapes.
  llvm::DenseMap<mlir::Value, Saved> saved;
  llvm::DenseSet<size_t> used, forgotten;
};

/// The labels of a dot's operand, with a new axis in front that has `label`. Others make room.
llvm::SmallVector<int64_t> insertLabel(llvm::ArrayRef<int64_t> labels, int64_t label);

} // namespace ingot
