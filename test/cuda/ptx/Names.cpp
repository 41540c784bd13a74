// Looks names up, from the innermost braces out to the module and the special registers.
#include "test/cuda/ptx/Names.h"

#include <charconv>

namespace ingot::ptx {
namespace {

Operand registerOperand(Value value) { return {.kind = Operand::Register, .value = value}; }

std::optional<Preset> specialRegister(std::string_view name) {
  struct Special {
    std::string_view name;
    Preset::Kind kind;
    uint64_t argument = 0;
  };
  static constexpr Special vectors[] = {{"%tid.", Preset::ThreadIndex},
                                        {"%ntid.", Preset::BlockSize},
                                        {"%ctaid.", Preset::BlockIndex},
                                        {"%nctaid.", Preset::GridSize}};
  static constexpr Special scalars[] = {
      {"%laneid", Preset::LaneIndex},          {"%warpid", Preset::WarpIndex},
      {"%lanemask_lt", Preset::LaneMask, 1},   {"%lanemask_eq", Preset::LaneMask, 2},
      {"%lanemask_le", Preset::LaneMask, 3},   {"%lanemask_gt", Preset::LaneMask, 4},
      {"%lanemask_ge", Preset::LaneMask, 6},   {"%dynamic_smem_size", Preset::DynamicSharedSize},
      {"WARP_SZ", Preset::Constant, warpSize},
  };
  size_t axis = std::string_view("xyz").find(name.back());
  for (const Special &special : vectors)
    if (axis != std::string_view::npos && special.name == name.substr(0, name.size() - 1))
      return Preset{special.kind, Shape::Narrow, axis};
  for (const Special &special : scalars)
    if (special.name == name)
      return Preset{special.kind, Shape::Narrow, special.argument};
  return std::nullopt;
}

std::optional<Value> findInRanges(std::string_view name, const Scope &scope) {
  size_t digits = name.find_last_not_of("0123456789") + 1;
  auto range = scope.ranges.find(name.substr(0, digits));
  uint32_t index = 0;
  if (range == scope.ranges.end() ||
      std::from_chars(name.begin() + digits, name.end(), index).ec != std::errc() ||
      index >= range->second.count)
    return std::nullopt;
  return Value{range->second.first.id + index, range->second.first.shape};
}

uint64_t parseOffset(TokenReader &reader) {
  return reader.accept("+") || reader.peek() == "-" ? reader.literal().bits : 0;
}

} // namespace

Operand variableAt(Space space, uint64_t address) {
  return {.kind = Operand::Variable, .literal = {Literal::Integer, address}, .space = space};
}

void Names::declareRegisters(TokenReader &reader, Scope &scope) {
  Shape shape = parseType(reader).shape();
  do {
    std::string_view name = reader.name();
    if (reader.accept("<")) {
      uint32_t count = reader.count();
      scope.ranges[name] = {builder.addRegisters(shape, count), count};
      reader.expect(">");
    } else {
      scope.operands[name] = registerOperand(builder.addRegisters(shape));
    }
  } while (reader.accept(","));
}

Operand Names::allocate(const Variable &variable) {
  if (variable.space == Space::Global)
    return variableAt(Space::Global, variable.address);
  if (variable.space != Space::Shared)
    return variableAt(Space::Local, builder.addLocal(variable.size, variable.alignment));
  if (variable.isExtern) {
    builder.alignDynamicShared(variable.alignment);
    return {.kind = Operand::Variable, .space = Space::Shared, .isDynamic = true};
  }
  auto [entry, isNew] = sharedAddresses.try_emplace(variable.name.data());
  if (isNew)
    entry->second = builder.addShared(variable.size, variable.alignment);
  return variableAt(Space::Shared, entry->second);
}

std::optional<Operand> Names::find(std::string_view name, const Scope &innermost) {
  for (const Scope *scope = &innermost; scope; scope = scope->outer) {
    if (std::optional<Value> value = findInRanges(name, *scope))
      return registerOperand(*value);
    if (auto found = scope->operands.find(name); found != scope->operands.end())
      return found->second;
  }
  if (auto found = module.variables.find(name); found != module.variables.end())
    return allocate(found->second);
  if (std::optional<Preset> special = specialRegister(name))
    return registerOperand(builder.preset(*special));
  return std::nullopt;
}

Operand Names::parseScalar(TokenReader &reader, const Scope &scope) {
  if (reader.atLiteral())
    return {.kind = Operand::Number, .literal = reader.literal()};
  if (reader.accept("_"))
    return {.kind = Operand::Sink};
  bool isNegated = reader.accept("!");
  std::string_view name = reader.name();
  std::optional<Operand> operand = find(name, scope);
  if (!operand)
    reader.fail("unknown name " + quoted(name));
  operand->isNegated = isNegated;
  if (operand->kind == Operand::Variable)
    operand->literal.bits += parseOffset(reader);
  return *operand;
}

Operand Names::parseOperand(TokenReader &reader, const Scope &scope) {
  if (reader.accept("[")) {
    Operand address{.kind = Operand::Address, .elements = {parseScalar(reader, scope)}};
    address.literal.bits = parseOffset(reader);
    reader.expect("]");
    return address;
  }
  if (reader.accept("{")) {
    Operand vector{.kind = Operand::Vector};
    do
      vector.elements.push_back(parseScalar(reader, scope));
    while (reader.accept(","));
    reader.expect("}");
    return vector;
  }
  Operand first = parseScalar(reader, scope);
  if (reader.accept("|"))
    return {.kind = Operand::Pair, .elements = {first, parseScalar(reader, scope)}};
  return first;
}

Label Names::parseLabel(TokenReader &reader, const Scope &innermost) const {
  std::string_view name = reader.name();
  for (const Scope *scope = &innermost; scope; scope = scope->outer)
    if (auto found = scope->labels.find(name); found != scope->labels.end())
      return found->second;
  reader.fail("unknown label " + quoted(name));
}

} // namespace ingot::ptx
