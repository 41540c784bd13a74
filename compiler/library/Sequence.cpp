#include "compiler/library/Sequence.h"

#include "dialects/ingot/ControlFlow.h"

using namespace mlir;

namespace ingot {

Sequence getRows(Tensor x) {
  Shape shape = x.getShape();
  Dim length = shape.front();
  shape.erase(shape.begin());
  auto getRow = [x, length, shape](const Dim &position) {
    if (length == 0)
      return x.getBuilder().full(shape, x.getElementType(), 0);
    return reshape(sliceAxis(x, 0, position, 1), shape);
  };
  return {length, getRow};
}

Sequence getElements(TensorBuilder &b, const List &list) {
  if (!list.value)
    return {0};
  auto getElement = [&b, list](const Dim &position) {
    Shape shape;
    for (auto [axis, common] : llvm::enumerate(list.sizes))
      shape.push_back(common ? *common : getSlotShape(b, list.value, position)[axis]);
    return b.wrap(getSlot(b, list.value, position, shape));
  };
  return {getLength(b, list.value), getElement};
}

} // namespace ingot
