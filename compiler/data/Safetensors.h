// The safetensors format, in which checkpoints and many published weights come.
#pragma once

#include "compiler/data/Input.h"

#include <vector>

namespace ingot {

struct StoredTensor {
  std::string name;
  /// As the file spells it, such as "F32".
  std::string typeName;
  /// Nothing for a type that programs cannot have.
  std::optional<ElementType> type;
  Dimensions shape;
  /// Within the whole file.
  ByteRange range;
};

struct SafetensorsHeader {
  std::vector<StoredTensor> tensors;
  std::vector<std::pair<std::string, std::string>> metadata;
};

/// Whether a file that starts with these bytes is a safetensors file.
bool isSafetensors(llvm::StringRef start);

/// Also checks that the file is long enough for every tensor.
llvm::Expected<SafetensorsHeader> readSafetensorsHeader(llvm::StringRef path);

llvm::Expected<Array> readStoredTensor(llvm::StringRef path, const StoredTensor &tensor);

} // namespace ingot
