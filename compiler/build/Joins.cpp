#include "compiler/build/Joins.h"

#include "compiler/library/Types.h"

using namespace mlir;

namespace ingot {

using PathValues = ArrayRef<const PathValue *>;

static std::string describeSlot(const Construct &construct, unsigned slot) {
  auto [name, output] = construct.slots[slot];
  if (name.empty())
    return construct.slots.size() == 1 ? "the result" : llvm::formatv("result {0}", output).str();
  return quote(output == 0 ? name.str() : llvm::formatv("{0}:{1}", name, output).str());
}

Arrival makeArrival(TensorBuilder &b, const Step &step, ArrayRef<Operand> inputs) {
  Arrival arrival{&step};
  arrival.values.resize(step.construct->slots.size());
  for (auto [slot, written, input] : llvm::zip_equal(step.slots, step.inputs, inputs)) {
    const auto *output = std::get_if<Output>(&written);
    PathValue value{input, {}, output ? output->place : step.place};
    if (const auto *list = std::get_if<List>(&input)) {
      value.sizes = list->sizes;
    } else if (const auto *literal = std::get_if<Literal>(&input)) {
      llvm::append_range(value.sizes, getDims(literal->shape()));
    } else if (getElementTypeOf(input)) {
      Tensor tensor = toTensor(b, input);
      value.operand = tensor;
      llvm::append_range(value.sizes, tensor.getShape());
    } else {
      failAt(value.place, "{0} is {1}, but only tensors and lists are carried where paths meet",
             describeSlot(*step.construct, slot), describe(input));
    }
    arrival.values[slot] = std::move(value);
  }
  return arrival;
}

static bool isList(const PathValue *value) { return std::holds_alternative<List>(value->operand); }

/// The type of values of which none has one for certain.
static Type guessType(PathValues values, MLIRContext *context) {
  ElementType widest = ElementType::Bool;
  for (const PathValue *value : values) {
    const auto *literal = std::get_if<Literal>(&value->operand);
    widest = std::max(widest, literal ? guessType(*literal)
                                      : toElementType(getScalarTypeOf(value->operand)));
  }
  return toMlirType(widest, context);
}

[[noreturn]] static void refuse(StringRef subject, const PathValue *one, const PathValue *other) {
  throw ProgramError(llvm::formatv("{0} is {1} on one path and {2} on another, but must have one "
                                   "rank and element type where they meet",
                                   subject, describe(one->operand), describe(other->operand)))
      .withNote(one->place, "here it is " + describe(one->operand))
      .withNote(other->place, "here it is " + describe(other->operand));
}

static CommonSizes joinSizes(StringRef subject, PathValues values, Operation *op) {
  CommonSizes sizes = values.front()->sizes;
  for (const PathValue *value : values) {
    if (value->sizes.size() != sizes.size())
      refuse(subject, values.front(), value);
    for (auto [common, size] : llvm::zip_equal(sizes, value->sizes))
      if (common && (common != size || (op && !isDefinedOutside(*common, op))))
        common.reset();
  }
  return sizes;
}

/// Sets the element type of `layout`, and its origins if it is a guess.
static void joinElementTypes(Guesses &guesses, SlotId slot, StringRef subject, PathValues values,
                             Layout &layout) {
  const PathValue *const *certain = llvm::find_if(values, [&](const PathValue *value) {
    return getScalarTypeOf(value->operand) && guesses.getOrigins(value->operand).empty();
  });
  if (certain != values.end()) {
    layout.elementType = getScalarTypeOf((*certain)->operand);
  } else {
    Type corrected = guesses.findType(slot);
    layout.elementType = corrected ? corrected : guessType(values, guesses.getContext());
    layout.origins = {slot};
    for (const PathValue *value : values)
      addOrigins(layout.origins, guesses.getOrigins(value->operand));
  }

  for (const PathValue *value : values) {
    Type type = getScalarTypeOf(value->operand);
    if (!type || type == layout.elementType)
      continue;
    guesses.retype(guesses.getOrigins(value->operand), type, layout.elementType);
    refuse(subject, certain != values.end() ? *certain : values.front(), value);
  }
}

Layout join(Guesses &guesses, const Construct &construct, unsigned slot, ArrayRef<Arrival> arrivals,
            Operation *op) {
  std::string subject = describeSlot(construct, slot);
  SmallVector<const PathValue *> values;
  for (const Arrival &arrival : arrivals)
    if (arrival.values[slot])
      values.push_back(&*arrival.values[slot]);
  for (const PathValue *value : values)
    if (isList(value) != isList(values.front()))
      refuse(subject, values.front(), value);
  llvm::erase_if(values, [](const PathValue *value) { return isUntypedList(value->operand); });
  if (values.empty())
    return {};

  Layout layout{.isList = isList(values.front()), .sizes = joinSizes(subject, values, op)};
  joinElementTypes(guesses, {construct.step->order, slot}, subject, values, layout);
  return layout;
}

Type getCarriedType(const Layout &layout) {
  if (!layout.elementType)
    return {};
  auto shape = llvm::map_to_vector(layout.sizes, [](const std::optional<Dim> &size) {
    return size ? size->getConstantOr(ShapedType::kDynamic) : ShapedType::kDynamic;
  });
  Type tensor = RankedTensorType::get(shape, layout.elementType);
  return layout.isList ? ListType::get(tensor.getContext(), tensor) : tensor;
}

SmallVector<Type> getCarriedTypes(ArrayRef<Layout> layouts) {
  SmallVector<Type> types;
  for (const Layout &layout : layouts)
    if (Type type = getCarriedType(layout))
      types.push_back(type);
  return types;
}

/// A new one, since `like` would reuse values that it has emitted further on.
TensorBuilder buildAt(const Arrival &arrival, TensorBuilder &like) {
  TensorBuilder b(like.getLoc(), arrival.block,
                  arrival.leave ? arrival.leave->getIterator() : arrival.block->end());
  b.setDevice(like.getDevice());
  return b;
}

Value conform(TensorBuilder &b, const PathValue &value, const Layout &layout) {
  Type type = getCarriedType(layout);
  if (isList(&value))
    return isUntypedList(value.operand) ? createUndefined(b, type)
                                        : castTo(b, getValueOf(value.operand), type);
  Value tensor = toTensor(b, value.operand, layout.elementType).getValue();
  if (tensor.getType() == type)
    return tensor;
  Values sizes;
  for (auto [axis, size] : llvm::enumerate(value.sizes))
    if (cast<RankedTensorType>(type).isDynamicDim(axis))
      sizes.push_back(b.materialize(*size));
  return b.createPlaced<ReshapeOp>(type, tensor, sizes);
}

/// `tensor`, with the very sizes that it is known to have.
static Tensor withSizes(Tensor tensor, const CommonSizes &sizes) {
  Shape own = tensor.getShape();
  Shape shape = own;
  for (auto [size, common] : llvm::zip_equal(shape, sizes))
    size = common.value_or(size);
  return shape == own ? tensor : reshape(tensor, shape);
}

SmallVector<Operand, 1> toOperands(TensorBuilder &b, Guesses &guesses, ValueRange values,
                                   ArrayRef<Layout> layouts) {
  SmallVector<Operand, 1> operands;
  auto next = values.begin();
  for (const Layout &layout : layouts) {
    if (!layout.elementType) {
      operands.emplace_back(List());
      continue;
    }
    if (layout.isList)
      operands.emplace_back(List{*next++, layout.sizes});
    else
      operands.emplace_back(withSizes(b.wrap(*next++), layout.sizes));
    guesses.setOrigins(getValueOf(operands.back()), layout.origins);
  }
  return operands;
}

} // namespace ingot
