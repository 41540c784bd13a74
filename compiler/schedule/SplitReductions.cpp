// kernel [m] { r = reduce [k] {...}; epilogue(r) }
//   =>  kernel [parts, m] { partial[p, i] = reduce [k / parts] of k {...} }
//       kernel [m] { r = reduce [parts] { partial[p, i] }; epilogue(r) }
//
// Reductions that look for a position stay whole.

#include "compiler/schedule/Passes.h"
#include "dialects/plan/Contraction.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_SPLITREDUCTIONS
#include "compiler/schedule/Passes.h.inc"

using plan::LinearIndex;

/// With this many results, threads have enough to share as it is.
constexpr int64_t manyResults = 1024;
constexpr int64_t manyContractionResults = int64_t{1} << 16;

/// The terms in one part, counted over all results: enough to be worth a task.
constexpr int64_t termsPerPart = int64_t{1} << 15;
constexpr int64_t productsPerPart = int64_t{1} << 22;

/// The terms that one result gets from a part, at least: enough that partial results cost little.
constexpr int64_t minTermsPerResult = 256;
constexpr int64_t minProductsPerResult = 768;

/// The terms that each result should get from one part, or nothing if the kernel stays whole.
static std::optional<int64_t> chooseTermsPerResult(plan::KernelOp kernel, plan::ReduceOp reduce) {
  auto findsPosition = [](int32_t kind) { return plan::findsPosition(plan::Reduction(kind)); };
  if (kernel.getOrdered() || reduce.getStaticExtents().empty() ||
      llvm::any_of(reduce.getKinds(), findsPosition))
    return std::nullopt;

  int64_t results = product(kernel.getExtentDims()).getConstantOr(INT64_MAX);
  int64_t terms = 0;
  if (plan::Contraction::match(kernel)) {
    if (results > manyContractionResults)
      return std::nullopt;
    terms = std::max(productsPerPart / results, minProductsPerResult);
  } else {
    terms =
        results > manyResults ? termsPerPart : std::max(termsPerPart / results, minTermsPerResult);
  }
  if (product(reduce.getExtentDims()).getConstantOr(INT64_MAX) < 2 * terms)
    return std::nullopt;
  return terms;
}

/// Moves the body of `reduce` into a new kernel that fills `partials`.
static void createPartsKernel(DimBuilder &host, plan::ReduceOp reduce, ArrayRef<Dim> partialShape,
                              const Dim &roundsPerPart, ValueRange partials) {
  Operation *whole = reduce->getParentOp();
  plan::KernelOp kernel = plan::createKernel(host, partialShape);
  kernel->setDiscardableAttrs(whole->getDiscardableAttrDictionary());
  DimBuilder before(host.getLoc(), kernel);

  auto b = ImplicitLocOpBuilder::atBlockBegin(reduce.getLoc(), &kernel.getBlock());
  auto part = cast<plan::ReduceOp>(b.cloneWithoutRegions(*reduce));
  part.getBody().takeBody(reduce.getBody());
  Shape extents = part.getExtentDims();
  part.getTotalMutable().assign(before.materialize(extents.front()));
  extents.front() = roundsPerPart;
  plan::setExtents(part, before, extents);

  size_t firstReduced = partialShape.size() - 1;
  for (auto op : part.getBlock().getOps<plan::IndexOp>()) {
    LinearIndex index = LinearIndex::of(op);
    index.strides.insert(index.strides.begin(), index.strides[firstReduced] * roundsPerPart);
    plan::setIndex(op, before, index);
  }
  Value position = plan::createIndex(b, before, {0, getStrides(partialShape)});
  for (auto [value, partial] : llvm::zip_equal(part.getValues(), partials))
    plan::StoreOp::create(b, value, partial, position);
}

static void split(plan::KernelOp kernel, plan::ReduceOp reduce, int64_t termsPerResult) {
  DimBuilder host(kernel.getLoc(), kernel);
  Shape reduced = reduce.getExtentDims();
  Dim roundsPerPart = host.ceilDiv(termsPerResult, product(ArrayRef(reduced).drop_front()));
  Dim parts = host.ceilDiv(reduced.front(), roundsPerPart);
  Shape partialShape = kernel.getExtentDims();
  partialShape.insert(partialShape.begin(), parts);

  SmallVector<Value> partials;
  for (Type type : reduce.getResultTypes()) {
    partials.push_back(plan::createTemporary(host));
    plan::createReserve(host, partials.back(), partialShape, type);
  }
  createPartsKernel(host, reduce, partialShape, roundsPerPart, partials);

  plan::setExtents(reduce, host, parts);
  ImplicitLocOpBuilder b(reduce.getLoc(), reduce);
  b.createBlock(&reduce.getBody());
  Shape strides = getStrides(partialShape);
  std::rotate(strides.begin(), strides.begin() + 1, strides.end());
  Value position = plan::createIndex(b, host, {0, strides});
  SmallVector<Value> terms;
  for (auto [type, partial] : llvm::zip_equal(reduce.getResultTypes(), partials))
    terms.push_back(plan::LoadOp::create(b, type, partial, position));
  plan::YieldOp::create(b, terms);
}

namespace {

struct SplitReductionsPass : impl::SplitReductionsBase<SplitReductionsPass> {
  void runOnOperation() override {
    getOperation().walk([](plan::KernelOp kernel) {
      if (plan::ReduceOp reduce = plan::getReduction(kernel))
        if (std::optional<int64_t> terms = chooseTermsPerResult(kernel, reduce))
          split(kernel, reduce, *terms);
    });
  }
};

} // namespace
} // namespace ingot
