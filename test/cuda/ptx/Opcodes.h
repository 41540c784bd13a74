// The instructions that the interpreter knows, by family. Control flow is in KernelDecoder.cpp.
#pragma once

#include "test/cuda/ptx/Statement.h"

namespace ingot::ptx {

struct Opcode {
  std::string_view name;
  void (*translate)(Statement &);
};

// Some names are in both of these two, and the statement's type decides.
std::span<const Opcode> integerOpcodes();
std::span<const Opcode> floatOpcodes();

std::span<const Opcode> bitOpcodes();
std::span<const Opcode> comparisonOpcodes();
std::span<const Opcode> conversionOpcodes();
std::span<const Opcode> memoryOpcodes();
std::span<const Opcode> atomicOpcodes();
std::span<const Opcode> collectiveOpcodes();
std::span<const Opcode> matrixOpcodes();

} // namespace ingot::ptx
