#include "dialects/plan/PooledProduct.h"

using namespace mlir;

namespace ingot::plan {

static PooledProduct::Access getAccess(Value element) {
  auto load = element.getDefiningOp<LoadOp>();
  return {load.getBuffer(), *LinearIndex::match(load.getPosition())};
}

static void numberLoops(PooledProduct &product, size_t kernelLoops) {
  size_t axes = product.axes;
  product.input = kernelLoops - 1;
  product.taps = product.input - axes;
  product.image = product.isForImage ? 0 : kernelLoops;
  product.output = product.isForImage ? kernelLoops : product.taps - 1;
  product.windows = product.image + 1;
  product.places = product.windows + axes;
}

std::optional<PooledProduct> PooledProduct::match(KernelOp kernel) {
  ReduceOp reduce = getReduction(kernel);
  if (!reduce || !kernel->hasAttr(pooledAttrName))
    return std::nullopt;
  // The kernel that adds up the parts has the mark as well.
  auto multiply = reduce.getTerms().front().getDefiningOp<MulOp>();
  if (!multiply)
    return std::nullopt;
  auto share = multiply.getLhs().getDefiningOp<SelectOp>();
  auto hasWon = share.getCondition().getDefiningOp<CompareOp>();

  PooledProduct product{reduce, getAccess(share.getOnTrue()), getAccess(hasWon.getLhs()),
                        getAccess(multiply.getRhs()), kernel.getOrdered().has_value()};
  product.extents = getEnclosingExtents(multiply);
  size_t kernelLoops = kernel.getStaticExtents().size();
  product.axes = product.isForImage ? kernelLoops / 3 : reduce.getStaticExtents().size() / 2;
  numberLoops(product, kernelLoops);
  return product;
}

} // namespace ingot::plan
