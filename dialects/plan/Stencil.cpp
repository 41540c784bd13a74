#include "dialects/plan/Stencil.h"

using namespace mlir;

namespace ingot::plan {

/// The term is emitted once for each tap of each pixel in a tile, so it must be short.
constexpr size_t maxTermOps = 10;
/// With more results for each input channel, a matrix product's tiles do as well.
constexpr int64_t maxMultiplier = 32;

static bool hasShortTerm(ReduceOp reduce) {
  auto isPosition = [](int32_t kind) { return findsPosition(Reduction(kind)); };
  auto isLinear = [](LoadOp load) { return LinearIndex::match(load.getPosition()).has_value(); };
  Block &block = reduce.getBlock();
  return llvm::hasNItemsOrLess(block, maxTermOps) && block.getOps<StoreOp>().empty() &&
         llvm::none_of(reduce.getKinds(), isPosition) &&
         llvm::all_of(block.getOps<LoadOp>(), isLinear);
}

static Shape getLoadStrides(LoadOp load) { return LinearIndex::match(load.getPosition())->strides; }

/// Whether every index but that of `input` crosses the two innermost loops as if they were one.
static bool crossesChannelsEvenly(KernelOp kernel, LoadOp input) {
  Shape extents = kernel.getExtentDims();
  size_t inner = extents.size() - 1;
  WalkResult result = kernel.walk([&](IndexOp op) {
    Shape strides = LinearIndex::of(op).strides;
    bool isInput = op.getResult() == input.getPosition() && op->hasOneUse();
    return isInput || strides[inner - 1] == strides[inner] * extents[inner]
               ? WalkResult::advance()
               : WalkResult::interrupt();
  });
  return !result.wasInterrupted();
}

/// Whether some step of a loop goes as far as a few steps of a loop of `rounds` rounds do.
static bool isReachedBy(const Dim &stride, const Dim &otherStride, const Dim &rounds) {
  std::optional<Dim> steps = otherStride == 0 ? std::nullopt : stride.divideExactly(otherStride);
  return steps && std::abs(estimate(*steps)) < estimate(rounds);
}

/// Whether neighbours along `pixelLoop` share weights, or elements of the input.
static bool sharesLoads(Stencil stencil, ArrayRef<Dim> extents, size_t pixelLoop) {
  for (LoadOp load : stencil.reduce.getBlock().getOps<LoadOp>()) {
    Shape strides = getLoadStrides(load);
    if (strides[pixelLoop] == 0 && strides[extents.size() - 1] == 1)
      return true;
  }
  Shape strides = getLoadStrides(stencil.input);
  for (auto [stride, rounds] :
       llvm::zip_equal(llvm::drop_begin(strides, extents.size()), stencil.reduce.getExtentDims()))
    if (isReachedBy(strides[pixelLoop], stride, rounds) ||
        isReachedBy(stride, strides[pixelLoop], extents[pixelLoop]))
      return true;
  return false;
}

static std::optional<Stencil> matchWithInput(KernelOp kernel, ReduceOp reduce, LoadOp input) {
  Shape extents = kernel.getExtentDims();
  Shape strides = getLoadStrides(input);
  size_t innermost = extents.size() - 1;
  size_t channelLoop = innermost;
  Stencil stencil{reduce, input};
  if (strides[innermost] == 0) {
    --channelLoop;
    stencil.multiplier = extents.back().getConstantOr(0);
    if (stencil.multiplier < 2 || stencil.multiplier > maxMultiplier ||
        !crossesChannelsEvenly(kernel, input))
      return std::nullopt;
  }

  // The parts of a split reduction differ in length, so they cannot share a tile.
  size_t firstPixelLoop = reduce.getTotal() ? 1 : 0;
  // An input that stays put along a loop is a factor of a matrix product.
  if (channelLoop <= firstPixelLoop || strides[channelLoop] != 1 ||
      llvm::is_contained(ArrayRef(strides).take_front(channelLoop), 0))
    return std::nullopt;
  for (LoadOp load : reduce.getBlock().getOps<LoadOp>())
    if (Dim stride = getLoadStrides(load)[innermost]; stride != 0 && stride != 1)
      return std::nullopt;
  return sharesLoads(stencil, extents, channelLoop - 1) ? std::optional(stencil) : std::nullopt;
}

std::optional<Stencil> Stencil::match(KernelOp kernel) {
  ReduceOp reduce = getReduction(kernel);
  if (!reduce || kernel.getOrdered() || kernel.getStaticExtents().size() < 2 ||
      reduce.getStaticExtents().empty() || !hasShortTerm(reduce))
    return std::nullopt;
  for (LoadOp input : reduce.getBlock().getOps<LoadOp>())
    if (std::optional<Stencil> stencil = matchWithInput(kernel, reduce, input))
      return stencil;
  return std::nullopt;
}

} // namespace ingot::plan
