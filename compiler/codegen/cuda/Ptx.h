// From LLVM IR to the text that a GPU's driver compiles.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace ingot {

/// The compute capability that a name such as `sm_80` stands for.
llvm::Expected<int64_t> parseGpuArchitecture(llvm::StringRef name);

/// Optimizes `module` and writes it in the oldest PTX that serves, so that old drivers load it.
llvm::Expected<std::string> compileToPtx(llvm::Module &module, int64_t architecture);

} // namespace ingot
