#include "compiler/codegen/cpu/SparseFactors.h"

using namespace mlir;

namespace ingot {

/// A smaller product would not gain enough for the further code.
constexpr double minSide = 64;
constexpr double minProducts = 1 << 24;
/// How many ops may scale the zeros on their way to the product.
constexpr int maxScalings = 3;

static bool isZero(Value element) {
  auto constant = element.getDefiningOp<ConstantOp>();
  auto value = constant ? dyn_cast<FloatAttr>(constant.getValue()) : FloatAttr();
  return value && value.getValue().isZero();
}

static bool isOftenZero(Value element, int scalings) {
  Operation *op = element.getDefiningOp();
  if (isa_and_present<MaxOp, SelectOp>(op))
    return llvm::any_of(op->getOperands(), isZero);
  if (auto conversion = dyn_cast_if_present<ConvertOp>(op))
    return conversion.getInput().getType().isInteger(1);
  if (scalings == 0 || !isa_and_present<MulOp, DivOp, MinOp>(op))
    return false;
  return isOftenZero(op->getOperand(0), scalings - 1) ||
         (!isa<DivOp>(op) && isOftenZero(op->getOperand(1), scalings - 1));
}

/// Constants and batches are left to the dense tiles, which gain from packing ahead and from
/// chains.
static std::optional<plan::Contraction> matchLargeProduct(plan::KernelOp kernel) {
  std::optional<plan::Contraction> contraction = plan::Contraction::match(kernel);
  if (!contraction || plan::isOnGpu(kernel) || kernel.getOrdered() ||
      !contraction->batches.empty() || contraction->rows.size() != 1 ||
      contraction->columns.size() != 1 ||
      contraction->right.buffer.getDefiningOp<plan::ConstantOp>())
    return std::nullopt;
  Shape sides = kernel.getExtentDims();
  sides.append(contraction->reduce.getExtentDims());
  bool isLarge =
      plan::estimate(product(sides)) >= minProducts &&
      llvm::all_of(sides, [](const Dim &side) { return plan::estimate(side) >= minSide; });
  return sides.size() == 3 && isLarge ? contraction : std::nullopt;
}

void markSparseFactors(func::FuncOp entry) {
  llvm::DenseSet<Value> sparseBuffers;
  entry.walk([&](plan::StoreOp store) {
    if (isOftenZero(store.getValue(), maxScalings))
      sparseBuffers.insert(store.getBuffer());
  });

  Builder b(entry.getContext());
  entry.walk([&](plan::KernelOp kernel) {
    std::optional<plan::Contraction> contraction = matchLargeProduct(kernel);
    SmallVector<int64_t> loops;
    if (contraction && sparseBuffers.contains(contraction->left.buffer))
      loops.push_back(0);
    if (contraction && sparseBuffers.contains(contraction->right.buffer))
      loops.push_back(1);
    if (loops.empty())
      return;
    kernel->setAttr(sparseFactorsAttrName, b.getDenseI64ArrayAttr(loops));
    kernel->setAttr(plan::unpackedAttrName, b.getUnitAttr());
  });
}

} // namespace ingot
