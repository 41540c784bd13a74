// Writes the kernels that dialects/plan/PooledProduct.h describes.

#include "compiler/schedule/Fuser.h"
#include "compiler/schedule/PooledGradient.h"
#include "dialects/plan/PooledProduct.h"

using namespace mlir;

namespace ingot {

using plan::LinearIndex;

namespace {

/// A loop, and its stride in each tensor.
struct Loop {
  Dim extent;
  int64_t pooled = 0;
  /// In the numbering of a window's places.
  int64_t place = 0;
  int64_t image = 0;
  /// In a filter as the program has it, and in one whose outputs come first.
  int64_t filter = 0;
  int64_t turnedFilter = 0;
};

using Loops = SmallVector<Loop, 0>;

/// The loops of a backward convolution, in the groups that its kernels arrange.
struct ConvolutionLoops {
  explicit ConvolutionLoops(const PooledGradient &gradient);

  /// Over images, windows and their places; over taps and inputs; and over outputs.
  Loops pixels, patch, outputs;
};

} // namespace

ConvolutionLoops::ConvolutionLoops(const PooledGradient &gradient) {
  int64_t inputs = gradient.inputs;
  int64_t pooledStep = gradient.outputs;
  int64_t placeStep = 1;
  int64_t patchStep = 1;
  auto addToPatch = [&](int64_t extent, int64_t imageStep) {
    patch.insert(patch.begin(), {.extent = extent,
                                 .image = imageStep,
                                 .filter = patchStep * gradient.outputs,
                                 .turnedFilter = patchStep});
    patchStep *= extent;
  };

  addToPatch(inputs, 1);
  for (const PooledGradient::Axis &axis : llvm::reverse(gradient.axes)) {
    addToPatch(axis.taps, axis.tapStep * inputs);
    pixels.push_back({.extent = axis.places, .place = placeStep, .image = axis.placeStep * inputs});
    placeStep *= axis.places;
  }
  for (const PooledGradient::Axis &axis : llvm::reverse(gradient.axes)) {
    pixels.push_back(
        {.extent = axis.windows, .pooled = pooledStep, .image = axis.windowStep * inputs});
    pooledStep *= axis.windows;
  }
  pixels.push_back(
      {.extent = gradient.images, .pooled = pooledStep, .image = gradient.pixels * inputs});
  std::ranges::reverse(pixels);
  outputs = {{.extent = gradient.outputs, .pooled = 1, .filter = 1, .turnedFilter = patchStep}};
}

static Loops join(Loops outer, const Loops &inner) {
  outer.append(inner);
  return outer;
}

static Shape getExtents(const Loops &loops) {
  return llvm::map_to_vector<4>(loops, [](const Loop &loop) { return loop.extent; });
}

static LinearIndex getIndex(const Loops &loops, int64_t Loop::*tensor) {
  return {0, llvm::map_to_vector<4>(loops, [&](const Loop &loop) { return Dim(loop.*tensor); })};
}

/// Gives `draft` the sum over `inner`. `buffers` are the gradient, the winners and `dense`.
static Value addSum(Draft &draft, const Loops &outer, const Loops &inner, Type type,
                    std::array<Value, 3> buffers, int64_t Loop::*dense) {
  Location location = draft.kernel.getLoc();
  draft.kernel->setAttr(plan::pooledAttrName, draft.host.getUnitAttr());
  return draft.addReduction(
      location, plan::Reduction::Add, type, getExtents(inner), [&]() -> Value {
        ImplicitLocOpBuilder b = draft.inner.atStart(location);
        auto locate = [&](int64_t Loop::*tensor) {
          return draft.inner.createIndex(b, getIndex(join(outer, inner), tensor));
        };
        Type byte = b.getIntegerType(8, /*isSigned=*/false);
        Value pooled = locate(&Loop::pooled);
        Value gradient = plan::LoadOp::create(b, type, buffers[0], pooled);
        Value winner = plan::LoadOp::create(b, byte, buffers[1], pooled);
        Value place = ConvertOp::create(b, byte, locate(&Loop::place), ValueRange());
        Value hasWon =
            CompareOp::create(b, b.getI1Type(), Predicate::Equal, winner, place, ValueRange());
        Value zero = ConstantOp::create(b, b.getZeroAttr(type));
        Value share = SelectOp::create(b, hasWon, gradient, zero, ValueRange());
        Value factor = plan::LoadOp::create(b, type, buffers[2], locate(dense));
        return MulOp::create(b, share, factor, ValueRange());
      });
}

void Fuser::writeFilterGradient(const PooledGradient &gradient, Value result) {
  ConvolutionLoops loops(gradient);
  Loops outer = join(loops.outputs, loops.patch);
  Draft &draft = startKernel(getExtents(outer));
  Value sum = addSum(draft, outer, loops.pixels, getElementTypeOrSelf(gradient.dense),
                     {demandBuffer(gradient.gradient), demandBuffer(gradient.winners),
                      demandBuffer(gradient.dense)},
                     &Loop::image);
  draft.outer.appendStore(sum, result, getIndex(outer, &Loop::filter));
}

void Fuser::writeImageGradient(const PooledGradient &gradient, Value result) {
  Type type = getElementTypeOrSelf(gradient.dense);
  Shape filterShape = timeline.getShape(gradient.dense);
  Shape turned = getStrides(ArrayRef(filterShape).drop_back());
  turned.push_back(product(ArrayRef(filterShape).drop_back()));
  Value filter = createBuffer(gradient.dense);
  reserve(gradient.dense, filter);
  writePart(gradient.dense, filter, {0, turned});
  writeZeros(current->getResult(0), result);

  ConvolutionLoops loops(gradient);
  Loops outer = join(loops.pixels, loops.patch);
  Draft &draft = startKernel(getExtents(outer));
  draft.order(1, std::ssize(outer) - 1, Draft::Room::DotOnly);
  Value sum = addSum(draft, outer, loops.outputs, type,
                     {demandBuffer(gradient.gradient), demandBuffer(gradient.winners), filter},
                     &Loop::turnedFilter);
  ImplicitLocOpBuilder b = draft.outer.atEnd(current->getLoc());
  Value position = draft.outer.createIndex(b, getIndex(outer, &Loop::image));
  Value old = plan::LoadOp::create(b, type, result, position);
  plan::StoreOp::create(b, AddOp::create(b, old, sum, ValueRange()), result, position);
}

bool Fuser::planPooledGradient(Operation *op, Demand &demand) {
  std::optional<PooledGradient> gradient = PooledGradient::match(op, timeline);
  if (!gradient)
    return false;
  Value buffer = reserveResult(op->getResult(0), demand, host);
  if (gradient->isForImage)
    writeImageGradient(*gradient, buffer);
  else
    writeFilterGradient(*gradient, buffer);
  fulfilFromBuffer(op->getResult(0), demand, buffer);
  return true;
}

} // namespace ingot
