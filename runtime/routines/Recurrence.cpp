#include "runtime/routines/Routines.h"
#include "runtime/session/Call.h"
#include "runtime/support/Tensors.h"

#include <algorithm>

using namespace ingot::runtime;

/// For one outer index: `size` elements, in steps of `inner`.
template <typename Float>
static void solveSlice(const Float *factors, const Float *terms, Float *sums, int64_t size,
                       int64_t inner) {
  std::copy_n(terms, inner, sums);
  for (int64_t index = inner; index < size; ++index)
    sums[index] = terms[index] + factors[index] * sums[index - inner];
}

template <typename Float>
static void solve(Call &call, const IngotTensor &factors, const IngotTensor &terms, void *sums) {
  constexpr int64_t taskSize = 16384;
  static constexpr IngotSite site = {"recurrence", ""};
  int64_t outer = terms.shape[0];
  int64_t inner = terms.shape[2];
  int64_t sliceSize = terms.shape[1] * inner;
  int64_t slicesPerTask = std::max<int64_t>(1, taskSize / sliceSize);
  call.launch(site, (outer + slicesPerTask - 1) / slicesPerTask, [&](int64_t task) {
    int64_t end = std::min(outer, (task + 1) * slicesPerTask) * sliceSize;
    for (int64_t start = task * slicesPerTask * sliceSize; start < end; start += sliceSize)
      solveSlice(static_cast<const Float *>(factors.data) + start,
                 static_cast<const Float *>(terms.data) + start, static_cast<Float *>(sums) + start,
                 sliceSize, inner);
  });
}

IngotStatus ingot_routine_recurrence(IngotCall *handle, int32_t, const IngotTensor *inputs, int32_t,
                                     const IngotResult *results, int32_t) {
  return runRoutine(handle, [&](Call &call) {
    const IngotTensor &terms = inputs[1];
    std::ranges::copy(shapeOf(terms), results[0].shape);
    void *sums = call.reserve(results[0]);
    if (byteCount(terms) == 0)
      return;
    if (terms.type.bits == 64)
      solve<double>(call, inputs[0], terms, sums);
    else
      solve<float>(call, inputs[0], terms, sums);
  });
}
