// Sizes that are known only at run time hide what a fast product depends on: that it is large, and
// that its factors are aligned. Such a product may get a second launch, for the host to choose
// when both turn out to be so.

#include "compiler/codegen/cuda/contraction/TiledLaunch.h"
#include "dialects/plan/Estimates.h"

#include "mlir/IR/OwningOpRef.h"

using namespace mlir;

namespace ingot {

using gemm::Problem;
using gemm::Tiling;

/// What a run-time size is taken to be in each of the two launches.
constexpr double moderateSize = 256;
constexpr double largeSize = 4096;

namespace {

/// Takes the run-time lengths of a product's runs to be multiples of a vector.
class Alignment {
public:
  Alignment(GpuBuilder &b, const Problem &problem);

  /// Whether they are.
  Value getCondition() const { return condition; }
  /// A copy of `kernel` whose sizes and strides show it.
  OwningOpRef<plan::KernelOp> apply(plan::KernelOp kernel);

private:
  void align(const Dim &length, int64_t width);
  Dim substitute(const Dim &dim) const;
  Shape substitute(ArrayRef<Dim> dims) const;

  GpuBuilder &b;
  Value condition;
  llvm::DenseMap<Value, Dim> multiples;
};

} // namespace

Alignment::Alignment(GpuBuilder &b, const Problem &problem) : b(b), condition(b.condition(true)) {
  int64_t width = gpuVectorBytes / plan::getElementBytes(problem.factorType);
  plan::ReduceOp reduce = problem.contraction.reduce;
  for (const gemm::Factor *factor : {&problem.left, &problem.right}) {
    const gemm::Walk &run = factor->getRun();
    if (factor->vectorWidth == width || run.strides.back() != 1)
      continue;
    align(run.extents.back(), width);
    if (factor->runsAlongDepth && run.extents.size() == 1 && reduce.getTotal())
      align(Dim(reduce.getTotal()), width);
  }
}

void Alignment::align(const Dim &length, int64_t width) {
  if (substitute(length).divideExactly(width) || length.getTerms().size() != 1 ||
      length.getConstantTerm() != 0)
    return;
  Value size = length.getTerms().front().factors.back();
  multiples[size] = b.floorDiv(Dim(size), width) * width;
  condition = b.both(condition, b.equal(b.mod(Dim(size), width), 0));
}

Dim Alignment::substitute(const Dim &dim) const {
  Dim sum = dim.getConstantTerm();
  for (const Dim::Term &term : dim.getTerms()) {
    Dim value = term.coefficient;
    for (Value factor : term.factors)
      value *= multiples.lookup_or(factor, Dim(factor));
    sum += value;
  }
  return sum;
}

Shape Alignment::substitute(ArrayRef<Dim> dims) const {
  return llvm::map_to_vector<4>(dims, [&](const Dim &dim) { return substitute(dim); });
}

OwningOpRef<plan::KernelOp> Alignment::apply(plan::KernelOp kernel) {
  plan::KernelOp copy = kernel.clone();
  plan::ReduceOp reduce = plan::getReduction(copy);
  plan::setExtents(copy, b, substitute(copy.getExtentDims()));
  plan::setExtents(reduce, b, substitute(reduce.getExtentDims()));
  if (Value total = reduce.getTotal())
    reduce.getTotalMutable().assign(b.materialize(substitute(Dim(total))));
  copy.walk([&](plan::IndexOp op) {
    plan::LinearIndex index = plan::LinearIndex::of(op);
    plan::setIndex(op, b, {substitute(index.offset), substitute(index.strides)});
  });
  return copy;
}

static bool copiesMore(const Tiling &tiling, const Problem &aligned, const Problem &plain) {
  auto getWidths = [&](const Problem &problem) {
    return tiling.getCopyWidth(problem.left, tiling.tile.rows) +
           tiling.getCopyWidth(problem.right, tiling.tile.columns);
  };
  return getWidths(aligned) > getWidths(plain);
}

void emitContractionKernel(const GpuKernelContext &context, plan::KernelOp kernel,
                           const plan::Contraction &contraction) {
  GpuBuilder &b = context.b;
  Problem plain(contraction);
  Tiling moderate = Tiling::choose(plain, context.target, moderateSize);

  Alignment alignment(b, plain);
  OwningOpRef<plan::KernelOp> copy = alignment.apply(kernel);
  std::optional<plan::Contraction> specialized = plan::Contraction::matchOnGpu(*copy);
  Problem aligned(specialized.value_or(contraction));
  Tiling large = Tiling::choose(aligned, context.target, largeSize);

  bool gainsWidth = copiesMore(large, aligned, plain);
  Value paysOff = gainsWidth ? alignment.getCondition() : b.condition(large.tile != moderate.tile);
  const Problem &fast = gainsWidth ? aligned : plain;
  if (large.tile != moderate.tile) {
    Dim blocks = gemm::countBlocks(b, fast, large.tile);
    paysOff = b.both(paysOff, b.atMost(plan::typicalMultiprocessors / 2, blocks));
  }
  b.when(paysOff, [&] { gemm::emitTiledLaunch(context, fast, large); });
  b.when(b.negate(paysOff), [&] { gemm::emitTiledLaunch(context, plain, moderate); });
}

} // namespace ingot
