#include "compiler/schedule/PooledGradient.h"

#include "dialects/plan/Placement.h"

using namespace mlir;

namespace ingot {

// Costs count the products of a dense contraction.

/// A product whose factor comes from memory, and not from a register.
constexpr double sparseProductCost = 1.3;
/// A term costs this many products however small the filter is.
constexpr double minProductsPerTerm = 48;
/// Storing an element of the unpooled gradient.
constexpr double unpoolingCost = 16;
/// Adding a list's sums to the image costs as much as this many of its terms.
constexpr double termsPerList = 4;
constexpr int64_t outputsPerList = 64;
constexpr int64_t typicalLanes = 8;

/// The code for a filter's taps is unrolled, and a row of windows is copied to scratch memory.
constexpr int64_t maxTaps = 256;
constexpr int64_t maxPixelsPerRow = 1 << 14;

static SmallVector<int64_t> count(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, end));
}

bool hasStaticSample(Value tensor) {
  return llvm::all_of(cast<ShapedType>(tensor.getType()).getShape().drop_front(),
                      [](int64_t size) { return size > 0; });
}

/// Adds `factor` times the step of `value` along each axis to `steps`, if it is a sum of iotas.
static bool collectSteps(Value value, int64_t factor, MutableArrayRef<int64_t> steps, int depth) {
  if (auto iota = value.getDefiningOp<IotaOp>()) {
    steps[iota.getAxis()] += factor;
    return true;
  }
  if (auto constant = dyn_cast_if_present<IntegerAttr>(getSplatValue(value)))
    return constant.getValue().isZero();
  if (depth == 0)
    return false;
  if (auto sum = value.getDefiningOp<AddOp>())
    return collectSteps(sum.getLhs(), factor, steps, depth - 1) &&
           collectSteps(sum.getRhs(), factor, steps, depth - 1);
  auto multiple = value.getDefiningOp<MulOp>();
  auto scale =
      dyn_cast_if_present<IntegerAttr>(multiple ? getSplatValue(multiple.getRhs()) : nullptr);
  return scale && collectSteps(multiple.getLhs(),
                               factor * static_cast<int64_t>(scale.getValue().getZExtValue()),
                               steps, depth - 1);
}

/// Whether each element of `places` is its row-major position along `axes`.
static bool numbersPlaces(Value places, ArrayRef<int64_t> axes) {
  ArrayRef<int64_t> shape = cast<ShapedType>(places.getType()).getShape();
  SmallVector<int64_t> steps(shape.size(), 0);
  if (!collectSteps(places, 1, steps, 2 * static_cast<int>(axes.size())))
    return false;
  int64_t wanted = 1;
  for (int64_t axis : llvm::reverse(axes)) {
    if (std::exchange(steps[axis], 0) != wanted && shape[axis] != 1)
      return false;
    wanted *= shape[axis];
  }
  return llvm::count(steps, 0) == std::ssize(steps);
}

/// What `spread` repeats throughout each window and nowhere else, or null.
static Value findPooled(Value spread, ArrayRef<int64_t> placeAxes,
                        function_ref<Shape(Value)> getShape) {
  auto broadcast = spread.getDefiningOp<BroadcastOp>();
  if (!broadcast)
    return {};
  Shape wanted = getShape(spread);
  for (int64_t axis : placeAxes)
    wanted[axis] = 1;
  Shape found(wanted.size(), 1);
  for (auto [axis, size] : llvm::zip_equal(broadcast.getAxes(), getShape(broadcast.getInput())))
    found[axis] = size;
  return found == wanted ? broadcast.getInput() : Value();
}

static ArgReduceOp findSearch(Value winners) {
  auto reshape = winners.getDefiningOp<ReshapeOp>();
  return (reshape ? reshape.getInput() : winners).getDefiningOp<ArgReduceOp>();
}

template <typename WindowOp>
static bool slidesOverPixels(WindowOp op, RankedTensorType image) {
  return op.getAxis() == 1 && std::ssize(op.getStrides()) == image.getRank() - 2;
}

std::optional<Unpooling> Unpooling::match(Value value, function_ref<Shape(Value)> getShape) {
  auto sum = value.getDefiningOp<OverlapAddOp>();
  auto shares = sum ? sum.getInput().getDefiningOp<SelectOp>() : SelectOp();
  if (!shares || !slidesOverPixels(sum, sum.getType()) || !hasStaticSample(shares) ||
      !hasStaticSample(sum))
    return std::nullopt;
  auto hasWon = shares.getCondition().getDefiningOp<CompareOp>();
  auto rest = dyn_cast_if_present<FloatAttr>(getSplatValue(shares.getOnFalse()));
  if (!hasWon || hasWon.getPredicate() != Predicate::Equal || !rest || !rest.getValue().isZero() ||
      !getElementTypeOrSelf(hasWon.getLhs()).isUnsignedInteger(8))
    return std::nullopt;

  int64_t axes = std::ssize(sum.getStrides());
  SmallVector<int64_t> placeAxes = count(1 + axes, 1 + 2 * axes);
  Value gradient = findPooled(shares.getOnTrue(), placeAxes, getShape);
  Value winners = findPooled(hasWon.getRhs(), placeAxes, getShape);
  auto search = winners ? findSearch(winners) : ArgReduceOp();
  if (!gradient || !search || search.getInput().getType() != shares.getType() ||
      search.getAxes() != ArrayRef(placeAxes) || !numbersPlaces(hasWon.getLhs(), placeAxes))
    return std::nullopt;
  return Unpooling{sum, gradient, winners};
}

static bool pays(const PooledGradient &found, double unpooledPixels) {
  int64_t windows = 1;
  int64_t places = 1;
  int64_t taps = 1;
  for (const PooledGradient::Axis &axis : found.axes) {
    windows *= axis.windows;
    places *= axis.places;
    taps *= axis.taps;
  }
  if (places == 1)
    return false;
  const PooledGradient::Axis &first = found.axes.front();
  int64_t pixelsPerRow = first.places * first.placeStep + first.taps * first.tapStep;
  if (!found.isForImage && (taps > maxTaps || pixelsPerRow > maxPixelsPerRow))
    return false;

  int64_t tapsPerRun = found.axes.back().tapStep == 1 ? found.axes.back().taps : 1;
  int64_t vectors =
      taps / tapsPerRun * llvm::divideCeilSigned(tapsPerRun * found.inputs, typicalLanes);
  auto terms = static_cast<double>(found.outputs);
  if (found.isForImage)
    terms += termsPerList *
             static_cast<double>(places * llvm::divideCeilSigned(found.outputs, outputsPerList));
  double sparse = static_cast<double>(windows) * terms * sparseProductCost *
                  std::max(static_cast<double>(vectors * typicalLanes), minProductsPerTerm);
  return sparse < unpooledPixels * static_cast<double>(found.outputs) *
                      (static_cast<double>(taps * found.inputs) + unpoolingCost);
}

/// `convolution` slides over `image` to give `patches`, or adds those up to it.
template <typename WindowOp>
static std::optional<PooledGradient> describe(Unpooling unpooling, WindowOp convolution,
                                              Value image, Value patches, Value dense,
                                              const Timeline &timeline) {
  auto imageType = cast<RankedTensorType>(image.getType());
  ArrayRef<int64_t> shares = unpooling.sum.getInput().getType().getShape();
  ArrayRef<int64_t> patchShape = cast<ShapedType>(patches.getType()).getShape();
  PooledGradient found{unpooling.gradient,
                       unpooling.winners,
                       dense,
                       /*isForImage=*/dense != image,
                       timeline.getShape(unpooling.sum).front(),
                       /*pixels=*/1,
                       imageType.getShape().back(),
                       shares.back()};

  double unpooledPixels = 1;
  size_t axes = convolution.getStrides().size();
  for (size_t axis = axes; axis-- > 0;) {
    int64_t step = found.pixels * convolution.getStrides()[axis];
    PooledGradient::Axis own{shares[1 + axis],
                             shares[1 + axes + axis],
                             patchShape[1 + axes + axis],
                             step * unpooling.sum.getStrides()[axis],
                             step * unpooling.sum.getDilations()[axis],
                             found.pixels * convolution.getDilations()[axis]};
    if (own.windows * own.places * own.taps > 1)
      found.axes.insert(found.axes.begin(), own);
    found.pixels *= imageType.getDimSize(1 + axis);
    unpooledPixels *= static_cast<double>(patchShape[1 + axis]);
  }
  return pays(found, unpooledPixels) ? std::optional(found) : std::nullopt;
}

template <typename WindowOp>
static bool isPlainConvolution(WindowOp op, Value image, Value patches, Value gradient) {
  auto type = cast<RankedTensorType>(image.getType());
  return slidesOverPixels(op, type) && hasStaticSample(image) && hasStaticSample(patches) &&
         type.getRank() == cast<ShapedType>(gradient.getType()).getRank();
}

WindowsOp findPatches(DotOp dot) {
  auto patches = dot.getLhs().getDefiningOp<WindowsOp>();
  if (!patches || !isPlainConvolution(patches, patches.getInput(), patches, dot.getRhs()))
    return {};
  int64_t rank = dot.getRhs().getType().getRank();
  SmallVector<int64_t> patchLabels = count(rank, 2 * rank - 1);
  SmallVector<int64_t> gradientLabels = patchLabels;
  patchLabels.append(count(0, rank - 1));
  gradientLabels.push_back(rank - 1);
  bool isGradient = dot.getType().getRank() == rank &&
                    dot.getLhsLabels() == ArrayRef(patchLabels) &&
                    dot.getRhsLabels() == ArrayRef(gradientLabels);
  return isGradient ? patches : WindowsOp();
}

DotOp findPatchGradient(OverlapAddOp sum) {
  auto dot = sum.getInput().getDefiningOp<DotOp>();
  if (!dot || !isPlainConvolution(sum, sum, dot, dot.getLhs()))
    return {};
  int64_t rank = dot.getType().getRank();
  int64_t pixelLabels = sum.getType().getRank() - 1;
  SmallVector<int64_t> gradientLabels = count(0, pixelLabels);
  gradientLabels.push_back(rank);
  bool isGradient = dot.getLhsLabels() == ArrayRef(gradientLabels) &&
                    dot.getRhsLabels() == ArrayRef(count(pixelLabels, rank + 1));
  return isGradient ? dot : DotOp();
}

std::optional<PooledGradient> PooledGradient::match(Operation *op, const Timeline &timeline) {
  if (!isa<DotOp, OverlapAddOp>(op) || plan::isOnGpu(op) ||
      !isa<Float32Type, Float64Type>(getElementTypeOrSelf(op->getResult(0))))
    return std::nullopt;
  auto getShape = [&](Value tensor) { return timeline.getShape(tensor); };
  if (auto dot = dyn_cast<DotOp>(op)) {
    WindowsOp patches = findPatches(dot);
    auto unpooling = patches ? Unpooling::match(dot.getRhs(), getShape) : std::nullopt;
    if (!unpooling)
      return std::nullopt;
    return describe(*unpooling, patches, patches.getInput(), patches, patches.getInput(), timeline);
  }
  auto sum = cast<OverlapAddOp>(op);
  DotOp dot = findPatchGradient(sum);
  auto unpooling = dot ? Unpooling::match(dot.getLhs(), getShape) : std::nullopt;
  return unpooling ? describe(*unpooling, sum, sum, dot, dot.getRhs(), timeline) : std::nullopt;
}

} // namespace ingot
