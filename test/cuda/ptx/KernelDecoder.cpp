// Statements, labels, branches and calls. Every call is inlined, so that a thread's whole state of
// control is one position in one list of instructions.
#include "test/cuda/ptx/KernelDecoder.h"

#include "test/cuda/ptx/Errors.h"
#include "test/cuda/ptx/Lanewise.h"
#include "test/cuda/ptx/Names.h"
#include "test/cuda/ptx/Opcodes.h"

namespace ingot::ptx {
namespace {

/// Of braces and calls together. It also stops recursion, which inlining cannot serve.
constexpr unsigned maxDepth = 64;
/// The most that a kernel may take from PTX 8.1 on, and before it.
constexpr uint64_t maxParameterBytes = 32764, oldMaxParameterBytes = 4352;

struct Translators {
  void (*general)(Statement &) = nullptr;
  void (*forFloats)(Statement &) = nullptr;
};

std::unordered_map<std::string_view, Translators> collectTranslators() {
  std::unordered_map<std::string_view, Translators> table;
  for (std::span<const Opcode> family :
       {integerOpcodes(), bitOpcodes(), comparisonOpcodes(), conversionOpcodes(), memoryOpcodes(),
        atomicOpcodes(), collectiveOpcodes(), matrixOpcodes()})
    for (const Opcode &opcode : family)
      table[opcode.name].general = opcode.translate;
  for (const Opcode &opcode : floatOpcodes())
    table[opcode.name].forFloats = opcode.translate;
  return table;
}

void translate(Statement &statement) {
  // Never destroyed: a client may load a module while the process exits.
  static const auto &table = *new auto(collectTranslators());
  auto found = table.find(statement.name());
  if (found == table.end())
    statement.failUnsupported();
  auto [general, forFloats] = found->second;
  if (forFloats && statement.peekType().isFloat())
    forFloats(statement);
  else if (general)
    general(statement);
  else
    statement.failUnsupported();
  statement.finish();
}

void trap(Warp &, const Instruction &, Mask lanes) { throw Fault{firstLane(lanes), "trap"}; }

void failBranchIndex(Warp &, const Instruction &, Mask lanes) {
  throw Fault{firstLane(lanes), "the branch index is out of range"};
}

constexpr auto isEqual = [](uint32_t a, uint32_t b) { return a == b; };

class KernelDecoder {
public:
  explicit KernelDecoder(const Declarations &module) : module(module), names(module, builder) {}

  Program decode(const Function &function, Kernel &kernel);

private:
  struct Guard {
    std::optional<Value> value;
    bool isNegated = false;
  };

  void decodeBody(std::span<const Token> body, const Scope &parameters);
  void decodeBlock(std::span<const Token> tokens, const Scope &outer, Label end);
  void declareLabels(std::span<const Token> tokens, Scope &scope);
  void decodeLabel(TokenReader &reader, Scope &scope);
  void decodeDirective(TokenReader &reader, Scope &scope);
  void decodeInstruction(TokenReader &reader, const Scope &scope, Label end);
  Guard parseGuard(TokenReader &reader, const Scope &scope);
  std::vector<Operand> parseOperands(TokenReader &reader, const Scope &scope);
  std::vector<Operand> parseArguments(TokenReader &reader, const Scope &scope);
  void decodeCall(TokenReader &reader, const Scope &scope);
  void decodeIndexedBranch(TokenReader &reader, const Scope &scope);

  const Declarations &module;
  ProgramBuilder builder;
  Names names;
  unsigned depth = 0;
};

Program KernelDecoder::decode(const Function &function, Kernel &kernel) {
  Scope parameters;
  for (const Variable &parameter : function.parameters) {
    uint64_t offset = alignUp(kernel.parameterBytes, parameter.alignment);
    if (offset + parameter.size > (module.version > 80 ? maxParameterBytes : oldMaxParameterBytes))
      TokenReader(function.body).fail("the kernel's parameters are too large");
    kernel.parameters.push_back(
        {static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.size)});
    kernel.parameterBytes = offset + parameter.size;
    parameters.operands[parameter.name] = variableAt(Space::Parameter, offset);
  }
  builder.setParameterBytes(kernel.parameterBytes);
  decodeBody(function.body, parameters);
  builder.emit(nullptr, {}, {}).flow = Flow::Exit;

  kernel.name = function.name;
  kernel.maxThreads = function.maxThreads;
  kernel.requiredThreads = function.requiredThreads;
  kernel.staticSharedBytes = builder.staticSharedBytes();
  return builder.finish();
}

void KernelDecoder::decodeBody(std::span<const Token> body, const Scope &parameters) {
  Label end = builder.addLabel();
  decodeBlock(body, parameters, end);
  builder.place(end);
  builder.startStatement(body.empty() ? 1 : body.back().line);
}

void KernelDecoder::decodeBlock(std::span<const Token> tokens, const Scope &outer, Label end) {
  TokenReader reader(tokens);
  if (++depth > maxDepth)
    reader.fail("braces and calls nest more than " + std::to_string(maxDepth) + " deep");
  Scope scope{.outer = &outer};
  declareLabels(tokens, scope);
  while (!reader.atEnd()) {
    builder.startStatement(reader.line());
    if (reader.peek() == "{")
      decodeBlock(reader.block(), scope, end);
    else if (reader.peek(1) == ":")
      decodeLabel(reader, scope);
    else if (reader.peek().starts_with('.'))
      decodeDirective(reader, scope);
    else if (!reader.accept(";"))
      decodeInstruction(reader, scope, end);
  }
  --depth;
}

void KernelDecoder::declareLabels(std::span<const Token> tokens, Scope &scope) {
  TokenReader reader(tokens);
  while (!reader.atEnd()) {
    if (reader.peek() == "{") {
      reader.block();
      continue;
    }
    std::string_view name = reader.next();
    if (reader.accept(":") && !scope.labels.emplace(name, builder.addLabel()).second)
      reader.fail("the label " + quoted(name) + " is defined twice");
  }
}

void KernelDecoder::decodeLabel(TokenReader &reader, Scope &scope) {
  std::string_view name = reader.name();
  reader.expect(":");
  builder.place(scope.labels[name]);
  if (!reader.accept(".branchtargets"))
    return;
  do
    scope.branchTables[name].push_back(names.parseLabel(reader, scope));
  while (reader.accept(","));
  reader.expect(";");
}

void KernelDecoder::decodeDirective(TokenReader &reader, Scope &scope) {
  std::optional<Space> space = spaceOfDirective(reader.peek());
  if (reader.accept(".reg")) {
    names.declareRegisters(reader, scope);
    reader.expect(";");
  } else if (space && space != Space::Global) {
    Variable variable = parseVariable(reader);
    scope.operands[variable.name] = names.allocate(variable);
    reader.expect(";");
  } else if (reader.peek() == ".loc") {
    reader.skipLine();
  } else if (reader.peek() == ".pragma") {
    reader.skipStatement();
  } else {
    reader.fail("unknown directive " + quoted(reader.peek()));
  }
}

KernelDecoder::Guard KernelDecoder::parseGuard(TokenReader &reader, const Scope &scope) {
  if (!reader.accept("@"))
    return {};
  Operand guard = names.parseOperand(reader, scope);
  if (guard.kind != Operand::Register || guard.value.shape != Shape::Predicate)
    reader.fail("a guard must be a predicate");
  return {guard.value, guard.isNegated};
}

std::vector<Operand> KernelDecoder::parseOperands(TokenReader &reader, const Scope &scope) {
  std::vector<Operand> operands;
  if (reader.peek() == ";" || reader.peek() == ")")
    return operands;
  operands.reserve(4);
  do
    operands.push_back(names.parseOperand(reader, scope));
  while (reader.accept(","));
  return operands;
}

void KernelDecoder::decodeInstruction(TokenReader &reader, const Scope &scope, Label end) {
  uint32_t line = reader.line();
  Guard guard = parseGuard(reader, scope);
  builder.startStatement(line, guard.value, guard.isNegated);
  std::string_view opcode = reader.name();
  std::string_view plain = opcode.ends_with(".uni") ? opcode.substr(0, opcode.size() - 4) : opcode;
  if (plain == "bra") {
    builder.branch(names.parseLabel(reader, scope));
  } else if (plain == "ret") {
    builder.branch(end);
  } else if (plain == "exit") {
    builder.emit(nullptr, {}, {}).flow = Flow::Exit;
  } else if (plain == "trap") {
    builder.emit(trap, {}, {});
  } else if (plain == "call" || plain == "brx.idx") {
    // These become many instructions with guards of their own, so a false guard skips them all.
    Label after = builder.addLabel();
    if (guard.value) {
      builder.startStatement(line, guard.value, !guard.isNegated);
      builder.branch(after);
      builder.startStatement(line);
    }
    if (plain == "call")
      decodeCall(reader, scope);
    else
      decodeIndexedBranch(reader, scope);
    builder.place(after);
  } else {
    Statement statement(builder, opcode, line, parseOperands(reader, scope));
    translate(statement);
  }
  reader.expect(";");
}

std::vector<Operand> KernelDecoder::parseArguments(TokenReader &reader, const Scope &scope) {
  reader.expect("(");
  std::vector<Operand> arguments = parseOperands(reader, scope);
  for (const Operand &argument : arguments)
    if (argument.kind != Operand::Variable || argument.space != Space::Local)
      reader.fail("the arguments of a call must be .param variables");
  reader.expect(")");
  return arguments;
}

void KernelDecoder::decodeCall(TokenReader &reader, const Scope &scope) {
  std::vector<Operand> results, arguments;
  if (reader.peek() == "(") {
    results = parseArguments(reader, scope);
    reader.expect(",");
  }
  std::string_view name = reader.name();
  if (reader.accept(","))
    arguments = parseArguments(reader, scope);

  auto found = module.functions.find(name);
  if (found == module.functions.end() || found->second.isKernel)
    reader.fail("the function " + quoted(name) + " is not defined");
  const Function &callee = found->second;
  if (results.size() != callee.results.size() || arguments.size() != callee.parameters.size())
    reader.fail("the call does not match the parameters of " + quoted(name));

  Scope parameters;
  for (size_t i = 0; i < results.size(); ++i)
    parameters.operands[callee.results[i].name] = results[i];
  for (size_t i = 0; i < arguments.size(); ++i)
    parameters.operands[callee.parameters[i].name] = arguments[i];
  decodeBody(callee.body, parameters);
}

void KernelDecoder::decodeIndexedBranch(TokenReader &reader, const Scope &scope) {
  uint32_t line = reader.line();
  Statement statement(builder, "brx", line, {names.parseOperand(reader, scope)});
  Value index = statement.source(0, b32);
  reader.expect(",");
  std::string_view name = reader.name();
  const Scope *owner = &scope;
  while (owner && !owner->branchTables.contains(name))
    owner = owner->outer;
  if (!owner)
    reader.fail("unknown branch targets " + quoted(name));

  uint32_t position = 0;
  for (Label target : owner->branchTables.at(name)) {
    Value candidate = builder.constant(Shape::Narrow, position++);
    Value isChosen = statement.compute(lanewise<isEqual>, Shape::Predicate, {index, candidate});
    builder.startStatement(line, isChosen);
    builder.branch(target);
    builder.startStatement(line);
  }
  builder.emit(failBranchIndex, {}, {});
}

} // namespace

Program decodeKernel(const Declarations &module, const Function &function, Kernel &kernel) {
  return KernelDecoder(module).decode(function, kernel);
}

} // namespace ingot::ptx
