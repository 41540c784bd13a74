// The gradient that has reached a tensor or a list so far.
#pragma once

#include "dialects/ingot/ControlFlow.h"

namespace ingot {

/// A sum that starts as a symbolic zero. Terms that cover only a part of the whole stay as small as
/// they are, so a thousand `x[i]` cost a thousand rows rather than a thousand tensors. In the end
/// they are added in place to the accumulator, which is the sum of the other terms.
class Cotangent {
public:
  struct Slice {
    Tensor values;
    Shape starts;
    Shape steps;
  };

  /// The arguments of a `scatter`. The indices are `i64`, and inside the axis.
  struct Rows {
    Tensor indices;
    Tensor values;
    int64_t axis = 0;
  };

  /// What `toRows` gave earlier. It grows in place.
  struct CollectedRows {
    Tensor indices;
    Tensor values;
  };

  struct List {
    mlir::Value list;
  };

  struct Slot {
    Dim slot;
    mlir::Value element;
  };

  bool isZero() const {
    return !hasAccumulator() && slices.empty() && rows.empty() && slots.empty();
  }
  bool hasAccumulator() const { return dense || !collected.empty() || !lists.empty(); }

  void add(Tensor term) { dense = dense ? dense + term : term; }
  void add(Slice term) { slices.push_back(std::move(term)); }
  void add(Rows term) { rows.push_back(term); }
  void add(CollectedRows term) { collected.push_back(term); }
  void add(List term) { lists.push_back(term.list); }
  void add(Slot term) { slots.push_back(std::move(term)); }
  void add(Cotangent other);

  /// Leaves only the small terms.
  Cotangent takeAccumulator();

  Tensor toDense(TensorBuilder &b, llvm::ArrayRef<Dim> shape, mlir::Type elementType) const;
  /// A vector of row numbers on axis 0, which may repeat, and a row for each.
  CollectedRows toRows(TensorBuilder &b, llvm::ArrayRef<Dim> shape, mlir::Type elementType) const;
  mlir::Value toList(TensorBuilder &b, mlir::Type type) const;

private:
  Tensor dense;
  llvm::SmallVector<Slice, 0> slices;
  llvm::SmallVector<Rows, 0> rows;
  llvm::SmallVector<CollectedRows, 0> collected;
  llvm::SmallVector<mlir::Value, 0> lists;
  llvm::SmallVector<Slot, 0> slots;
};

} // namespace ingot
