// Evaluates short expressions of large constants, such as weights. Unlike folding, it makes no
// attribute of the values in between, and nothing larger than the constants that it starts from.
#pragma once

#include "dialects/ingot/IngotOps.h"

namespace ingot {

/// The elements of a tensor in row-major order.
struct DenseArray {
  explicit DenseArray(mlir::RankedTensorType type);

  int64_t getElementBytes() const { return type.getElementTypeBitWidth() / 8; }
  mlir::DenseElementsAttr toAttribute() const;

  template <typename Element>
  llvm::MutableArrayRef<Element> getElements() {
    return {reinterpret_cast<Element *>(bytes.data()), bytes.size() / sizeof(Element)};
  }

  mlir::RankedTensorType type;
  std::vector<char> bytes;
};

/// Calls `visit` with `first + strides[0] * i0 + strides[1] * i1 + ...` for each position in
/// `shape`, in row-major order. That of a row comes with the row's length and stride.
void forEachRow(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t first,
                llvm::function_ref<void(int64_t offset, int64_t length, int64_t stride)> visit);

class ConstantEvaluator {
public:
  /// All its work together is limited to a few passes over the constants of `function`.
  explicit ConstantEvaluator(mlir::Operation *function);

  /// Nothing if `tensor` is not constant, or not exact and cheap.
  std::optional<DenseArray> evaluate(mlir::Value tensor);

private:
  std::optional<DenseArray> compute(mlir::Value tensor);

  int64_t movesLeft = 0;
  int64_t arithmeticLeft;
};

} // namespace ingot
