#include "runtime/gpu/MakeDense.h"

#include "runtime/gpu/routines/kernels/MakeDense.h"
#include "runtime/session/Feeds.h"

namespace ingot::runtime::gpu {

static constexpr char ptx[] =
#include "runtime/gpu/routines/MakeDense.ptx.inc"
    ;
static constexpr IngotGpuKernel kernel = {
    .name = "make_dense", .threads = makeDenseThreads, .sharedBytes = 0, .argumentCount = 6};
static constexpr Program program = {ptx, &kernel, 1};

void makeDense(Call &call, const IngotSite &site, void *target, const DLTensor &tensor) {
  // Axes of size 1 are left out, and 63 others would have too many elements.
  StridedAxis axes[63];
  int64_t rank = 0;
  int64_t count = 1;
  for (int32_t axis = tensor.ndim - 1; axis >= 0; --axis) {
    int64_t size = tensor.shape[axis];
    if (size > 1)
      axes[rank++] = {size, tensor.strides ? tensor.strides[axis] : count};
    count *= size;
  }

  int64_t tableBytes = rank * static_cast<int64_t>(sizeof(StridedAxis));
  void *table = reserveWorkspace(call, tableBytes);
  upload(call, site, table, axes, tableBytes);
  launch(call, site, program, 0, (count + kernel.threads - 1) / kernel.threads,
         {target, startOf(tensor), table, count, tensor.dtype.bits / 8,
          tensor.dtype.code == IngotBool});
}

} // namespace ingot::runtime::gpu
