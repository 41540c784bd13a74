// A frozen model does the same work on its weights in every call: it transposes and converts them,
// and works out each batch norm's factors. This pass does that once, and moves those factors into
// the weights.

#include "compiler/simplify/ConstantEvaluator.h"
#include "compiler/simplify/Passes.h"
#include "dialects/ingot/TensorBuilder.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <cmath>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FOLDWEIGHTS
#include "compiler/simplify/Passes.h.inc"

namespace {

/// The axes of a dot's result that its weights have too.
struct Channels {
  Channels(DotOp op, OpOperand &weights);

  /// For each axis of a tensor, how far a step along it goes in a list of the channels.
  SmallVector<int64_t> getStridesFor(ArrayRef<int64_t> labels) const;

  SmallVector<int64_t> weightLabels, axes, shape;
};

/// `dot * scale + shift`, with a scale and a shift for each channel.
struct Affine {
  std::vector<double> scale, shift;
  /// The last op that it stands for.
  Value result;
};

class WeightFolder {
public:
  explicit WeightFolder(func::FuncOp function)
      : evaluator(function), b(function.getLoc(), function.getContext()) {}

  void evaluate(OpOperand &operand);
  template <typename Number>
  void absorbScale(DotOp op, OpOperand &weights);

private:
  template <typename Number>
  std::vector<double> readForEachChannel(Value tensor, const Channels &channels);
  template <typename Number>
  LogicalResult extend(Affine &affine, const Channels &channels);

  ConstantEvaluator evaluator;
  TensorBuilder b;
};

} // namespace

Channels::Channels(DotOp op, OpOperand &weights)
    : weightLabels(&weights == &op.getLhsMutable() ? op.getLhsLabels() : op.getRhsLabels()) {
  auto type = cast<RankedTensorType>(weights.get().getType());
  for (int64_t axis : llvm::seq(op.getType().getRank())) {
    if (const int64_t *label = llvm::find(weightLabels, axis); label != weightLabels.end()) {
      axes.push_back(axis);
      shape.push_back(type.getDimSize(label - weightLabels.begin()));
    }
  }
}

SmallVector<int64_t> Channels::getStridesFor(ArrayRef<int64_t> labels) const {
  SmallVector<int64_t> strides = computeStrides(shape);
  return llvm::map_to_vector(labels, [&](int64_t label) {
    const int64_t *axis = llvm::find(axes, label);
    return axis == axes.end() ? 0 : strides[axis - axes.begin()];
  });
}

/// A reshape of a constant costs nothing as it is.
static bool isStoredConstant(Value tensor) {
  if (auto view = tensor.getDefiningOp<ReshapeOp>())
    tensor = view.getInput();
  return tensor.getDefiningOp<ConstantOp>() || getSplatValue(tensor);
}

void WeightFolder::evaluate(OpOperand &operand) {
  Value tensor = operand.get();
  std::optional<DenseArray> value =
      isStoredConstant(tensor) ? std::nullopt : evaluator.evaluate(tensor);
  if (!value)
    return;
  b.setInsertionPoint(tensor.getDefiningOp());
  b.attributeTo(tensor.getDefiningOp());
  tensor.replaceAllUsesWith(b.constant(value->toAttribute()).getValue());
}

/// Empty unless `tensor`, which has the dot's shape, is constant and the same within each channel.
template <typename Number>
std::vector<double> WeightFolder::readForEachChannel(Value tensor, const Channels &channels) {
  auto axes = llvm::to_vector(llvm::seq(cast<RankedTensorType>(tensor.getType()).getRank()));
  if (auto view = tensor.getDefiningOp<BroadcastOp>()) {
    axes.assign(view.getAxes());
    tensor = view.getInput();
  }
  auto type = cast<RankedTensorType>(tensor.getType());
  if (!type.hasStaticShape())
    return {};
  SmallVector<int64_t> strides(channels.axes.size(), 0);
  for (auto [axis, size, stride] :
       llvm::zip_equal(axes, type.getShape(), computeStrides(type.getShape()))) {
    if (size == 1)
      continue;
    size_t own = llvm::find(channels.axes, axis) - channels.axes.begin();
    if (own == strides.size() || size != channels.shape[own])
      return {};
    strides[own] = stride;
  }
  std::optional<DenseArray> source = evaluator.evaluate(tensor);
  if (!source)
    return {};
  std::vector<double> values;
  forEachRow(channels.shape, strides, 0, [&](int64_t offset, int64_t length, int64_t stride) {
    for (int64_t i : llvm::seq(length))
      values.push_back(source->getElements<Number>()[offset + i * stride]);
  });
  return values;
}

/// Takes in the op that uses its result, if that keeps it affine and finite.
template <typename Number>
LogicalResult WeightFolder::extend(Affine &affine, const Channels &channels) {
  if (!affine.result.hasOneUse())
    return failure();
  OpOperand &use = *affine.result.use_begin();
  Operation *op = use.getOwner();
  bool fits = isa<AddOp, MulOp>(op) || (isa<SubOp, DivOp>(op) && use.getOperandNumber() == 0);
  if (!fits || op->getBlock() != affine.result.getParentBlock())
    return failure();
  std::vector<double> operands =
      readForEachChannel<Number>(op->getOperand(1 - use.getOperandNumber()), channels);
  if (operands.empty())
    return failure();

  Affine next{affine.scale, affine.shift, op->getResult(0)};
  next.scale.resize(operands.size(), 1);
  next.shift.resize(operands.size(), 0);
  auto isFinite = [](double x) { return std::abs(x) <= std::numeric_limits<Number>::max(); };
  for (auto [scale, shift, operand] : llvm::zip_equal(next.scale, next.shift, operands)) {
    if (isa<AddOp, SubOp>(op)) {
      shift += isa<AddOp>(op) ? operand : -operand;
    } else {
      double factor = isa<MulOp>(op) ? operand : 1 / operand;
      scale *= factor;
      shift *= factor;
    }
    if (!isFinite(operand) || !isFinite(scale) || !isFinite(shift))
      return failure();
  }
  affine = std::move(next);
  return success();
}

/// Fails if a weight would overflow or be flushed to zero.
template <typename Number>
static LogicalResult scaleWeights(DenseArray &weights, const Channels &channels,
                                  ArrayRef<double> scale) {
  Number *next = weights.getElements<Number>().data();
  bool staysNormal = true;
  forEachRow(weights.type.getShape(), channels.getStridesFor(channels.weightLabels), 0,
             [&](int64_t channel, int64_t length, int64_t stride) {
               for (Number *end = next + length; next != end; ++next, channel += stride) {
                 auto scaled = static_cast<Number>(*next * scale[channel]);
                 staysNormal &=
                     std::isnormal(scaled) || !std::isnormal(*next) || scale[channel] == 0;
                 *next = scaled;
               }
             });
  return success(staysNormal);
}

/// (dot(x, w) + a) * s + c => dot(x, w * s) + (a * s + c), for constants `w`, and `a`, `s` and `c`
/// that are finite constants for each channel. NaN and infinities in `x` and `w` carry over.
template <typename Number>
void WeightFolder::absorbScale(DotOp op, OpOperand &weights) {
  if (!weights.get().hasOneUse() || !isStoredConstant(weights.get()) ||
      getSplatValue(weights.get()) || !cast<ShapedType>(weights.get().getType()).hasStaticShape())
    return;
  Channels channels(op, weights);
  Affine affine{.result = op};
  while (succeeded(extend<Number>(affine, channels))) {
  }
  if (llvm::all_of(affine.scale, [](double scale) { return scale == 1; }))
    return;
  std::optional<DenseArray> scaled = evaluator.evaluate(weights.get());
  if (!scaled || failed(scaleWeights<Number>(*scaled, channels, affine.scale)))
    return;

  b.setInsertionPoint(op);
  b.attributeTo(op);
  weights.set(b.constant(scaled->toAttribute()).getValue());

  Operation *last = affine.result.getDefiningOp();
  b.forgetValues();
  b.setInsertionPoint(last);
  b.attributeTo(last);
  Shape shape = b.getShape(affine.result);
  Tensor result = reshape(b.wrap(op), shape);
  if (llvm::any_of(affine.shift, [](double shift) { return shift != 0; })) {
    DenseArray bias(RankedTensorType::get(channels.shape, op.getType().getElementType()));
    llvm::copy(affine.shift, bias.getElements<Number>().begin());
    result = result + broadcast(b.constant(bias.toAttribute()), shape, channels.axes);
  }
  affine.result.replaceAllUsesWith(result.getValue());
}

static bool isWidenedHalf(Value factor) {
  if (auto view = factor.getDefiningOp<WindowsOp>())
    factor = view.getInput();
  auto conversion = factor.getDefiningOp<ConvertOp>();
  return conversion && isa<Float16Type, BFloat16Type>(getElementTypeOrSelf(conversion.getInput()));
}

namespace {

struct FoldWeightsPass : impl::FoldWeightsBase<FoldWeightsPass> {
  void runOnOperation() override {
    WeightFolder folder(getOperation());
    getOperation().walk([&](BroadcastOp op) { folder.evaluate(op.getInputMutable()); });
    getOperation().walk([&](DotOp op) {
      // A GPU multiplies 16-bit floats as they are.
      if (isWidenedHalf(op.getLhs()) && isWidenedHalf(op.getRhs()))
        return;
      Type type = op.getType().getElementType();
      for (OpOperand *factor : {&op.getRhsMutable(), &op.getLhsMutable()}) {
        folder.evaluate(*factor);
        if (type.isF32())
          folder.absorbScale<float>(op, *factor);
        else if (type.isF64())
          folder.absorbScale<double>(op, *factor);
      }
    });
  }
};

} // namespace
} // namespace ingot
