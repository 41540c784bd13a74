// What the names in a function's body stand for, and how its operands are read.
#pragma once

#include "test/cuda/ptx/Declarations.h"
#include "test/cuda/ptx/Statement.h"

#include <unordered_map>

namespace ingot::ptx {

/// The names that one pair of braces declares.
struct Scope {
  struct RegisterRange {
    Value first;
    uint32_t count;
  };

  const Scope *outer = nullptr;
  std::unordered_map<std::string_view, Operand> operands;
  /// `%r<9>`, by its prefix.
  std::unordered_map<std::string_view, RegisterRange> ranges;
  std::unordered_map<std::string_view, Label> labels;
  std::unordered_map<std::string_view, std::vector<Label>> branchTables;
};

class Names {
public:
  Names(const Declarations &module, ProgramBuilder &builder) : module(module), builder(builder) {}

  /// Reads what follows `.reg`, up to the semicolon.
  void declareRegisters(TokenReader &reader, Scope &scope);
  /// Gives the variable memory of its own, unless it is shared and has some already.
  Operand allocate(const Variable &variable);

  Operand parseOperand(TokenReader &reader, const Scope &scope);
  Label parseLabel(TokenReader &reader, const Scope &scope) const;

private:
  Operand parseScalar(TokenReader &reader, const Scope &scope);
  std::optional<Operand> find(std::string_view name, const Scope &innermost);

  const Declarations &module;
  ProgramBuilder &builder;
  /// By the place of the declaration, since a function is decoded once for each call.
  std::unordered_map<const char *, uint32_t> sharedAddresses;
};

Operand variableAt(Space space, uint64_t address);

} // namespace ingot::ptx
