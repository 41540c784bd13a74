#include "compiler/schedule/gpu/Rows.h"

#include "dialects/plan/LinearIndex.h"
#include "dialects/plan/Rows.h"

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
    if (plan::estimate(rows) >= minRows && plan::findPassedBuffers(kernels, rows))
      return rows;
  }
  return std::nullopt;
}

} // namespace ingot
