// One PTX instruction as it is translated: its modifiers, and its operands as values of a program.
#pragma once

#include "test/cuda/ptx/ProgramBuilder.h"
#include "test/cuda/ptx/Tokens.h"

#include <initializer_list>

namespace ingot::ptx {

struct Operand {
  enum Kind : uint8_t {
    /// `value`, which may be a special register.
    Register,
    /// `literal`.
    Number,
    /// The address `literal` in `space`.
    Variable,
    /// `_`.
    Sink,
    /// `{a, b}`.
    Vector,
    /// `a|b`.
    Pair,
    /// `[a + literal]`.
    Address,
  };

  Kind kind = Sink;
  Value value;
  Literal literal;
  Space space = Space::Generic;
  bool isNegated = false;
  /// The variable's address counts from the start of dynamic shared memory.
  bool isDynamic = false;
  std::vector<Operand> elements;
};

/// The address `base + offset` in `space`; `base` is wide.
struct AddressOperand {
  Value base;
  int64_t offset;
  Space space;
};

class Statement {
public:
  Statement(ProgramBuilder &builder, std::string_view opcode, uint32_t line,
            std::vector<Operand> operands);

  ProgramBuilder &builder;

  /// The opcode without its modifiers.
  std::string_view name() const { return opcode.substr(0, opcode.find('.')); }

  // Each modifier must be taken, or `finish` reports it.
  bool take(std::string_view modifier);
  bool has(std::string_view modifier) const;
  /// The index of the first choice that is present.
  std::optional<size_t> takeOneOf(std::initializer_list<std::string_view> choices);
  size_t requireOneOf(std::initializer_list<std::string_view> choices);
  void require(std::string_view modifier) { requireOneOf({modifier}); }
  void ignore(std::initializer_list<std::string_view> modifiers);
  void ignoreStartingWith(std::string_view prefix);
  /// The first type that is left, which `peekType` does not take.
  Type takeType();
  Type peekType() const;
  Space takeSpace();

  size_t operandCount() const { return operands.size(); }
  void expectOperands(size_t count) const;
  const Operand &operand(size_t index) const;
  /// The `count` elements of a vector, or with a count of 1 also the operand itself.
  std::span<const Operand> elements(size_t index, size_t count) const;
  /// One operand, or the two of `a|b`.
  std::span<const Operand> alternatives(size_t index) const;

  Value source(const Operand &operand, Type type);
  Value source(size_t index, Type type) { return source(operand(index), type); }
  std::vector<Value> sources(size_t index, Type type, size_t count);
  Value result(const Operand &operand, Type type);
  Value result(size_t index, Type type) { return result(operand(index), type); }
  std::vector<Value> results(size_t index, Type type, size_t count);
  uint64_t integer(size_t index) const;
  AddressOperand address(size_t index, Space space);

  /// A null handler stands for a type that the instruction does not have.
  Instruction &emit(Handler handler, std::span<const Value> results,
                    std::span<const Value> sources);
  Instruction &emit(Handler handler, Value result, std::initializer_list<Value> sources);
  /// Emits into a new temporary.
  Value compute(Handler handler, Shape shape, std::initializer_list<Value> sources);
  /// The usual form: operand 0 is the result and the others are the sources, of the given types.
  void emitPlain(Handler handler, Type resultType, std::initializer_list<Type> sourceTypes);
  void copy(Value to, Value from);

  void finish();
  [[noreturn]] void fail(const std::string &message) const;
  [[noreturn]] void failUnsupported() const;

private:
  /// A result that is computed in 32 bits, for a register of 64.
  struct Extension {
    Value to, from;
    bool isSigned;
  };

  Value variableAddress(const Operand &variable, Shape shape);

  std::string_view opcode;
  uint32_t line;
  std::vector<std::string_view> modifiers;
  std::vector<Operand> operands;
  std::vector<Extension> extensions;
};

} // namespace ingot::ptx
