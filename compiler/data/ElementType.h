// The element types of the program format, and their names and codes elsewhere.
#pragma once

#include "runtime/Interface.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

namespace llvm {
struct fltSemantics;
} // namespace llvm

namespace ingot {

enum class ElementType : uint8_t {
  Bool,
  Int8,
  Int16,
  Int32,
  Int64,
  UInt8,
  UInt16,
  UInt32,
  UInt64,
  Float16,
  BFloat16,
  Float32,
  Float64,
};

/// Every type, in the order above.
llvm::ArrayRef<ElementType> allElementTypes();

/// The format's name, such as "float32".
llvm::StringRef nameOf(ElementType type);

/// Takes the format's name, or one of TensorFlow's: "DT_FLOAT", "float", "double", "half".
std::optional<ElementType> parseElementType(llvm::StringRef name);

/// The size of one element in bytes. A bool is one byte, 0 or 1.
int64_t sizeOf(ElementType type);

bool isFloat(ElementType type);
bool isSignedInteger(ElementType type);
bool isUnsignedInteger(ElementType type);
/// False for bool.
bool isInteger(ElementType type);

/// `type` must be a float type.
const llvm::fltSemantics &semanticsOf(ElementType type);

IngotElementType toDLPack(ElementType type);
std::optional<ElementType> fromDLPack(IngotElementType type);

} // namespace ingot
