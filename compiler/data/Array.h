// A tensor's value in the compiler's own memory: a constant, a feed or a fetch.
#pragma once

#include "compiler/data/ElementType.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <string>

namespace ingot {

using Dimensions = llvm::SmallVector<int64_t, 4>;

/// Elements that somebody else owns: dense, row-major and little-endian.
struct ArrayView {
  ElementType type;
  llvm::ArrayRef<int64_t> shape;
  llvm::ArrayRef<char> bytes;

  int64_t elementCount() const { return static_cast<int64_t>(bytes.size()) / sizeOf(type); }
  const char *element(int64_t index) const { return bytes.data() + index * sizeOf(type); }
};

/// The same, owned.
struct Array {
  ElementType type = ElementType::Float32;
  Dimensions shape;
  llvm::SmallVector<char, 0> bytes;

  ArrayView view() const { return {type, shape, bytes}; }
  int64_t elementCount() const { return view().elementCount(); }
};

/// Nothing if a size is negative, or if the sizes other than 0 come to 2^63 bytes or more.
std::optional<int64_t> byteCount(ElementType type, llvm::ArrayRef<int64_t> shape);

/// Such as "[?, 28, 28]", where "?" stands for any negative size.
std::string formatShape(llvm::ArrayRef<int64_t> shape);

/// Such as "uint8 [?, 28, 28]".
std::string formatType(ElementType type, llvm::ArrayRef<int64_t> shape);

} // namespace ingot
