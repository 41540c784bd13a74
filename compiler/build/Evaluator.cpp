#include "compiler/build/Evaluator.h"

#include "compiler/build/StepContext.h"
#include "compiler/library/OpTable.h"

using namespace mlir;

namespace ingot {

const Operands *Evaluator::findResults(const Step &step) const {
  if (auto found = results.find(&step); found != results.end())
    return &found->second;
  // An effect happens once, even if a variable has been initialized since.
  bool isStale = sharing == Sharing::UnlessMadeOfVariables && !step.hasEffect &&
                 walk.state.factsOf(step).dependsOnVariables;
  return outer && !isStale ? outer->findResults(step) : nullptr;
}

bool Evaluator::isKnown(const Step &step) const {
  return findResults(step) || (outer && walk.knownResults.lookup(&step));
}

bool Evaluator::hasInputsOf(const Step &step) const {
  auto isReady = [&](const Input &input) {
    const auto *output = std::get_if<Output>(&input);
    return !output || walk.isFed(*output) || findResults(*output->step);
  };
  return step.kind == Step::Kind::After ||
         (llvm::all_of(step.inputs, isReady) &&
          llvm::all_of(step.attributes, [&](const StepAttribute &attribute) {
            return !attribute.input || isReady(*attribute.input);
          }));
}

Operand Evaluator::resolve(const Input &input, unsigned order) const {
  if (const auto *literal = std::get_if<Literal>(&input))
    return *literal;
  if (const auto *name = std::get_if<VariableName>(&input))
    return &walk.state.declarations.lookUp(*name, order);
  const auto *output = std::get_if<Output>(&input);
  if (!output)
    return FunctionOperand();
  if (Tensor fed = walk.findFeed(*output))
    return fed;

  const Operands &outputs = *findResults(*output->step);
  if (outputs.empty())
    failAt(output->place, "{0} has no result; to run it, name it in 'targets' or 'after'",
           quote(output->step->getLabel()));
  if (output->index >= outputs.size())
    failAt(output->place, "there is no output {0}: {1} has {2}, counted from 0", output->index,
           quote(output->step->getLabel()), counted(outputs.size(), "output"));
  return outputs[output->index];
}

DeviceName Evaluator::getDeviceOf(const Input &input, unsigned order) const {
  if (const auto *name = std::get_if<VariableName>(&input))
    return walk.state.declarations.lookUp(*name, order).device;
  const auto *output = std::get_if<Output>(&input);
  return output ? walk.state.factsOf(*output->step).device.value_or(DeviceName()) : DeviceName();
}

void Evaluator::place(const Step &step) const {
  BuildState &state = walk.state;
  if (state.factsOf(step).device)
    return;
  const Site &site = step.site;
  DeviceName device = site.device;
  // A name for something else is where that is, and so is a result that is only handed back.
  bool isUnplacedReturn = step.kind == Step::Kind::Return && device.isOpen() && !site.colocate;
  if ((step.kind == Step::Kind::Alias || isUnplacedReturn) && !step.inputs.empty())
    device = getDeviceOf(step.inputs.front(), step.order);
  else if (site.colocate)
    device = getDeviceOf(*site.colocate, step.order).overriddenBy(device);
  else if (step.op && device.isOpen() && state.placement.hasRules())
    device =
        state.placement.deal(step.opName, step.getLabel(), joinPath(site.scope, step.getLabel()));
  state.placement.check(device);
  state.factsOf(step).device = device;
}

void Evaluator::noteVariables(const Step &step, ArrayRef<Operand> inputs) const {
  StepFacts &facts = walk.state.factsOf(step);
  for (auto [input, value] : llvm::zip_equal(step.inputs, inputs)) {
    if (const auto *variable = std::get_if<Variable *>(&value)) {
      facts.usedVariables.push_back(*variable);
      facts.dependsOnVariables = true;
    } else if (const auto *output = std::get_if<Output>(&input)) {
      facts.dependsOnVariables |= walk.state.factsOf(*output->step).dependsOnVariables;
    }
  }
}

/// Packs that double each other make a large literal from little text, so those become tensors.
std::optional<Literal> Evaluator::packLiterals(const Step &step, ArrayRef<Operand> inputs) const {
  int64_t elementsLeft = 1 << 16;
  SmallVector<JsonValue> elements;
  for (const Operand &input : inputs) {
    const auto *literal = std::get_if<Literal>(&input);
    if (!literal)
      return std::nullopt;
    // Empty lists take as long to look through as numbers.
    elementsLeft -=
        llvm::product_of(literal->shape().take_while([](int64_t size) { return size > 0; }));
    if (elementsLeft < 0)
      return std::nullopt;
    elements.push_back(literal->json());
  }
  JsonValue packed(ArrayRef(elements).copy(walk.state.storage), step.place.position);
  return Literal::parseConstant(packed, step.place.file);
}

static ProgramError::Note describeInputs(ArrayRef<Operand> inputs) {
  constexpr size_t mostShown = 8;
  auto shown = llvm::map_to_vector(inputs.take_front(mostShown), describe);
  if (inputs.size() > mostShown)
    shown.push_back("...");
  return {Place(),
          (inputs.size() == 1 ? "its input is " : "its inputs are ") + llvm::join(shown, "; ")};
}

Operands Evaluator::buildOp(const Step &step, ArrayRef<Operand> inputs) {
  SmallVector<GivenAttribute> attributes;
  for (const StepAttribute &attribute : step.attributes) {
    GivenAttribute &given = attributes.emplace_back(attribute.key, attribute.value);
    if (attribute.input)
      given.operand = resolve(*attribute.input, step.order);
  }

  try {
    StepContext context(*this, step, inputs, attributes);
    Operands outputs = step.op->build(context).operands;
    for (const Operand &output : outputs)
      if (const auto *tensor = std::get_if<Tensor>(&output))
        requireRepresentable(tensor->getElementType(), tensor->getType().getShape());
    return outputs;
  } catch (ProgramError &error) {
    if (!inputs.empty() && !error.place)
      error.notes.insert(error.notes.begin(), describeInputs(inputs));
    throw;
  }
}

Operands Evaluator::build(const Step &step) {
  StepFacts &facts = walk.state.factsOf(step);
  bool isSurvey = walk.purpose == Walk::Purpose::Survey;
  if (DenseElementsAttr known = outer ? walk.knownResults.lookup(&step) : DenseElementsAttr())
    return {walk.builder.constant(known)};
  if (step.isDeclaration() && !(isSurvey && hasInputsOf(step))) {
    if (!facts.declared)
      fail("its shape is not known; give a 'shape' to the placeholders that it is made of");
    return {*facts.declared};
  }
  if (step.kind == Step::Kind::After) {
    for (const Input &input : step.inputs)
      if (std::holds_alternative<VariableName>(input))
        resolve(input, step.order);
    return {};
  }

  Operands inputs;
  for (const Input &input : step.inputs)
    inputs.push_back(resolve(input, step.order));
  if (isSurvey)
    noteVariables(step, inputs);

  if (step.kind == Step::Kind::Return)
    for (Operand &value : inputs)
      if (std::holds_alternative<Variable *>(value) || std::holds_alternative<Literal>(value))
        value = toTensor(walk.builder, value);
  if (!step.op)
    return inputs;
  if (step.kind == Step::Kind::Pack)
    if (std::optional<Literal> literal = packLiterals(step, inputs))
      return {*literal};

  Operands outputs = buildOp(step, inputs);
  if (step.isDeclaration())
    facts.declared = outputs.front();
  return outputs;
}

/// A variable stays one. A literal must become a tensor, and only a float has a gradient.
static void watchOutput(TensorBuilder &builder, Operand &output) {
  if (std::holds_alternative<Tensor>(output) || std::holds_alternative<Literal>(output))
    output = watch(toTensor(builder, output, builder.getF32Type()));
}

void Evaluator::evaluate(const Step &step) {
  if (findResults(step))
    return;
  try {
    place(step);
    walk.attributeTo(step);
    Operands outputs = build(step);
    if (outputs.size() < step.namedOutputs)
      fail("it has {0}, but {1}", counted(outputs.size(), "output"),
           counted(step.namedOutputs, "name"));
    for (unsigned index : step.watchedOutputs)
      if (index < outputs.size())
        watchOutput(walk.builder, outputs[index]);
    results[&step] = std::move(outputs);
  } catch (ProgramError &error) {
    throw step.locate(std::move(error));
  }
}

} // namespace ingot
