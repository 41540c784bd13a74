// The files that a `Const` can take its value from.
#pragma once

#include "compiler/data/Array.h"

#include "llvm/Support/Error.h"

namespace ingot {

/// Reads a .npy file, which takes no key, or the array named `key` in a .npz or safetensors file.
/// The content decides the format. An error gives the cause and the place in the file, but not the
/// path: the caller knows how the user wrote it.
llvm::Expected<Array> readArrayFile(llvm::StringRef path, std::optional<llvm::StringRef> key);

} // namespace ingot
