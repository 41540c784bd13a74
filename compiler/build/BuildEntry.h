// Builds the functions that a library offers, in the form that dialects/ingot/Entry.h describes.
#pragma once

#include "compiler/build/Survey.h"

namespace ingot {

/// An empty function at the end of the module.
mlir::func::FuncOp addFunction(BuildState &state, llvm::StringRef name, mlir::Location location);
/// Ends its body, and gives it its type.
void finishFunction(mlir::func::FuncOp function, TensorBuilder &b, mlir::ValueRange results);

void buildEntry(BuildState &state, const EntrySteps &entry, const EntryFacts &facts);

/// The entry `init` of a program that has variables but no such entry.
void buildDefaultInit(BuildState &state, const KnownResults &knownResults);

} // namespace ingot
