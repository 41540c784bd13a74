// Copies a strided tensor in row-major order, one element a thread.
#include "runtime/gpu/routines/kernels/MakeDense.h"
#include "runtime/gpu/routines/kernels/Builtins.h"

using namespace ingot::runtime::gpu;

template <typename Element>
static void copyElement(void *target, int64_t to, const void *source, int64_t from) {
  static_cast<Element *>(target)[to] = static_cast<const Element *>(source)[from];
}

INGOT_KERNEL void make_dense(void *target, const void *source, const StridedAxis *axis,
                             int64_t count, int32_t elementBytes, int32_t isBool) {
  int64_t to = blockInGrid() * int64_t{makeDenseThreads} + threadInBlock();
  if (to >= count)
    return;
  int64_t from = 0;
  for (int64_t rest = to; rest > 0; rest /= axis->size, ++axis)
    from += rest % axis->size * axis->stride;

  if (isBool)
    static_cast<uint8_t *>(target)[to] = static_cast<const uint8_t *>(source)[from] != 0;
  else if (elementBytes == 1)
    copyElement<uint8_t>(target, to, source, from);
  else if (elementBytes == 2)
    copyElement<uint16_t>(target, to, source, from);
  else if (elementBytes == 4)
    copyElement<uint32_t>(target, to, source, from);
  else
    copyElement<uint64_t>(target, to, source, from);
}
