// Copies the chosen rows of all of a dataset's components into a batch.
#include "runtime/gpu/routines/kernels/GatherRows.h"
#include "runtime/gpu/routines/kernels/Builtins.h"

using namespace ingot::runtime::gpu;

namespace {

using FourWords [[gnu::vector_size(16)]] = uint32_t;

template <typename Element>
Element INGOT_GLOBAL *arrayAt(uint64_t address) {
  return reinterpret_cast<Element INGOT_GLOBAL *>(address);
}

template <typename Unit>
void copyUnit(const RowGather &gather, int64_t from, int64_t to) {
  arrayAt<Unit>(gather.target)[to] = arrayAt<Unit>(gather.source)[from];
}

} // namespace

INGOT_KERNEL void gather_rows(const RowGather *table) {
  int64_t firstBlock = 0;
  for (; blockInGrid() >= table->endBlock; ++table)
    firstBlock = table->endBlock;
  RowGather gather = *table;
  int64_t to = (blockInGrid() - firstBlock) * gatherThreads + threadInBlock();
  if (to >= gather.unitCount)
    return;
  int64_t row = arrayAt<int64_t>(gather.rowNumbers)[to / gather.unitsInRow];
  int64_t from = row * gather.unitsInRow + to % gather.unitsInRow;
  switch (gather.unitBytes) {
  case 1:
    return copyUnit<uint8_t>(gather, from, to);
  case 2:
    return copyUnit<uint16_t>(gather, from, to);
  case 4:
    return copyUnit<uint32_t>(gather, from, to);
  case 8:
    return copyUnit<uint64_t>(gather, from, to);
  default:
    return copyUnit<FourWords>(gather, from, to);
  }
}
