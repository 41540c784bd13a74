// The part of a library that is neither the program's code nor the runtime.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
} // namespace llvm

namespace ingot {

struct CInterface;

/// Defines each function of `interface` as a call through the runtime's `IngotApi`.
void defineExports(const CInterface &interface, llvm::Module &module);

/// Defines `ingot_manifest`.
void defineManifest(llvm::StringRef manifest, llvm::Module &module);

} // namespace ingot
