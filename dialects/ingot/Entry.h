// How a module says what its library offers. Each entry is a function from feeds to fetches:
//
//   func.func @train(%x: tensor<?x3xf32> {ingot.name = "x", ingot.dim_names = ["batch", ""]})
//       -> (tensor<f32> {ingot.name = "loss"}) attributes {ingot.name = "train"}
//
// Entries, variables and resources are numbered in the order in which the module holds them.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace ingot {

/// The user's name for an entry, a feed or a fetch.
inline constexpr llvm::StringLiteral nameAttrName = "ingot.name";

/// On a feed with named dimensions: a name, or "", for each axis. The runtime checks that they
/// agree.
inline constexpr llvm::StringLiteral dimNamesAttrName = "ingot.dim_names";

/// On a function that only datasets call: its number among those, from 0, as an `i64`.
inline constexpr llvm::StringLiteral hiddenAttrName = "ingot.hidden";

/// On the module: the default random seed, an `i64`. Absent, it is 0.
inline constexpr llvm::StringLiteral seedAttrName = "ingot.seed";

} // namespace ingot
