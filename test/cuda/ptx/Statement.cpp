// Turns operands into values, with the conversions that PTX leaves implicit.
#include "test/cuda/ptx/Statement.h"

#include "test/cuda/ptx/Errors.h"
#include "test/cuda/ptx/Lanewise.h"

#include <algorithm>

namespace ingot::ptx {
namespace {

constexpr auto identity = []<class T>(T a) -> T { return a; };
constexpr auto convert = []<class To, class From>(From a) -> To { return static_cast<To>(a); };
constexpr auto addNarrowOffset = [](uint32_t base, uint32_t offset) -> uint64_t {
  return base + offset;
};

void copyPredicate(Warp &warp, const Instruction &instruction, Mask lanes) {
  warp.setPredicate(instruction.operands[0], warp.predicate(instruction.operands[1]), lanes);
}

void negatePredicate(Warp &warp, const Instruction &instruction, Mask lanes) {
  warp.setPredicate(instruction.operands[0], ~warp.predicate(instruction.operands[1]), lanes);
}

} // namespace

Statement::Statement(ProgramBuilder &builder, std::string_view opcode, uint32_t line,
                     std::vector<Operand> operands)
    : builder(builder), opcode(opcode), line(line), operands(std::move(operands)) {
  modifiers.reserve(8);
  for (size_t dot = opcode.find('.'); dot != std::string_view::npos;) {
    size_t next = opcode.find('.', dot + 1);
    modifiers.push_back(opcode.substr(dot + 1, next - dot - 1));
    dot = next;
  }
}

bool Statement::take(std::string_view modifier) {
  auto found = std::ranges::find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

bool Statement::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

std::optional<size_t> Statement::takeOneOf(std::initializer_list<std::string_view> choices) {
  for (size_t index = 0; index < choices.size(); ++index)
    if (take(choices.begin()[index]))
      return index;
  return std::nullopt;
}

size_t Statement::requireOneOf(std::initializer_list<std::string_view> choices) {
  std::optional<size_t> index = takeOneOf(choices);
  if (!index)
    failUnsupported();
  return *index;
}

void Statement::ignore(std::initializer_list<std::string_view> ignored) {
  for (std::string_view modifier : ignored)
    take(modifier);
}

void Statement::ignoreStartingWith(std::string_view prefix) {
  std::erase_if(modifiers, [&](std::string_view modifier) { return modifier.starts_with(prefix); });
}

Type Statement::peekType() const {
  for (std::string_view modifier : modifiers)
    if (std::optional<Type> type = typeNamed(modifier))
      return *type;
  failUnsupported();
}

Type Statement::takeType() {
  for (std::string_view modifier : modifiers) {
    if (std::optional<Type> type = typeNamed(modifier)) {
      take(modifier);
      return *type;
    }
  }
  failUnsupported();
}

Space Statement::takeSpace() {
  for (std::string_view modifier : modifiers) {
    if (std::optional<Space> space = spaceNamed(modifier)) {
      take(modifier);
      return *space;
    }
  }
  return Space::Generic;
}

void Statement::expectOperands(size_t count) const {
  if (operands.size() != count)
    fail("takes " + std::to_string(count) + " operands, not " + std::to_string(operands.size()));
}

const Operand &Statement::operand(size_t index) const {
  if (index >= operands.size())
    fail("has too few operands");
  return operands[index];
}

std::span<const Operand> Statement::elements(size_t index, size_t count) const {
  const Operand &whole = operand(index);
  std::span<const Operand> parts(&whole, 1);
  if (whole.kind == Operand::Vector)
    parts = whole.elements;
  if (parts.size() != count)
    fail("needs " + std::to_string(count) + " elements in operand " + std::to_string(index + 1));
  return parts;
}

std::span<const Operand> Statement::alternatives(size_t index) const {
  const Operand &whole = operand(index);
  if (whole.kind == Operand::Pair)
    return whole.elements;
  return {&whole, 1};
}

Value Statement::variableAddress(const Operand &variable, Shape shape) {
  Preset::Kind kind = variable.isDynamic ? Preset::DynamicShared : Preset::Constant;
  return builder.preset({kind, shape, variable.literal.bits});
}

Value Statement::source(const Operand &operand, Type type) {
  if (operand.kind == Operand::Number)
    return builder.constant(type.shape(), operand.literal.bitsAs(type));
  if (operand.kind == Operand::Variable)
    return variableAddress(operand, type.shape());
  if (operand.kind != Operand::Register)
    fail("needs a register or a number as its source");
  Value value = operand.value;
  if (value.shape == Shape::Wide && type.shape() == Shape::Narrow &&
      (name() == "cvt" || name() == "st"))
    return compute(lanewise<convert, uint32_t, uint64_t>, Shape::Narrow, {value});
  if (value.shape != type.shape() || (operand.isNegated && type != pred))
    fail("has a source of the wrong type");
  return operand.isNegated ? compute(negatePredicate, Shape::Predicate, {value}) : value;
}

std::vector<Value> Statement::sources(size_t index, Type type, size_t count) {
  std::vector<Value> values;
  values.reserve(count);
  for (const Operand &element : elements(index, count))
    values.push_back(source(element, type));
  return values;
}

Value Statement::result(const Operand &operand, Type type) {
  if (operand.kind == Operand::Sink)
    return builder.temporary(type.shape());
  if (operand.kind != Operand::Register || operand.isNegated || builder.isPreset(operand.value))
    fail("needs a register for its result");
  if (operand.value.shape == Shape::Wide && type.shape() == Shape::Narrow &&
      (name() == "cvt" || name() == "ld")) {
    Value narrow = builder.temporary(Shape::Narrow);
    extensions.push_back({operand.value, narrow, type.kind == Type::Signed});
    return narrow;
  }
  if (operand.value.shape != type.shape())
    fail("has a result of the wrong type");
  return operand.value;
}

std::vector<Value> Statement::results(size_t index, Type type, size_t count) {
  std::vector<Value> values;
  values.reserve(count);
  for (const Operand &element : elements(index, count))
    values.push_back(result(element, type));
  return values;
}

uint64_t Statement::integer(size_t index) const {
  const Operand &number = operand(index);
  if (number.kind != Operand::Number || number.literal.kind != Literal::Integer)
    fail("needs an integer as operand " + std::to_string(index + 1));
  return number.literal.bits;
}

AddressOperand Statement::address(size_t index, Space space) {
  const Operand &address = operand(index);
  if (address.kind != Operand::Address)
    fail("needs an address as operand " + std::to_string(index + 1));
  const Operand &base = address.elements[0];
  auto offset = static_cast<int64_t>(address.literal.bits);
  if (base.kind == Operand::Variable) {
    // The parameters of a call live in local memory.
    bool isCallParameter = space == Space::Parameter && base.space == Space::Local;
    if (space != Space::Generic && space != base.space && !isCallParameter)
      fail("names a variable of another state space");
    return {variableAddress(base, Shape::Wide), offset, base.space};
  }
  if (base.kind == Operand::Register && base.value.shape == Shape::Narrow) {
    Value narrowOffset = builder.constant(Shape::Narrow, offset);
    return {compute(lanewise<addNarrowOffset>, Shape::Wide, {base.value, narrowOffset}), 0, space};
  }
  return {source(base, b64), offset, space};
}

Instruction &Statement::emit(Handler handler, std::span<const Value> results,
                             std::span<const Value> sources) {
  if (!handler)
    failUnsupported();
  return builder.emit(handler, results, sources);
}

Instruction &Statement::emit(Handler handler, Value result, std::initializer_list<Value> sources) {
  return emit(handler, std::span(&result, 1), std::span(sources.begin(), sources.size()));
}

Value Statement::compute(Handler handler, Shape shape, std::initializer_list<Value> sources) {
  Value result = builder.temporary(shape);
  emit(handler, result, sources);
  return result;
}

void Statement::emitPlain(Handler handler, Type resultType,
                          std::initializer_list<Type> sourceTypes) {
  expectOperands(1 + sourceTypes.size());
  std::vector<Value> values;
  values.reserve(sourceTypes.size());
  for (Type type : sourceTypes)
    values.push_back(source(1 + values.size(), type));
  Value target = result(0, resultType);
  emit(handler, std::span(&target, 1), values);
}

void Statement::copy(Value to, Value from) {
  if (to.shape == Shape::Predicate)
    emit(copyPredicate, to, {from});
  else if (to.shape == Shape::Narrow)
    emit(lanewise<identity, uint32_t>, to, {from});
  else
    emit(lanewise<identity, uint64_t>, to, {from});
}

void Statement::finish() {
  if (!modifiers.empty())
    fail("has the unknown modifier ." + std::string(modifiers.front()));
  for (const auto &[to, from, isSigned] : extensions)
    emit(isSigned ? lanewise<convert, int64_t, int32_t> : lanewise<convert, uint64_t, uint32_t>, to,
         {from});
}

void Statement::fail(const std::string &message) const {
  throw SyntaxError{line, quoted(opcode) + " " + message};
}

void Statement::failUnsupported() const {
  throw SyntaxError{line, "unknown instruction " + quoted(opcode)};
}

} // namespace ingot::ptx
