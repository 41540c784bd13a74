#include "compiler/schedule/gpu/Devices.h"

#include "dialects/ingot/Entry.h"

using namespace mlir;

namespace ingot {

bool isDatasetFunction(func::FuncOp function) { return function->hasAttr(hiddenAttrName); }

bool mayRunOnGpu(Operation *op) {
  auto device = op->getAttrOfType<StringAttr>(deviceAttrName);
  if (device && device.getValue().contains("/cpu"))
    return false;
  auto function = op->getParentOfType<func::FuncOp>();
  return !function || !isDatasetFunction(function);
}

} // namespace ingot
