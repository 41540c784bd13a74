#include "compiler/library/datasets/DatasetFunctions.h"

#include "compiler/library/Types.h"
#include "compiler/read/ProgramError.h"

#include "dialects/ingot/Entry.h"

using namespace mlir;

namespace ingot {

/// Gives it the next number.
static int64_t hide(func::FuncOp function) {
  auto isHidden = [](func::FuncOp other) { return other->hasAttr(hiddenAttrName); };
  int64_t number =
      llvm::count_if(function->getParentOfType<ModuleOp>().getOps<func::FuncOp>(), isHidden);
  function->setDiscardableAttr(hiddenAttrName, Builder(function).getI64IntegerAttr(number));
  return number;
}

static DatasetElement describeResults(func::FuncOp function) {
  Operation *end = function.getBody().front().getTerminator();
  DimBuilder b(end->getLoc(), end);
  DatasetElement element;
  SmallVector<std::pair<Dim, int64_t>> names;
  auto getName = [&](const Dim &size) {
    for (const auto &[named, name] : names)
      if (named == size)
        return name;
    return names.emplace_back(size, element.nameNewSize()).second;
  };
  for (Value result : end->getOperands()) {
    auto type = cast<RankedTensorType>(result.getType());
    DatasetElement::Component component{type.getElementType()};
    for (auto [known, size] : llvm::zip_equal(type.getShape(), b.getShape(result)))
      component.sizes.push_back(ShapedType::isDynamic(known) ? getName(size) : known);
    element.components.push_back(std::move(component));
  }
  return element;
}

SmallVector<Tensor> getInitialState(OpContext &op) {
  ArrayRef<Operand> inputs = op.operands("other_arguments");
  SmallVector<Type> types =
      op.has("Tstate") ? op.types("Tstate") : SmallVector<Type>(inputs.size());
  if (types.size() > inputs.size())
    op.field("Tstate").refuse("the types of the inputs that follow the dataset");
  SmallVector<Tensor> state;
  for (auto [input, type] : llvm::zip(inputs, types))
    state.push_back(toTensor(op.builder(), input, type));
  return state;
}

SmallVector<Operand> getOtherArguments(OpContext &op, size_t stateSize) {
  ArrayRef<Operand> given = op.operands("other_arguments").drop_front(stateSize);
  TensorBuilder &b = op.builder();
  SmallVector<Operand> prepared(given);
  if (!op.has("Targuments")) {
    for (Operand &operand : prepared)
      if (std::holds_alternative<Variable *>(operand) || std::holds_alternative<Literal>(operand))
        operand = toTensor(b, operand);
    return prepared;
  }

  std::vector<Field> types = op.field("Targuments").oneOrMore();
  if (types.size() != given.size())
    fail("'Targuments' must have one type for each of the {0} inputs", given.size());
  for (auto [operand, field] : llvm::zip_equal(prepared, types)) {
    std::optional<ElementType> type = parseElementType(field.string().text);
    if (!type)
      continue;
    Tensor tensor = toTensor(b, operand, toMlirType(*type, b.getContext()));
    if (toElementType(tensor.getElementType()) != *type)
      field.refuse(nameOf(tensor.getElementType()));
    operand = tensor;
  }
  return prepared;
}

DatasetElement attachFunction(OpContext &op, StringRef attribute, Dataset &dataset,
                              ArrayRef<Operand> others) {
  DatasetElement &element = dataset.element;
  auto shareSizes = [&](ArrayRef<Tensor> parameters) {
    SmallVector<Tensor> prepared(parameters);
    element.shareSizes(prepared);
    return prepared;
  };
  BuiltFunction function = op.buildFunction(attribute, element.getTypes(), others, shareSizes);
  dataset.function = hide(function.op);
  dataset.captures.assign(function.captures);
  function.op.walk([&](AssignOp assign) {
    for (auto name : assign.getVariables().getAsRange<FlatSymbolRefAttr>())
      element.assignedVariables.insert(op.variableOf(name.getAttr()).op);
  });
  return describeResults(function.op);
}

} // namespace ingot
