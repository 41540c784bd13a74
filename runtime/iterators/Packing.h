// Tensors packed into words, one after another: the sizes of each, and then its elements. Stages
// keep their data in this form.
#pragma once

#include "runtime/support/Tensors.h"

#include <algorithm>

namespace ingot::runtime {

/// A multiple of 8.
inline int64_t packedBytes(const IngotTensor &tensor) {
  return 8 * (tensor.rank + (byteCount(tensor) + 7) / 8);
}

/// Views the tensor at `place`, and advances `place` past it.
template <typename Byte>
IngotTensor viewPacked(Byte *&place, int32_t rank, IngotElementType type) {
  const auto *shape = reinterpret_cast<const int64_t *>(place);
  IngotTensor tensor{shape + rank, shape, rank, type};
  place += packedBytes(tensor);
  return tensor;
}

/// Copies a tensor to `place`, and advances `place` past it. Returns the copy.
inline IngotTensor pack(const IngotTensor &tensor, char *&place) {
  int64_t *data = std::ranges::copy(shapeOf(tensor), reinterpret_cast<int64_t *>(place)).out;
  std::copy_n(static_cast<const char *>(tensor.data), byteCount(tensor),
              reinterpret_cast<char *>(data));
  return viewPacked(place, tensor.rank, tensor.type);
}

} // namespace ingot::runtime
