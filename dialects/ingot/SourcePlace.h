// What an op's location says to the user. The builder gives every op
//
//   callsite("node"("model.json":12:7) at callsite("caller"("model.json":30:5) at ...))
//
// where a frame may lack a name, and a kernel has the fused locations of its ops.
#pragma once

#include "mlir/IR/Location.h"

#include <string>

namespace ingot {

struct SourcePlace {
  /// The innermost name; of a fused location, the first few distinct ones.
  std::string node;
  /// Innermost first; of a fused location, those of its first part.
  llvm::SmallVector<mlir::FileLineColLoc> frames;

  explicit SourcePlace(mlir::Location location);

  /// "file:line:column" for each frame, one a line. Many frames are shortened.
  std::string formatFrames() const;
};

} // namespace ingot
