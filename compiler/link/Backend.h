// LLVM's optimizer and code generator, set up for code that is already vectorized.
#pragma once

#include "llvm/Support/raw_ostream.h"

namespace llvm {
class Module;
} // namespace llvm

namespace ingot {

class Target;

/// Gives the module and its functions to `target`, and optimizes them. No float result changes:
/// only `llvm.fmuladd` and `llvm.fma` become fused instructions.
void optimizeModule(llvm::Module &module, const Target &target);

/// These take a module that `optimizeModule` has seen, and leave it fit for nothing else.
void emitAssembly(llvm::Module &module, const Target &target, llvm::raw_pwrite_stream &out);
void emitObject(llvm::Module &module, const Target &target, llvm::raw_pwrite_stream &out);

} // namespace ingot
