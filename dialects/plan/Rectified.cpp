#include "dialects/plan/Rectified.h"

using namespace mlir;

namespace ingot::plan {

static bool isRectified(Value element) {
  if (auto limit = element.getDefiningOp<MinOp>();
      limit && limit.getRhs().getDefiningOp<ingot::ConstantOp>())
    element = limit.getLhs();
  auto rectifier = element.getDefiningOp<MaxOp>();
  auto floor =
      rectifier ? rectifier.getRhs().getDefiningOp<ingot::ConstantOp>() : ingot::ConstantOp();
  auto value = floor ? dyn_cast<FloatAttr>(floor.getValue()) : FloatAttr();
  return value && value.getValue().isZero();
}

bool holdsOnlyRectified(Value buffer) {
  auto declaration = buffer.getDefiningOp<BufferOp>();
  if (!declaration || declaration.getStorage() == Storage::Feed ||
      declaration.getStorage() == Storage::Variable)
    return false;
  return llvm::all_of(buffer.getUsers(), [](Operation *user) {
    if (auto store = dyn_cast<StoreOp>(user))
      return isRectified(store.getValue());
    return isa<LoadOp, ReserveOp, TensorOp, AddressOp>(user);
  });
}

} // namespace ingot::plan
