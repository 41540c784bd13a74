#include "runtime/gpu/MakeDense.h"

#include "runtime/session/Feeds.h"

namespace ingot::runtime::gpu {
namespace {

/// The kernel reads these from the innermost on.
struct Axis {
  int64_t size;
  int64_t strideBytes;
};

// Each thread copies one element.
constexpr char ptx[] = R"(
.version 8.0
.target sm_75
.address_size 64

.visible .entry make_dense(.param .u64 target_in, .param .u64 source_in, .param .u64 axes_in,
                           .param .u64 count_in, .param .u32 width_in, .param .u32 is_bool_in)
{
  .reg .pred %p;
  .reg .b16 %half;
  .reg .b32 %block, %threads, %thread, %width, %is_bool, %word;
  .reg .b64 %target, %source, %axes, %count, %index, %size, %stride, %outer, %inner, %wide;

  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %index, %thread;
  mad.wide.u32 %index, %block, %threads, %index;
  ld.param.u64 %count, [count_in];
  setp.ge.u64 %p, %index, %count;
  @%p bra DONE;

  ld.param.u64 %target, [target_in];
  ld.param.u64 %source, [source_in];
  ld.param.u64 %axes, [axes_in];
  cvta.to.global.u64 %target, %target;
  cvta.to.global.u64 %source, %source;
  cvta.to.global.u64 %axes, %axes;
  ld.param.u32 %width, [width_in];
  cvt.u64.u32 %wide, %width;
  mad.lo.u64 %target, %index, %wide, %target;

NEXT_AXIS:
  setp.eq.u64 %p, %index, 0;
  @%p bra COPY;
  ld.global.v2.u64 {%size, %stride}, [%axes];
  div.u64 %outer, %index, %size;
  mul.lo.u64 %inner, %outer, %size;
  sub.u64 %inner, %index, %inner;
  mad.lo.u64 %source, %inner, %stride, %source;
  mov.u64 %index, %outer;
  add.u64 %axes, %axes, 16;
  bra NEXT_AXIS;

COPY:
  setp.eq.u32 %p, %width, 8;
  @%p ld.global.u64 %wide, [%source];
  @%p st.global.u64 [%target], %wide;
  setp.eq.u32 %p, %width, 4;
  @%p ld.global.u32 %word, [%source];
  @%p st.global.u32 [%target], %word;
  setp.eq.u32 %p, %width, 2;
  @%p ld.global.u16 %half, [%source];
  @%p st.global.u16 [%target], %half;
  setp.ne.u32 %p, %width, 1;
  @%p bra DONE;
  ld.global.u8 %word, [%source];
  ld.param.u32 %is_bool, [is_bool_in];
  setp.ne.u32 %p, %is_bool, 0;
  @%p min.u32 %word, %word, 1;
  st.global.u8 [%target], %word;

DONE:
  ret;
}
)";

constexpr IngotGpuKernel kernel = {
    .name = "make_dense", .threads = 256, .sharedBytes = 0, .argumentCount = 6};

} // namespace

const Program makeDenseProgram = {ptx, &kernel, 1};

void makeDense(Call &call, const IngotSite &site, void *target, const DLTensor &tensor) {
  // Axes of size 1 are left out, and 63 others would have too many elements.
  Axis axes[63];
  int64_t rank = 0;
  int64_t count = 1;
  int64_t width = tensor.dtype.bits / 8;
  for (int32_t axis = tensor.ndim - 1; axis >= 0; --axis) {
    int64_t size = tensor.shape[axis];
    if (size > 1)
      axes[rank++] = {size, (tensor.strides ? tensor.strides[axis] : count) * width};
    count *= size;
  }

  int64_t layoutBytes = rank * static_cast<int64_t>(sizeof(Axis));
  void *layout = reserveWorkspace(call, layoutBytes);
  upload(call, site, layout, axes, layoutBytes);
  launch(call, site, makeDenseProgram, 0, (count + kernel.threads - 1) / kernel.threads,
         {target, startOf(tensor), layout, count, width, tensor.dtype.code == IngotBool});
}

} // namespace ingot::runtime::gpu
