#include "dialects/plan/Contraction.h"

using namespace mlir;

namespace ingot::plan {

static std::optional<Contraction::Factor> matchFactor(Value value, ReduceOp reduce) {
  auto load = value.getDefiningOp<LoadOp>();
  if (!load || load->getParentOp() != reduce)
    return std::nullopt;
  std::optional<LinearIndex> index = LinearIndex::match(load.getPosition());
  if (!index)
    return std::nullopt;
  return Contraction::Factor{load.getBuffer(), *index};
}

static MulOp matchSumOfProducts(ReduceOp reduce) {
  if (!reduce || reduce.getNumResults() != 1 || reduce.getKind(0) != Reduction::Add ||
      reduce.getStaticExtents().empty() || !reduce.getBlock().getOps<StoreOp>().empty())
    return {};
  Type type = reduce.getType(0);
  return type.isF32() || type.isF64() ? reduce.getTerms().front().getDefiningOp<MulOp>() : MulOp();
}

std::optional<Contraction> Contraction::match(KernelOp kernel) {
  ReduceOp reduce = getReduction(kernel);
  MulOp multiply = matchSumOfProducts(reduce);
  if (!multiply || !hasIndependentInnerLoop(kernel))
    return std::nullopt;
  std::optional<Factor> left = matchFactor(multiply.getLhs(), reduce);
  std::optional<Factor> right = matchFactor(multiply.getRhs(), reduce);
  if (!left || !right)
    return std::nullopt;

  Shape extents = kernel.getExtentDims();
  size_t innermost = extents.size() - 1;
  if (left->index.strides[innermost] != 0)
    std::swap(left, right);

  Contraction contraction{reduce, *left, *right};
  Dim rowCount = 1;
  for (size_t loop = 0; loop < extents.size(); ++loop) {
    bool movesLeft = left->index.strides[loop] != 0;
    bool movesRight = right->index.strides[loop] != 0 || loop == innermost;
    bool countsParts = loop == 0 && reduce.getTotal();
    if ((movesLeft && movesRight) || countsParts) {
      contraction.batches.push_back(loop);
    } else if (movesRight) {
      contraction.columns.push_back(loop);
    } else {
      contraction.rows.push_back(loop);
      rowCount *= extents[loop];
    }
  }

  // Batches go to different threads, so they must be free to.
  bool hasOrderedBatch =
      !contraction.batches.empty() && contraction.batches.back() >= countParallelLoops(kernel);
  if (hasOrderedBatch || !llvm::is_contained(contraction.columns, innermost) ||
      estimate(rowCount) < minTiledRows || estimate(extents.back()) < minTiledColumns)
    return std::nullopt;
  return contraction;
}

} // namespace ingot::plan
