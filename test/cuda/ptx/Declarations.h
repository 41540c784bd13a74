// The top level of a PTX module: its header, its variables and the outlines of its functions.
#pragma once

#include "test/cuda/ptx/Module.h"
#include "test/cuda/ptx/Tokens.h"

#include <map>

namespace ingot::ptx {

struct Variable {
  std::string_view name;
  Space space = Space::Global;
  uint32_t alignment = 1;
  uint64_t size = 0;
  bool isExtern = false;
  /// The leading bytes; the rest are zero.
  std::vector<std::byte> initializer;
  /// Of a global variable, once the module is loaded.
  DeviceAddress address = 0;
};

struct Function {
  std::string_view name;
  bool isKernel = false;
  std::vector<Variable> results, parameters;
  std::optional<Dim3> maxThreads, requiredThreads;
  std::span<const Token> body;
};

struct Declarations {
  int version = 0;
  int target = 0;
  bool isArchitectureSpecific = false;
  std::map<std::string_view, Variable> variables;
  std::map<std::string_view, Function> functions;
  std::vector<std::string_view> kernelNames;
};

Declarations parseDeclarations(std::span<const Token> tokens);

/// Reads from the state space to the end of the initializer.
Variable parseVariable(TokenReader &reader);

/// The type that a directive such as `.b32` names.
Type parseType(TokenReader &reader);

/// The state space that a directive such as `.shared` names.
std::optional<Space> spaceOfDirective(std::string_view directive);

} // namespace ingot::ptx
