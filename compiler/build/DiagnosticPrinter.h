// Shows the diagnostics of every stage in the user's terms: place, source line and call frames.
#pragma once

#include "compiler/read/SourceFiles.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringSet.h"

namespace ingot {

/// Handles the context's diagnostics for as long as it lives. It quotes lines from `files` only,
/// never from a file that a `loc` names.
class DiagnosticPrinter : public mlir::ScopedDiagnosticHandler {
public:
  DiagnosticPrinter(mlir::MLIRContext &context, const SourceFiles &files, llvm::raw_ostream &out);

private:
  /// A node that several entries need would otherwise warn once for each.
  llvm::StringSet<> printed;
};

} // namespace ingot
