// Parses everything in a module but the bodies of its functions.
#include "test/cuda/ptx/Declarations.h"

#include <charconv>

namespace ingot::ptx {
namespace {

constexpr uint64_t maxVariableBytes = uint64_t{1} << 31;

void parseHeader(TokenReader &reader, Declarations &module) {
  reader.expect(".version");
  std::string_view version = reader.next();
  if (version.size() != 3 || version[1] != '.')
    reader.fail("bad version " + quoted(version));
  module.version = (version[0] - '0') * 10 + (version[2] - '0');

  reader.expect(".target");
  std::string_view target = reader.name();
  if (!target.starts_with("sm_") ||
      std::from_chars(target.begin() + 3, target.end(), module.target).ec != std::errc())
    reader.fail("bad target " + quoted(target));
  module.isArchitectureSpecific = target.ends_with('a');
  while (reader.accept(","))
    reader.name();

  reader.expect(".address_size");
  reader.expect("64");
}

uint32_t parseAlignment(TokenReader &reader) {
  uint32_t alignment = reader.count();
  if (alignment == 0 || (alignment & (alignment - 1)) != 0)
    reader.fail("an alignment must be a power of two");
  return alignment;
}

/// What a pointer parameter says of its target does not change how the kernel runs.
void skipPointerAttributes(TokenReader &reader) {
  if (!reader.accept(".ptr"))
    return;
  if (spaceOfDirective(reader.peek()))
    reader.next();
  if (reader.accept(".align"))
    parseAlignment(reader);
}

std::vector<std::byte> parseInitializer(TokenReader &reader, Type type) {
  std::vector<std::byte> bytes;
  bool isList = reader.accept("{");
  do {
    uint64_t bits = reader.literal().bitsAs(type);
    for (unsigned i = 0; i < type.bytes; ++i)
      bytes.push_back(static_cast<std::byte>(bits >> 8 * i));
  } while (isList && reader.accept(","));
  if (isList)
    reader.expect("}");
  return bytes;
}

std::vector<Variable> parseParameters(TokenReader &reader) {
  std::vector<Variable> parameters;
  if (!reader.accept("(") || reader.accept(")"))
    return parameters;
  do {
    if (reader.peek() != ".param")
      reader.fail("expected '.param', found " + quoted(reader.peek()));
    parameters.push_back(parseVariable(reader));
  } while (reader.accept(","));
  reader.expect(")");
  return parameters;
}

Dim3 parseSizes(TokenReader &reader) {
  Dim3 sizes;
  sizes.x = reader.count();
  if (reader.accept(","))
    sizes.y = reader.count();
  if (reader.accept(","))
    sizes.z = reader.count();
  return sizes;
}

void parseAttributes(TokenReader &reader, Function &function) {
  while (reader.peek().starts_with('.')) {
    if (reader.accept(".maxntid"))
      function.maxThreads = parseSizes(reader);
    else if (reader.accept(".reqntid"))
      function.requiredThreads = parseSizes(reader);
    else if (reader.accept(".minnctapersm") || reader.accept(".maxnreg"))
      reader.count();
    else if (reader.accept(".pragma"))
      reader.skipStatement();
    else if (!reader.accept(".noreturn"))
      reader.fail("unknown directive " + quoted(reader.peek()));
  }
}

void parseFunction(TokenReader &reader, Declarations &module) {
  Function function;
  function.isKernel = reader.next() == ".entry";
  function.results = parseParameters(reader);
  function.name = reader.name();
  function.parameters = parseParameters(reader);
  parseAttributes(reader, function);
  if (reader.accept(";"))
    return;
  if (module.functions.contains(function.name))
    reader.fail(quoted(function.name) + " is defined twice");
  function.body = reader.block();
  if (function.isKernel)
    module.kernelNames.push_back(function.name);
  module.functions.emplace(function.name, function);
}

void parseModuleVariable(TokenReader &reader, bool isExtern, Declarations &module) {
  Variable variable = parseVariable(reader);
  variable.isExtern = isExtern;
  if (variable.space != Space::Shared && (isExtern || variable.space != Space::Global))
    reader.fail(quoted(variable.name) + " has no definition in global or shared memory");
  if (!module.variables.emplace(variable.name, variable).second)
    reader.fail(quoted(variable.name) + " is defined twice");
  reader.expect(";");
}

} // namespace

std::optional<Space> spaceOfDirective(std::string_view directive) {
  return directive.starts_with('.') ? spaceNamed(directive.substr(1)) : std::nullopt;
}

Type parseType(TokenReader &reader) {
  std::string_view directive = reader.peek();
  std::optional<Type> type =
      directive.starts_with('.') ? typeNamed(directive.substr(1)) : std::nullopt;
  if (!type)
    reader.fail("expected a type, found " + quoted(directive));
  reader.next();
  return *type;
}

Variable parseVariable(TokenReader &reader) {
  Variable variable;
  variable.space = *spaceOfDirective(reader.next());
  std::optional<uint32_t> alignment;
  if (reader.accept(".align"))
    alignment = parseAlignment(reader);
  Type type = parseType(reader);
  if (type == pred)
    reader.fail("only a register can hold a predicate");
  skipPointerAttributes(reader);
  variable.alignment = alignment.value_or(type.bytes);
  variable.name = reader.name();
  variable.size = type.bytes;
  while (reader.accept("[")) {
    variable.size *= reader.peek() == "]" ? 0 : reader.count();
    if (variable.size > maxVariableBytes)
      reader.fail(quoted(variable.name) + " is too large");
    reader.expect("]");
  }
  if (reader.accept("=")) {
    variable.initializer = parseInitializer(reader, type);
    if (variable.size == 0)
      variable.size = variable.initializer.size();
    if (variable.initializer.size() > variable.size)
      reader.fail("the initializer of " + quoted(variable.name) + " is too long");
  }
  return variable;
}

Declarations parseDeclarations(std::span<const Token> tokens) {
  TokenReader reader(tokens);
  Declarations module;
  parseHeader(reader, module);
  while (!reader.atEnd()) {
    if (reader.accept(".visible") || reader.accept(".weak"))
      continue;
    bool isExtern = reader.accept(".extern");
    std::string_view directive = reader.peek();
    if (directive == ".entry" || directive == ".func") {
      parseFunction(reader, module);
    } else if (spaceOfDirective(directive)) {
      parseModuleVariable(reader, isExtern, module);
    } else if (directive == ".file") {
      reader.skipLine();
    } else if (directive == ".pragma") {
      reader.skipStatement();
    } else if (reader.accept(".section")) {
      reader.next();
      reader.block();
    } else {
      reader.fail("unknown directive " + quoted(directive));
    }
  }
  return module;
}

} // namespace ingot::ptx
