// Picking elements by tensors of indices, all of which are checked.
#pragma once

#include "dialects/ingot/TensorBuilder.h"

namespace ingot {

/// A `gather` that ends the call if an index is out of range. `noun` is as for `checkIndices`.
Tensor gatherChecked(Tensor x, Tensor indices, int64_t axis, llvm::StringRef noun = "index");

/// The row-major positions within `sizes` that the last axis of `coordinates` spells.
Tensor flattenCoordinates(Tensor coordinates, llvm::ArrayRef<Dim> sizes);

/// `x` with `count` axes, from `first` on, made into one.
Tensor mergeAxes(Tensor x, int64_t first, int64_t count);

/// The attribute of TensorFlow's ops on coordinates, without the choice to ignore bad ones.
inline constexpr llvm::StringLiteral badIndicesPolicy =
    "bad_indices_policy: 'DEFAULT'|'ERROR'|'' = 'DEFAULT'";

} // namespace ingot
