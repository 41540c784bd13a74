#include "compiler/codegen/cpu/VectorUnit.h"

using namespace mlir;

namespace ingot {

SmallVector<int64_t, 2> chooseWidths(const BodyCost &cost, const VectorUnit &unit) {
  constexpr int64_t lightInstructions = 24;
  constexpr int64_t registersAtATime = 4;
  constexpr int64_t wordBytes = 4;
  bool isLight = cost.instructions <= lightInstructions && cost.scatteredAccesses == 0;
  int64_t lanes = unit.bytes / std::max(cost.widestElementBytes, wordBytes);
  if (!isLight)
    return {lanes};
  return {registersAtATime * lanes, lanes};
}

} // namespace ingot
