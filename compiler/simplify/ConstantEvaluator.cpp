#include "compiler/simplify/ConstantEvaluator.h"

#include "dialects/ingot/FoldingParts.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cstring>

using namespace mlir;

namespace ingot {

/// In one expression, as a tree. This also limits the depth of recursion.
constexpr int64_t maxOps = 48;
constexpr int64_t passesOverConstants = 16;
/// Exact arithmetic on this many elements takes about a second.
constexpr int64_t maxArithmetic = int64_t{1} << 23;

using Result = std::optional<DenseArray>;
using Strides = SmallVector<int64_t>;

DenseArray::DenseArray(RankedTensorType type)
    : type(type), bytes(type.getNumElements() * getElementBytes()) {}

DenseElementsAttr DenseArray::toAttribute() const {
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

void forEachRow(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides, int64_t first,
                function_ref<void(int64_t, int64_t, int64_t)> visit) {
  if (shape.empty())
    return visit(first, 1, 0);
  SmallVector<int64_t> position(shape.size() - 1, 0);
  for (int64_t rows = computeProduct(shape.drop_back()); rows > 0; --rows) {
    visit(first, shape.back(), strides.back());
    for (size_t axis = position.size(); axis-- > 0;) {
      first += strides[axis];
      if (++position[axis] < shape[axis])
        break;
      first -= strides[axis] * std::exchange(position[axis], 0);
    }
  }
}

static DenseArray pick(RankedTensorType type, ArrayRef<char> source, int64_t first,
                       ArrayRef<int64_t> strides) {
  DenseArray result(type);
  int64_t size = result.getElementBytes();
  char *next = result.bytes.data();
  forEachRow(type.getShape(), strides, first, [&](int64_t offset, int64_t length, int64_t stride) {
    int64_t together = stride == 1 ? length : 1;
    for (int64_t i = 0; i < length; i += together, next += together * size)
      std::memcpy(next, source.data() + (offset + i * stride) * size, together * size);
  });
  return result;
}

static Strides getDenseStrides(RankedTensorType type) { return computeStrides(type.getShape()); }

// An op behind a check that always fails may not fit its inputs. It is left as it is.

static Result evaluate(ReshapeOp op, MutableArrayRef<DenseArray> inputs) {
  if (inputs[0].type.getNumElements() != op.getType().getNumElements())
    return std::nullopt;
  inputs[0].type = op.getType();
  return std::move(inputs[0]);
}

static Result evaluate(TransposeOp op, ArrayRef<DenseArray> inputs) {
  return pick(op.getType(), inputs[0].bytes, 0,
              applyPermutation(getDenseStrides(inputs[0].type), op.getPermutation()));
}

static Result evaluate(BroadcastOp op, ArrayRef<DenseArray> inputs) {
  Strides strides(op.getType().getRank(), 0);
  for (auto [axis, size, stride] :
       llvm::zip_equal(op.getAxes(), inputs[0].type.getShape(), getDenseStrides(inputs[0].type))) {
    if (size != 1 && size != op.getType().getDimSize(axis))
      return std::nullopt;
    strides[axis] = size == 1 ? 0 : stride;
  }
  return pick(op.getType(), inputs[0].bytes, 0, strides);
}

static Result evaluate(SliceOp op, ArrayRef<DenseArray> inputs) {
  Strides strides = getDenseStrides(inputs[0].type);
  int64_t first = 0;
  for (auto [stride, start, step, count, size] :
       llvm::zip_equal(strides, op.getStaticStarts(), op.getStaticSteps(), op.getType().getShape(),
                       inputs[0].type.getShape())) {
    int64_t last = llvm::checkedMulAdd(count - 1, step, start).value_or(-1);
    if (std::min(start, last) < 0 || std::max(start, last) >= size)
      return std::nullopt;
    first += start * stride;
    stride *= count == 1 ? 0 : step;
  }
  return pick(op.getType(), inputs[0].bytes, first, strides);
}

static Result evaluate(ConcatOp op, ArrayRef<DenseArray> inputs) {
  DenseArray result(op.getType());
  size_t rounds = computeProduct(op.getType().getShape().take_front(op.getAxis()));
  size_t total = 0;
  for (const DenseArray &part : inputs)
    total += part.bytes.size() / rounds * rounds;
  if (total != result.bytes.size())
    return std::nullopt;
  char *next = result.bytes.data();
  for (size_t round = 0; round < rounds; ++round) {
    for (const DenseArray &part : inputs) {
      size_t length = part.bytes.size() / rounds;
      next = std::copy_n(part.bytes.data() + round * length, length, next);
    }
  }
  return result;
}

static Result evaluateElementwise(Operation *op, ArrayRef<DenseArray> inputs) {
  DenseArray result(cast<RankedTensorType>(op->getResult(0).getType()));
  if (llvm::any_of(
          inputs, [&](const DenseArray &x) { return x.type.getShape() != result.type.getShape(); }))
    return std::nullopt;
  SmallVector<APInt> operands = llvm::map_to_vector(
      inputs, [](const DenseArray &x) { return APInt(x.type.getElementTypeBitWidth(), 0); });
  int64_t size = result.getElementBytes();
  for (int64_t i : llvm::seq(result.type.getNumElements())) {
    for (auto [operand, input] : llvm::zip_equal(operands, inputs)) {
      int64_t own = input.getElementBytes();
      llvm::LoadIntFromMemory(operand, reinterpret_cast<const uint8_t *>(&input.bytes[i * own]),
                              own);
    }
    std::optional<APInt> element = folding::evaluateElement(op, operands);
    if (!element)
      return std::nullopt;
    llvm::StoreIntToMemory(*element, reinterpret_cast<uint8_t *>(&result.bytes[i * size]), size);
  }
  return result;
}

/// The number of elements, or 0 if they are not known, or not whole bytes.
static int64_t countElements(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || !type.hasStaticShape() || type.getElementTypeBitWidth() % 8 != 0)
    return 0;
  int64_t count = 1;
  for (int64_t size : type.getShape())
    count = llvm::checkedMul(count, size).value_or(0);
  return count;
}

static int64_t countStoredElements(ConstantOp op) {
  auto value = dyn_cast<DenseElementsAttr>(op.getValue());
  return value && !value.isSplat() ? countElements(op) : 1;
}

namespace {

/// What an expression starts from, and what it takes.
struct Effort {
  /// Fails if the expression cannot be evaluated.
  LogicalResult add(Value tensor);

  int64_t ops = 0;
  int64_t stored = 0;
  int64_t largest = 0;
  int64_t moves = 0;
  int64_t arithmetic = 0;
};

} // namespace

LogicalResult Effort::add(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  int64_t count = countElements(tensor);
  if (!op || count == 0 || count > INT64_MAX / maxOps || ++ops > maxOps)
    return failure();
  largest = std::max(largest, count);
  moves += count;
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    stored += countStoredElements(constant);
    return success();
  }
  if (op->hasTrait<Elementwise>())
    arithmetic += count;
  else if (!isa<ReshapeOp, TransposeOp, BroadcastOp, SliceOp, ConcatOp>(op))
    return failure();
  return success(
      llvm::all_of(op->getOperands(), [&](Value input) { return succeeded(add(input)); }));
}

ConstantEvaluator::ConstantEvaluator(Operation *function) : arithmeticLeft(maxArithmetic) {
  function->walk(
      [&](ConstantOp op) { movesLeft += passesOverConstants * countStoredElements(op); });
}

std::optional<DenseArray> ConstantEvaluator::evaluate(Value tensor) {
  // A vector may be filled with one number.
  constexpr int64_t alwaysAffordable = 4096;
  Effort effort;
  if (failed(effort.add(tensor)) || effort.largest > std::max(effort.stored, alwaysAffordable) ||
      effort.moves > movesLeft || effort.arithmetic > arithmeticLeft)
    return std::nullopt;
  movesLeft -= effort.moves;
  arithmeticLeft -= effort.arithmetic;
  return compute(tensor);
}

std::optional<DenseArray> ConstantEvaluator::compute(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  auto type = cast<RankedTensorType>(tensor.getType());
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    auto value = cast<DenseElementsAttr>(constant.getValue());
    return pick(type, value.getRawData(), 0,
                value.isSplat() ? Strides(type.getRank(), 0) : getDenseStrides(type));
  }
  std::vector<DenseArray> inputs;
  inputs.reserve(op->getNumOperands());
  for (Value operand : op->getOperands()) {
    Result input = compute(operand);
    if (!input)
      return std::nullopt;
    inputs.push_back(std::move(*input));
  }
  return llvm::TypeSwitch<Operation *, Result>(op)
      .Case<ReshapeOp, TransposeOp, BroadcastOp, SliceOp, ConcatOp>(
          [&](auto movement) { return ingot::evaluate(movement, inputs); })
      .Default([&](Operation *) { return evaluateElementwise(op, inputs); });
}

} // namespace ingot
