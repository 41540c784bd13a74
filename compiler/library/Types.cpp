#include "compiler/library/Types.h"

using namespace mlir;

namespace ingot {

Type toMlirType(ElementType type, MLIRContext *context) {
  switch (type) {
  case ElementType::Bool:
    return IntegerType::get(context, 1);
  case ElementType::Float16:
    return Float16Type::get(context);
  case ElementType::BFloat16:
    return BFloat16Type::get(context);
  case ElementType::Float32:
    return Float32Type::get(context);
  case ElementType::Float64:
    return Float64Type::get(context);
  default:
    return IntegerType::get(context, 8 * sizeOf(type),
                            isUnsignedInteger(type) ? IntegerType::Unsigned
                                                    : IntegerType::Signless);
  }
}

ElementType toElementType(Type type) {
  for (ElementType candidate : llvm::reverse(allElementTypes()))
    if (toMlirType(candidate, type.getContext()) == type)
      return candidate;
  llvm_unreachable("not an element type of the format");
}

RankedTensorType toTensorType(ElementType type, ArrayRef<int64_t> shape, MLIRContext *context) {
  auto sizes = llvm::map_to_vector(
      shape, [](int64_t size) { return size < 0 ? ShapedType::kDynamic : size; });
  return RankedTensorType::get(sizes, toMlirType(type, context));
}

DenseElementsAttr toAttribute(ArrayView array, MLIRContext *context) {
  RankedTensorType type = toTensorType(array.type, array.shape, context);
  if (array.type != ElementType::Bool)
    return DenseElementsAttr::getFromRawBuffer(type, array.bytes);
  SmallVector<bool> elements(array.bytes.begin(), array.bytes.end());
  return DenseElementsAttr::get(type, elements);
}

StringRef nameOf(Type elementType) { return nameOf(toElementType(elementType)); }

std::string formatShape(const Shape &shape) { return formatShape(getStatics(shape)); }

std::string formatType(RankedTensorType type) {
  return formatType(toElementType(type.getElementType()), type.getShape());
}

} // namespace ingot
