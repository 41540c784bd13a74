#include "compiler/codegen/cuda/contraction/Problem.h"

#include <cmath>

using namespace mlir;

namespace ingot::gemm {

Walk::Walk(ArrayRef<Dim> loopExtents, ArrayRef<Dim> loopStrides) {
  for (auto [extent, stride] : llvm::zip_equal(loopExtents, loopStrides)) {
    if (!strides.empty() && strides.back() == stride * extent) {
      extents.back() *= extent;
      strides.back() = stride;
    } else {
      extents.push_back(extent);
      strides.push_back(stride);
    }
  }
}

Dim Walk::getOffset(GpuBuilder &b, const Dim &number) const {
  return plan::LinearIndex{0, strides}.at(b.delinearize(number, extents));
}

bool Walk::isEvenWithin(int64_t length) const {
  return extents.size() == 1 || extents.back().divideExactly(length);
}

static Walk walkAlong(const plan::Contraction &contraction, const plan::LinearIndex &index,
                      ArrayRef<size_t> loops) {
  return {contraction.getExtents(loops),
          llvm::map_to_vector<4>(loops, [&](size_t loop) { return index.strides[loop]; })};
}

static Walk walkAlongDepth(plan::ReduceOp reduce, const plan::LinearIndex &index) {
  Shape extents = reduce.getExtentDims();
  return {extents, ArrayRef(index.strides).take_back(extents.size())};
}

/// The depth of all the parts of a product together.
static Dim getWholeDepth(plan::ReduceOp reduce) {
  Shape extents = reduce.getExtentDims();
  if (reduce.getTotal())
    extents.front() = Dim(reduce.getTotal());
  return product(extents);
}

/// The most neighbours along `run` that always lie together and aligned, if every access begins at
/// a sum of multiples of `steps` and of the outer strides of `run`.
static int64_t findVectorWidth(const Walk &run, Shape steps, Type type) {
  if (run.strides.back() != 1)
    return 1;
  steps.append(run.strides.begin(), run.strides.end() - 1);
  steps.push_back(run.extents.back());
  int64_t width = gpuVectorBytes / plan::getElementBytes(type);
  while (!llvm::all_of(steps, [&](const Dim &step) { return step.divideExactly(width); }))
    width /= 2;
  return width;
}

Factor::Factor(const plan::Contraction &contraction, const plan::Contraction::Factor &factor,
               ArrayRef<size_t> sideLoops)
    : buffer(factor.buffer), offset(factor.index.offset),
      batch(walkAlong(contraction, factor.index, contraction.batches)),
      side(walkAlong(contraction, factor.index, sideLoops)),
      depth(walkAlongDepth(contraction.reduce, factor.index)) {
  auto rank = [](const Walk &walk) {
    return std::pair(std::abs(plan::estimate(walk.strides.back())),
                     -plan::estimate(walk.extents.back()));
  };
  runsAlongDepth = rank(depth) < rank(side);

  Shape steps = runsAlongDepth ? side.strides : depth.strides;
  steps.append(batch.strides);
  steps.push_back(offset);
  if (runsAlongDepth)
    steps.push_back(getWholeDepth(contraction.reduce));
  vectorWidth = findVectorWidth(getRun(), steps, factor.type);
}

Problem::Problem(const plan::Contraction &matched)
    : kernel(matched.reduce->getParentOfType<plan::KernelOp>()), contraction(matched),
      factorType(matched.left.type), sumType(contraction.reduce.getType(0)),
      batches(product(matched.getExtents(matched.batches))),
      rows(product(matched.getExtents(matched.rows))),
      columns(product(matched.getExtents(matched.columns))),
      depth(product(contraction.reduce.getExtentDims())), left(matched, matched.left, matched.rows),
      right(matched, matched.right, matched.columns) {}

} // namespace ingot::gemm
