// A kernel without a reduction. Neighbouring threads take neighbouring vectors, so that a warp's
// accesses coalesce. Without vectors, each thread takes several points a block apart.

#include "compiler/codegen/cuda/BlockKernel.h"
#include "compiler/codegen/cuda/ThreadLoop.h"

using namespace mlir;

namespace ingot {

using plan::threadsPerBlock;

namespace {

class ElementwiseKernel : public BlockKernel {
public:
  ElementwiseKernel(const GpuKernelContext &context, plan::KernelOp kernel,
                    const std::optional<Dim> &chainShare);

  Dim countBlocks() override { return b.ceilDiv(points, share); }
  void emit(const Dim &block) override;

private:
  void emitRemainder(const Dim &block);

  const GpuKernelContext &context;
  GpuBuilder &b;
  Block &body;
  Shape extents;
  Dim points, share;
  int64_t lanes = 1;
  int64_t unrolling = 1;
};

ElementwiseKernel::ElementwiseKernel(const GpuKernelContext &context, plan::KernelOp kernel,
                                     const std::optional<Dim> &chainShare)
    : context(context), b(context.b), body(kernel.getBlock()), extents(kernel.getExtentDims()),
      points(product(extents)) {
  if (!isSmall(points)) {
    // A single loop may leave a remainder.
    Shape multiples{chainShare.value_or(0), extents.size() == 1 ? Dim(0) : extents.back()};
    lanes = chooseLanes(&body, extents.size() - 1, multiples);
    if (chainShare)
      unrolling = chooseUnrolling(body, lanes, b.ceilDiv(*chainShare, threadsPerBlock * lanes));
    else if (lanes < 4)
      unrolling = chooseUnrolling(body, lanes, 4 / lanes);
  }
  share = chainShare.value_or(threadsPerBlock * lanes * unrolling);
}

void ElementwiseKernel::emit(const Dim &block) {
  Dim vectors = b.floorDiv(share, lanes);
  Dim end = (block + 1) * vectors;
  if (!points.divideExactly(share))
    end = b.min(end, b.floorDiv(points, lanes));
  auto locate = [&](const Dim &number) {
    return Lanes{locateVector(b, number, extents, lanes), extents.size() - 1, lanes};
  };
  b.loop(0, vectors, threadsPerBlock * unrolling, [&](const Dim &done) {
    Dim first = block * vectors + done + b.getThreadNumber();
    b.when(b.less(first, end),
           [&] { emitRounds(context, body, first, end, threadsPerBlock, unrolling, locate); });
  });
  if (!points.divideExactly(lanes))
    emitRemainder(block);
}

/// The points after the last whole vector, by the block in whose share they are.
void ElementwiseKernel::emitRemainder(const Dim &block) {
  Dim point = b.floorDiv(points, lanes) * lanes + b.getThreadNumber();
  Value isLastBlock = b.atMost(points, (block + 1) * share);
  b.when(b.both(isLastBlock, b.less(point, points)),
         [&] { BodyEmitter(b, context.host, {{point}}).emitBlock(body); });
}

} // namespace

std::unique_ptr<BlockKernel> createElementwiseKernel(const GpuKernelContext &context,
                                                     plan::KernelOp kernel,
                                                     const std::optional<Dim> &share) {
  return std::make_unique<ElementwiseKernel>(context, kernel, share);
}

} // namespace ingot
