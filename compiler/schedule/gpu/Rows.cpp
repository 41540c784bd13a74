#include "compiler/schedule/gpu/Rows.h"

#include "compiler/schedule/BufferUses.h"
#include "dialects/plan/LinearIndex.h"

using namespace mlir;

namespace ingot {

using plan::LinearIndex;

/// One block gets through this many points in about the time that another launch takes.
constexpr int64_t maxPointsForOneBlock = 16 * plan::threadsPerBlock;
/// A row has one block at most, so fewer of them do not fill a GPU.
constexpr double minRows = 64;

/// Whether a block can do all of `step` about as fast as a launch of its own would.
static bool fitsOneBlock(Operation *step) {
  auto kernel = dyn_cast<plan::KernelOp>(step);
  if (!kernel)
    return true;
  Dim points = product(kernel.getExtentDims());
  if (points == 1)
    return true;
  if (plan::ReduceOp reduce = plan::getReduction(kernel))
    points *= product(reduce.getExtentDims());
  return points.getConstantOr(INT64_MAX) <= maxPointsForOneBlock;
}

static bool reducesAlongRows(plan::KernelOp kernel) {
  plan::ReduceOp reduce = plan::getReduction(kernel);
  return reduce && !reduce.getTotal() && !reduce.getStaticExtents().empty() &&
         llvm::any_of(reduce.getBlock().getOps<plan::LoadOp>(), [](plan::LoadOp load) {
           std::optional<LinearIndex> index = LinearIndex::match(load.getPosition());
           return index && index->strides.back() == 1;
         });
}

/// `length`, if `access` visits exactly the elements from `row * length` up to `(row + 1) * length`
/// in each of the `rows` of its kernel.
static std::optional<Dim> getRowLength(Operation *access, const Dim &rows) {
  std::optional<LinearIndex> index = LinearIndex::match(access->getOperands().back());
  if (!index || index->offset != 0)
    return std::nullopt;
  Shape extents = plan::getEnclosingExtents(access);
  Shape &strides = index->strides;

  // The loops that count rows come first. The last of them may go on within a row.
  size_t kernelLoops = access->getParentOfType<plan::KernelOp>().getStaticExtents().size();
  size_t last = 0;
  std::optional<Dim> within;
  for (Dim outer = 1; last < kernelLoops; ++last) {
    outer *= extents[last];
    if ((within = outer.divideExactly(rows)))
      break;
    if (last + 1 < kernelLoops && strides[last] != strides[last + 1] * extents[last + 1])
      return std::nullopt;
  }
  if (!within || (!extents[last].divideExactly(*within)))
    return std::nullopt;
  Dim length = strides[last] * *within;
  extents[last] = *within;

  // The others must fill the row, each beginning where a faster one ends.
  SmallVector<size_t> left;
  for (size_t loop = last; loop < extents.size(); ++loop)
    if (strides[loop] != 0 && extents[loop] != 1)
      left.push_back(loop);
  Dim filled = 1;
  while (!left.empty()) {
    auto *next = llvm::find_if(left, [&](size_t loop) { return strides[loop] == filled; });
    if (next == left.end())
      return std::nullopt;
    filled *= extents[*next];
    left.erase(next);
  }
  return filled == length ? std::optional(length) : std::nullopt;
}

static bool areIndependent(ArrayRef<plan::KernelOp> kernels, const Dim &rows) {
  struct Accesses {
    SmallVector<Operation *> ops;
    bool isWritten = false;
  };
  DenseMap<Value, Accesses> buffers;
  for (plan::KernelOp kernel : kernels) {
    if (!product(kernel.getExtentDims()).divideExactly(rows))
      return false;
    kernel.walk([&](plan::LoadOp load) { buffers[load.getBuffer()].ops.push_back(load); });
    kernel.walk([&](plan::StoreOp store) {
      buffers[store.getBuffer()].ops.push_back(store);
      buffers[store.getBuffer()].isWritten = true;
    });
  }

  auto getRowBytes = [&](Operation *access) -> std::optional<Dim> {
    Value element = isa<plan::LoadOp>(access) ? access->getResult(0) : access->getOperand(0);
    std::optional<Dim> length = getRowLength(access, rows);
    return length ? std::optional(*length * plan::getElementBytes(element.getType())) : length;
  };
  auto getKernel = [](Operation *op) { return op->getParentOfType<plan::KernelOp>(); };
  return llvm::all_of(llvm::make_second_range(buffers), [&](const Accesses &accesses) {
    if (!accesses.isWritten || llvm::all_equal(llvm::map_range(accesses.ops, getKernel)))
      return true;
    auto bytes = llvm::map_to_vector(accesses.ops, getRowBytes);
    return bytes.front() && llvm::all_equal(bytes);
  });
}

std::optional<Dim> chooseRows(ArrayRef<Operation *> steps) {
  if (llvm::all_of(steps, fitsOneBlock))
    return Dim(1);
  if (!llvm::all_of(steps, llvm::IsaPred<plan::KernelOp>))
    return std::nullopt;
  auto kernels = llvm::map_to_vector(steps, llvm::CastTo<plan::KernelOp>);
  auto isInParts = [](plan::KernelOp kernel) {
    plan::ReduceOp reduce = plan::getReduction(kernel);
    return reduce && reduce.getTotal();
  };
  if (llvm::any_of(kernels, isInParts))
    return std::nullopt;
  for (plan::KernelOp kernel : llvm::make_filter_range(kernels, reducesAlongRows)) {
    Dim rows = product(kernel.getExtentDims());
    if (plan::estimate(rows) >= minRows && areIndependent(kernels, rows))
      return rows;
  }
  return std::nullopt;
}

} // namespace ingot
