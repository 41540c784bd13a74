// The launch of a kernel that is not tiled, or of a chain or a group of them.

#include "compiler/codegen/cuda/BlockKernel.h"
#include "compiler/codegen/cuda/Guard.h"
#include "compiler/codegen/cuda/Team.h"

using namespace mlir;

namespace ingot {

using plan::threadsPerBlock;

/// A block of a chain takes rows for at most this many elements a thread, or else one row.
constexpr int64_t maxElementsPerThread = 8;
constexpr int64_t maxRowsExponent = 11;

namespace {

/// A kernel with ordered loops inside a guard, where speed does not matter: one thread does it all.
class SerialKernel : public BlockKernel {
public:
  SerialKernel(const GpuKernelContext &context, plan::KernelOp kernel)
      : context(context), kernel(kernel) {}

  Dim countBlocks() override { return 1; }

  void emit(const Dim &) override {
    GpuBuilder &b = context.b;
    Shape extents = kernel.getExtentDims();
    b.when(b.equal(b.getThreadNumber(), 0), [&] {
      b.loop(0, product(extents), 1, [&](const Dim &number) {
        emitPoint(context, kernel, {b.delinearize(number, extents)});
      });
    });
  }

private:
  const GpuKernelContext &context;
  plan::KernelOp kernel;
};

/// A kernel inside a chain or a group, which tests the error record for itself.
class Member : public BlockKernel {
public:
  Member(const GpuKernelContext &context, plan::KernelOp kernel, const std::optional<Dim> &share);

  Dim countBlocks() override { return work->countBlocks(); }

  void emit(const Dim &block) override {
    context.protectVariables(kernel, [&] { work->emit(block); });
  }

private:
  const GpuKernelContext &context;
  plan::KernelOp kernel;
  std::unique_ptr<BlockKernel> work;
};

/// Kernels and guards that each block does in turn, on its own rows.
class Chain : public BlockKernel {
public:
  Chain(const GpuKernelContext &context, Block &body, const Dim &rows);

  Dim countBlocks() override { return blocks; }
  void emit(const Dim &block) override;

private:
  GpuBuilder &b;
  Dim blocks;
  SmallVector<std::unique_ptr<BlockKernel>> links;
};

class Guard : public BlockKernel {
public:
  Guard(const GpuKernelContext &context, plan::GuardOp guard)
      : context(context), guard(guard), number(deferGuard(context.b, guard)),
        body(context, guard.getBlock(), 1) {}

  Dim countBlocks() override { return 1; }

  void emit(const Dim &block) override {
    emitGuard(context, guard, number, [&] { body.emit(block); });
  }

private:
  const GpuKernelContext &context;
  plan::GuardOp guard;
  Value number;
  Chain body;
};

/// Kernels and chains side by side, each on a range of the blocks.
class Group : public BlockKernel {
public:
  Group(const GpuKernelContext &context, plan::GroupOp group);

  Dim countBlocks() override { return starts.back(); }
  void emit(const Dim &block) override { emitMembers(block, 0, members.size()); }

private:
  void emitMembers(const Dim &block, size_t begin, size_t end);

  GpuBuilder &b;
  SmallVector<std::unique_ptr<BlockKernel>> members;
  /// The first block of each member, and then the end of the last.
  Shape starts{0};
};

} // namespace

static std::unique_ptr<BlockKernel> createKernel(const GpuKernelContext &context,
                                                 plan::KernelOp kernel,
                                                 const std::optional<Dim> &share) {
  if (kernel.getOrdered())
    return std::make_unique<SerialKernel>(context, kernel);
  if (plan::getReduction(kernel))
    return createReductionKernel(context, kernel, share);
  std::unique_ptr<BlockKernel> tiled = share ? nullptr : createTransposeKernel(context, kernel);
  return tiled ? std::move(tiled) : createElementwiseKernel(context, kernel, share);
}

static std::unique_ptr<BlockKernel> createWork(const GpuKernelContext &context, Operation *op) {
  if (auto group = dyn_cast<plan::GroupOp>(op))
    return std::make_unique<Group>(context, group);
  if (auto chain = dyn_cast<plan::ChainOp>(op))
    return std::make_unique<Chain>(context, chain.getBlock(), Dim(chain.getRows()));
  if (op == context.step)
    return createKernel(context, cast<plan::KernelOp>(op), std::nullopt);
  return std::make_unique<Member>(context, cast<plan::KernelOp>(op), std::nullopt);
}

Member::Member(const GpuKernelContext &context, plan::KernelOp kernel,
               const std::optional<Dim> &share)
    : context(context), kernel(kernel), work(createKernel(context, kernel, share)) {}

static Dim countPointsPerRow(GpuBuilder &b, plan::KernelOp kernel, const Dim &rows) {
  Dim points = product(kernel.getExtentDims());
  std::optional<Dim> exact = points.divideExactly(rows);
  return exact ? *exact : b.floorDiv(points, rows);
}

/// Enough rows to give each thread an element of the largest kernel, and several once the GPU is
/// full. With a number of rows that is known only at run time, it is taken to be full.
static Dim chooseRowsPerBlock(GpuBuilder &b, Block &body, const Dim &rows) {
  if (rows == 1)
    return 1;
  Dim elementsPerRow = 1;
  for (plan::KernelOp kernel : body.getOps<plan::KernelOp>()) {
    Dim elements = countPointsPerRow(b, kernel, rows);
    if (plan::ReduceOp reduce = plan::getReduction(kernel))
      elements *= product(reduce.getExtentDims());
    elementsPerRow = b.max(elementsPerRow, elements);
  }
  int64_t elements = (rows * elementsPerRow).getConstantOr(INT64_MAX);
  int64_t elementsPerThread =
      std::clamp<int64_t>(elements / threadsPerGpu, 1, maxElementsPerThread);
  Dim wanted = b.floorDiv(threadsPerBlock * elementsPerThread, elementsPerRow);
  return powerOfTwo(b, floorLog2(b, wanted, 0, maxRowsExponent));
}

Chain::Chain(const GpuKernelContext &context, Block &body, const Dim &rows) : b(context.b) {
  Dim rowsPerBlock = chooseRowsPerBlock(b, body, rows);
  blocks = b.ceilDiv(rows, rowsPerBlock);
  for (Operation &op : body) {
    if (auto guard = dyn_cast<plan::GuardOp>(op))
      links.push_back(std::make_unique<Guard>(context, guard));
    else if (auto kernel = dyn_cast<plan::KernelOp>(op))
      links.push_back(std::make_unique<Member>(context, kernel,
                                               countPointsPerRow(b, kernel, rows) * rowsPerBlock));
  }
}

void Chain::emit(const Dim &block) {
  llvm::interleave(
      links, [&](const std::unique_ptr<BlockKernel> &link) { link->emit(blocks == 1 ? 0 : block); },
      [&] { b.barrier(); });
}

Group::Group(const GpuKernelContext &context, plan::GroupOp group) : b(context.b) {
  for (Operation &op : group.getBlock()) {
    members.push_back(createWork(context, &op));
    starts.push_back(starts.back() + members.back()->countBlocks());
  }
}

/// A block finds its member by bisection.
void Group::emitMembers(const Dim &block, size_t begin, size_t end) {
  if (end - begin == 1)
    return members[begin]->emit(b.max(block - starts[begin], 0));
  size_t middle = (begin + end) / 2;
  auto emitSide = [&](size_t first, size_t last) {
    emitMembers(block, first, last);
    return Values();
  };
  b.branch(
      b.less(block, starts[middle]), [&] { return emitSide(begin, middle); },
      [&] { return emitSide(middle, end); });
}

void emitLoopLaunch(const GpuKernelContext &context) {
  std::unique_ptr<BlockKernel> work = createWork(context, context.step);
  context.emitLaunch({work->countBlocks()}, [&] { work->emit(context.b.getBlockNumber()); });
}

} // namespace ingot
