// Sizes and shapes of arrays.
#include "compiler/data/Array.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

namespace ingot {

std::optional<int64_t> byteCount(ElementType type, llvm::ArrayRef<int64_t> shape) {
  int64_t bytes = sizeOf(type);
  for (int64_t size : shape)
    if (size < 0 || llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
      return std::nullopt;
  return llvm::is_contained(shape, 0) ? 0 : bytes;
}

std::string formatShape(llvm::ArrayRef<int64_t> shape) {
  llvm::SmallVector<std::string> sizes;
  for (int64_t size : shape)
    sizes.push_back(size < 0 ? "?" : std::to_string(size));
  return "[" + llvm::join(sizes, ", ") + "]";
}

std::string formatType(ElementType type, llvm::ArrayRef<int64_t> shape) {
  return nameOf(type).str() + " " + formatShape(shape);
}

} // namespace ingot
