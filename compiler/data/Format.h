// Tells files apart by their first bytes, since names and extensions often mislead.
#pragma once

#include "compiler/data/Input.h"

namespace ingot {

enum class Format { Npy, Idx, Zip, Safetensors, Gzip, Elf, Text, Other };

struct FileKind {
  Format format;
  /// Such as "a zip archive".
  llvm::StringRef description;
};

/// Leaves the input unread. An empty file and a Git LFS pointer are errors.
llvm::Expected<FileKind> identify(Input &input);

} // namespace ingot
