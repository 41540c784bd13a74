// Checked conversion of a whole array.
#include "compiler/data/Convert.h"

#include "compiler/data/Element.h"
#include "compiler/data/Error.h"
#include "compiler/data/Number.h"

#include "llvm/ADT/STLExtras.h"

namespace ingot {
namespace {

llvm::Error explainElement(ArrayView array, int64_t index, Fit fit, ElementType type) {
  llvm::Error error = explainMisfit(fit, formatNumber(array.type, array.element(index)), type);
  if (array.shape.empty())
    return error;
  Dimensions position(array.shape.size());
  for (auto [coordinate, size] : llvm::zip(llvm::reverse(position), llvm::reverse(array.shape))) {
    coordinate = index % size;
    index /= size;
  }
  return atPlace("element " + formatShape(position), std::move(error));
}

} // namespace

llvm::Expected<Array> convert(Array array, ElementType type) {
  if (array.type == type)
    return array;
  const int64_t count = array.elementCount();
  const int64_t sourceSize = sizeOf(array.type);
  const int64_t targetSize = sizeOf(type);
  const bool fromFloat = isFloat(array.type);
  Array result{type, array.shape};
  result.bytes.resize_for_overwrite(count * targetSize);
  for (int64_t index = 0; index < count; ++index) {
    const char *source = array.bytes.data() + index * sourceSize;
    char *target = result.bytes.data() + index * targetSize;
    Fit fit = fromFloat ? storeFloat(loadFloat(array.type, source), type, target)
                        : storeInteger(loadInteger(array.type, source), type, target);
    if (fit != Fit::Fits)
      return explainElement(array.view(), index, fit, type);
  }
  return result;
}

} // namespace ingot
