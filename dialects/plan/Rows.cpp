#include "dialects/plan/Rows.h"

#include "dialects/plan/LinearIndex.h"

using namespace mlir;

namespace ingot::plan {

std::optional<RowLoops> RowLoops::find(KernelOp kernel, const Dim &rows) {
  Dim outer = 1;
  Shape extents = kernel.getExtentDims();
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    outer *= extent;
    if (std::optional<Dim> within = outer.divideExactly(rows)) {
      std::optional<Dim> rowsPerRun = extent.divideExactly(*within);
      if (!rowsPerRun)
        break;
      return RowLoops{loop, *within, *rowsPerRun};
    }
  }
  return std::nullopt;
}

/// Whether loops visit exactly the first `length` elements, each beginning where a faster one ends.
static bool fillsRow(ArrayRef<Dim> extents, ArrayRef<Dim> strides, const Dim &length) {
  SmallVector<size_t> left;
  for (size_t loop = 0; loop < extents.size(); ++loop)
    if (strides[loop] != 0 && extents[loop] != 1)
      left.push_back(loop);
  Dim filled = 1;
  while (!left.empty()) {
    auto *next = llvm::find_if(left, [&](size_t loop) { return strides[loop] == filled; });
    if (next == left.end())
      return false;
    filled *= extents[*next];
    left.erase(next);
  }
  return filled == length;
}

/// Whether loops of known sizes, such as those of windows, stay within the first `length` elements.
static bool staysInRow(const Dim &offset, ArrayRef<Dim> extents, ArrayRef<Dim> strides,
                       const Dim &length) {
  Dim lowest = offset;
  Dim highest = offset;
  for (auto [extent, stride] : llvm::zip_equal(extents, strides)) {
    std::optional<int64_t> reach = (stride * (extent - 1)).getConstant();
    if (!reach)
      return false;
    (*reach < 0 ? lowest : highest) += *reach;
  }
  return lowest.getConstantOr(-1) >= 0 && (length - highest).getConstantOr(0) > 0;
}

/// `bytes`, if `access` stays between `row * bytes` and `(row + 1) * bytes` in each of the `rows`
/// of its kernel.
static std::optional<Dim> getRowBytes(Operation *access, const Dim &rows) {
  std::optional<LinearIndex> index = LinearIndex::match(access->getOperands().back());
  std::optional<RowLoops> loops = RowLoops::find(access->getParentOfType<KernelOp>(), rows);
  if (!index || !loops)
    return std::nullopt;
  Shape extents = getEnclosingExtents(access);
  ArrayRef<Dim> strides = index->strides;
  for (size_t loop = 0; loop < loops->last; ++loop)
    if (strides[loop] != strides[loop + 1] * extents[loop + 1])
      return std::nullopt;

  Dim length = strides[loops->last] * loops->within;
  extents[loops->last] = loops->within;
  ArrayRef<Dim> inner = ArrayRef(extents).drop_front(loops->last);
  strides = strides.drop_front(loops->last);
  if (!(index->offset == 0 && fillsRow(inner, strides, length)) &&
      !staysInRow(index->offset, inner, strides, length))
    return std::nullopt;
  Value element = isa<LoadOp>(access) ? access->getResult(0) : access->getOperand(0);
  return length * getElementBytes(element.getType());
}

std::optional<PassedBuffers> findPassedBuffers(ArrayRef<KernelOp> kernels, const Dim &rows) {
  llvm::MapVector<Value, SmallVector<Operation *>> buffers;
  for (KernelOp kernel : kernels) {
    if (!product(kernel.getExtentDims()).divideExactly(rows))
      return std::nullopt;
    kernel.walk([&](LoadOp load) { buffers[load.getBuffer()].push_back(load); });
    kernel.walk([&](StoreOp store) { buffers[store.getBuffer()].push_back(store); });
  }

  PassedBuffers passed;
  auto getKernel = [](Operation *op) { return op->getParentOfType<KernelOp>(); };
  for (auto &[buffer, accesses] : buffers) {
    if (llvm::none_of(accesses, llvm::IsaPred<StoreOp>) ||
        llvm::all_equal(llvm::map_range(accesses, getKernel)))
      continue;
    auto bytes =
        llvm::map_to_vector(accesses, [&](Operation *op) { return getRowBytes(op, rows); });
    if (!bytes.front() || !llvm::all_equal(bytes))
      return std::nullopt;
    passed.insert({buffer, *bytes.front()});
  }
  return passed;
}

Operation *gatherInto(Operation *whole, ArrayRef<Operation *> steps) {
  Block &block = whole->getRegion(0).emplaceBlock();
  SmallVector<Location> locations;
  for (Operation *step : steps) {
    step->moveBefore(&block, block.end());
    locations.push_back(step->getLoc());
  }
  whole->setLoc(FusedLoc::get(whole->getContext(), locations));
  return whole;
}

} // namespace ingot::plan
