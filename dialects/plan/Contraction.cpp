#include "dialects/plan/Contraction.h"

using namespace mlir;

namespace ingot::plan {

// On a GPU, a product that fills a tensor core's tile on every side is soon worth tiling. A thinner
// one must outlast a launch, which it could share if it were left as plain loops.
constexpr double fullGpuSide = 16;
constexpr double minFullGpuProducts = 1 << 15;
constexpr double minGpuSide = 4;
constexpr double minGpuFace = 64;
constexpr double minThinGpuProducts = 1 << 21;

bool widensHalf(ConvertOp op) {
  return isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(op.getInput())) &&
         getElementTypeOrSelf(op.getType()).isF32();
}

static std::optional<Contraction::Factor> matchFactor(Value value, ReduceOp reduce) {
  if (auto conversion = value.getDefiningOp<ConvertOp>(); conversion && widensHalf(conversion))
    value = conversion.getInput();
  auto load = value.getDefiningOp<LoadOp>();
  if (!load || load->getParentOp() != reduce)
    return std::nullopt;
  std::optional<LinearIndex> index = LinearIndex::match(load.getPosition());
  if (!index)
    return std::nullopt;
  return Contraction::Factor{load.getBuffer(), *index, load.getType()};
}

static MulOp matchSumOfProducts(ReduceOp reduce) {
  if (!reduce || reduce.getNumResults() != 1 || reduce.getKind(0) != Reduction::Add ||
      reduce.getStaticExtents().empty() || !reduce.getBlock().getOps<StoreOp>().empty())
    return {};
  Type type = reduce.getType(0);
  return type.isF32() || type.isF64() ? reduce.getTerms().front().getDefiningOp<MulOp>() : MulOp();
}

/// The contraction that a kernel is, however small.
static std::optional<Contraction> matchForm(KernelOp kernel) {
  ReduceOp reduce = getReduction(kernel);
  MulOp multiply = matchSumOfProducts(reduce);
  if (!multiply || !hasIndependentInnerLoop(kernel))
    return std::nullopt;
  std::optional<Contraction::Factor> left = matchFactor(multiply.getLhs(), reduce);
  std::optional<Contraction::Factor> right = matchFactor(multiply.getRhs(), reduce);
  if (!left || !right)
    return std::nullopt;

  size_t innermost = kernel.getStaticExtents().size() - 1;
  if (left->index.strides[innermost] != 0)
    std::swap(left, right);

  Contraction contraction{reduce, *left, *right};
  for (size_t loop = 0; loop <= innermost; ++loop) {
    bool movesLeft = left->index.strides[loop] != 0;
    bool movesRight = right->index.strides[loop] != 0 || loop == innermost;
    bool countsParts = loop == 0 && reduce.getTotal();
    if ((movesLeft && movesRight) || countsParts)
      contraction.batches.push_back(loop);
    else if (movesRight)
      contraction.columns.push_back(loop);
    else
      contraction.rows.push_back(loop);
  }
  if (!llvm::is_contained(contraction.columns, innermost))
    return std::nullopt;
  return contraction;
}

Shape Contraction::getExtents(ArrayRef<size_t> loops) const {
  Shape all = getEnclosingExtents(reduce);
  return llvm::map_to_vector<4>(loops, [&](size_t loop) { return all[loop]; });
}

std::optional<Contraction> Contraction::match(KernelOp kernel) {
  std::optional<Contraction> form = matchForm(kernel);
  if (!form || form->left.type != form->reduce.getType(0) || form->right.type != form->left.type)
    return std::nullopt;

  // Batches go to different threads, so they must be free to.
  bool hasOrderedBatch =
      !form->batches.empty() && form->batches.back() >= countParallelLoops(kernel);
  if (hasOrderedBatch || estimate(product(form->getExtents(form->rows))) < minTiledRows ||
      estimate(kernel.getExtentDims().back()) < minTiledColumns)
    return std::nullopt;
  return form;
}

std::optional<Contraction> Contraction::matchOnGpu(KernelOp kernel) {
  std::optional<Contraction> form = matchForm(kernel);
  if (!form || kernel.getOrdered() || form->left.type != form->right.type)
    return std::nullopt;

  double rows = estimate(product(form->getExtents(form->rows)));
  double columns = estimate(product(form->getExtents(form->columns)));
  double depth = estimate(product(form->reduce.getExtentDims()));
  double products = estimate(product(kernel.getExtentDims())) * depth;
  double side = std::min({rows, columns, depth});
  bool isFull = side >= fullGpuSide && products >= minFullGpuProducts;
  bool isThinButLong =
      side >= minGpuSide && rows * columns >= minGpuFace && products >= minThinGpuProducts;
  return isFull || isThinButLong ? form : std::nullopt;
}

} // namespace ingot::plan
