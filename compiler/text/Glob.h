// The patterns that select nodes and variables by name.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace ingot {

/// `*` stands for any text, `/` included. Every other character stands for itself, since names may
/// hold the brackets and backslashes that `llvm::GlobPattern` treats specially.
bool matchesGlob(llvm::StringRef glob, llvm::StringRef name);

/// Whether `name` matches one of `globs` and none of those that start with `!`. If all start with
/// `!`, it matches unless they exclude it.
bool matchesGlobs(llvm::ArrayRef<llvm::StringRef> globs, llvm::StringRef name);

} // namespace ingot
