// kernel [n, 1, 8, 4] { index [0, 32, 7, 4, 1] }  =>  kernel [n * 32] { index [0, 1] }
//
// Longer inner loops fill vectors, and fewer loops take less index arithmetic.

#include "compiler/schedule/Passes.h"
#include "dialects/plan/PooledProduct.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_MERGELOOPS
#include "compiler/schedule/Passes.h.inc"

namespace {

class LoopNest {
public:
  explicit LoopNest(plan::KernelOp kernel);
  void simplify();
  void apply();

private:
  /// Only loops of one kind can be merged.
  enum class Kind { Parallel, Ordered, WithinRound, Reduced };

  bool canMerge(size_t outer) const;
  void erase(size_t loop);
  size_t countUpTo(Kind last) const {
    return llvm::count_if(kinds, [&](Kind kind) { return kind <= last; });
  }

  plan::KernelOp kernel;
  plan::ReduceOp reduce;
  Shape extents;
  SmallVector<Kind> kinds;
  std::vector<std::pair<plan::IndexOp, plan::LinearIndex>> indexes;
};

LoopNest::LoopNest(plan::KernelOp kernel)
    : kernel(kernel), reduce(plan::getReduction(kernel)), extents(kernel.getExtentDims()) {
  kinds.resize(plan::countParallelLoops(kernel), Kind::Parallel);
  if (kernel.getOrdered())
    kinds.resize(kernel.getOrdered()->back(), Kind::Ordered);
  kinds.resize(extents.size(), Kind::WithinRound);
  if (reduce)
    extents.append(reduce.getExtentDims());
  kinds.resize(extents.size(), Kind::Reduced);
  kernel.walk([&](plan::IndexOp op) { indexes.emplace_back(op, plan::LinearIndex::of(op)); });
}

bool LoopNest::canMerge(size_t outer) const {
  size_t inner = outer + 1;
  return kinds[outer] == kinds[inner] && llvm::all_of(indexes, [&](const auto &entry) {
           ArrayRef<Dim> strides = entry.second.strides;
           return inner >= strides.size() || strides[outer] == strides[inner] * extents[inner];
         });
}

void LoopNest::erase(size_t loop) {
  extents.erase(extents.begin() + loop);
  kinds.erase(kinds.begin() + loop);
  for (auto &[op, index] : indexes)
    if (loop < index.strides.size())
      index.strides.erase(index.strides.begin() + loop);
}

void LoopNest::simplify() {
  for (size_t loop = extents.size(); loop-- > 0;)
    if (extents[loop] == 1)
      erase(loop);
  if (!llvm::is_contained(kinds, Kind::Ordered))
    llvm::replace(kinds, Kind::WithinRound, Kind::Parallel);
  for (size_t inner = extents.size(); inner-- > 1;) {
    if (canMerge(inner - 1)) {
      extents[inner] *= extents[inner - 1];
      erase(inner - 1);
    }
  }
}

void LoopNest::apply() {
  DimBuilder host(kernel.getLoc(), kernel);
  size_t outerLoops = countUpTo(Kind::WithinRound);
  plan::setExtents(kernel, host, ArrayRef(extents).take_front(outerLoops));
  if (reduce)
    plan::setExtents(reduce, host, ArrayRef(extents).drop_front(outerLoops));
  kernel.removeOrderedAttr();
  if (llvm::is_contained(kinds, Kind::Ordered))
    kernel.setOrdered(ArrayRef{static_cast<int64_t>(countUpTo(Kind::Parallel)),
                               static_cast<int64_t>(countUpTo(Kind::Ordered))});
  for (auto &[op, index] : indexes)
    plan::setIndex(op, host, index);
}

struct MergeLoopsPass : impl::MergeLoopsBase<MergeLoopsPass> {
  void runOnOperation() override {
    getOperation().walk([](plan::KernelOp kernel) {
      if (product(kernel.getExtentDims()) == 0)
        return kernel.erase();
      if (kernel->hasAttr(plan::pooledAttrName))
        return;
      LoopNest nest(kernel);
      nest.simplify();
      nest.apply();
    });
  }
};

} // namespace
} // namespace ingot
