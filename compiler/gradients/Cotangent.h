// The gradient that has reached a tensor so far.
#pragma once

#include "dialects/ingot/TensorBuilder.h"

namespace ingot {

/// A sum that starts as a symbolic zero. Terms that cover only a part of the tensor stay as small
/// as they are, so a thousand `x[i]` cost a thousand rows rather than a thousand tensors.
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

  bool isZero() const { return !dense && slices.empty() && rows.empty(); }

  void add(Tensor term) { dense = dense ? dense + term : term; }
  void add(Slice term) { slices.push_back(std::move(term)); }
  void add(Rows term) { rows.push_back(term); }
  void add(Cotangent other);

  Tensor toDense(TensorBuilder &b, llvm::ArrayRef<Dim> shape, mlir::Type elementType) const;
  /// A vector of row numbers on axis 0, which may repeat, and a row for each.
  Rows toRows(TensorBuilder &b, llvm::ArrayRef<Dim> shape, mlir::Type elementType) const;

private:
  Tensor dense;
  llvm::SmallVector<Slice, 0> slices;
  llvm::SmallVector<Rows, 0> rows;
};

} // namespace ingot
