#include "compiler/codegen/cpu/VectorUnit.h"

using namespace mlir;

namespace ingot {

/// One vector's long chain of dependent instructions leaves the processor waiting, while several
/// of a very long body would take more than it has registers for, and long to compile.
static int64_t countRegistersAtATime(const BodyCost &cost) {
  constexpr int64_t mostForFour = 120;
  constexpr int64_t mostForTwo = 320;
  if (cost.scatteredAccesses > 0 || cost.instructions > mostForTwo)
    return 1;
  return cost.instructions > mostForFour ? 2 : 4;
}

SmallVector<int64_t, 2> chooseWidths(const BodyCost &cost, const VectorUnit &unit) {
  constexpr int64_t wordBytes = 4;
  int64_t lanes = unit.bytes / std::max(cost.widestElementBytes, wordBytes);
  int64_t registers = countRegistersAtATime(cost);
  if (registers == 1)
    return {lanes};
  return {registers * lanes, lanes};
}

} // namespace ingot
