// Windows that overlap would have to be added to their sum one after another. On a GPU, each
// element of the sum collects its own terms instead.

#include "compiler/schedule/gpu/RewriteForGpu.h"

#include "compiler/schedule/IndexMap.h"
#include "compiler/schedule/gpu/Devices.h"
#include "compiler/schedule/gpu/Passes.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_REWRITEFORGPU
#include "compiler/schedule/gpu/Passes.h.inc"

static bool mayOverlap(OverlapAddOp op, ArrayRef<Dim> windows, ArrayRef<Dim> whole) {
  return !IndexMap::identity(windows.size())
              .throughWindows(op.getAxisAttr().getInt(), op.getStrides(), op.getDilations(),
                              windows, whole)
              .isOneToOne;
}

/// The slice that takes the padding off the sum, if nothing else uses that.
static SliceOp findCrop(OverlapAddOp op) {
  auto crop = op->hasOneUse() ? dyn_cast<SliceOp>(*op->user_begin()) : SliceOp();
  auto isOne = [](int64_t step) { return step == 1; };
  bool isCrop =
      crop && crop->getBlock() == op->getBlock() && llvm::all_of(crop.getStaticSteps(), isOne);
  return isCrop ? crop : SliceOp();
}

static void removeOverlaps(OverlapAddOp op) {
  SliceOp crop = findCrop(op);
  Operation *last = crop ? crop : op;
  TensorBuilder b(op.getLoc(), last);
  b.attributeTo(op);
  Tensor windows = b.wrap(op.getInput());
  Shape windowsShape = windows.getShape();
  if (!mayOverlap(op, windowsShape, b.getShape(op)))
    return;

  Shape shape = b.getShape(last->getResult(0));
  Shape starts = crop ? crop.getStartDims() : Shape(shape.size(), 0);
  int64_t firstAxis = op.getAxisAttr().getInt();
  SmallVector<OverlapAxis, 3> axes;
  for (auto [stride, dilation] : llvm::zip_equal(op.getStrides(), op.getDilations())) {
    size_t axis = firstAxis + axes.size();
    axes.push_back({windowsShape[axis], windowsShape[axis + op.getStrides().size()], stride,
                    dilation, std::exchange(starts[axis], 0), shape[axis]});
  }

  Tensor sum = addOverlapsByConvolving(windows, firstAxis, axes);
  if (!sum)
    sum = addOverlapsByGathering(windows, firstAxis, axes);
  Value old = last->getResult(0);
  Tensor result = slice(sum, starts, shape);
  // A size may have turned out to be constant, though the users' types do not say so.
  old.replaceAllUsesWith(
      result.getType() == old.getType()
          ? result.getValue()
          : b.createPlaced<ReshapeOp>(old.getType(), result.getValue(), getResultSizes(last)));
  if (crop)
    crop.erase();
  op.erase();
}

template <typename Op>
static SmallVector<Op> collectForGpu(func::FuncOp function) {
  SmallVector<Op> ops;
  function.walk([&](Op op) {
    if (mayRunOnGpu(op))
      ops.push_back(op);
  });
  return ops;
}

namespace {

struct RewriteForGpuPass : impl::RewriteForGpuBase<RewriteForGpuPass> {
  void runOnOperation() override {
    for (OverlapAddOp op : collectForGpu<OverlapAddOp>(getOperation()))
      removeOverlaps(op);
    for (DotOp op : collectForGpu<DotOp>(getOperation())) {
      TensorBuilder b(op.getLoc(), op);
      widenFactorsLast(op, b);
    }
  }
};

} // namespace
} // namespace ingot
