// Covers the rows of a product with strips of tiles, so that no row is computed twice.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot {

struct Span {
  Dim getSize() const { return end - begin; }

  Dim begin, end;
};

/// Strips of the full height come first, and then as many that are one row lower as it takes to end
/// on the last row. Where the rows are too few for that, the last ones go into low strips.
class Strips {
public:
  /// Knowing that there are `leastRows` spares the code for fewer. Low strips have each height up
  /// to `lowHeight`, and each takes code.
  Strips(CodeBuilder &b, const Span &rows, int64_t height, int64_t leastRows, int64_t lowHeight);

  Dim getCount() const { return runs.back().strips.end; }
  /// Also of the strip after the last.
  Dim getFirstRow(CodeBuilder &b, const Dim &strip) const;
  mlir::Value isFull(CodeBuilder &b, const Dim &strip) const;
  /// Emits `body` for each height that a strip may have, to run if `strip` has it.
  void withHeight(CodeBuilder &b, const Dim &strip, llvm::function_ref<void(int64_t)> body) const;

private:
  /// Strips of one height.
  struct Run {
    Span strips;
    int64_t height;
  };

  void addRun(const Dim &count, int64_t height);
  mlir::Value isIn(CodeBuilder &b, const Run &run, const Dim &strip) const;

  Dim firstRow;
  /// From the highest to the lowest. Only the first can be known to be empty.
  llvm::SmallVector<Run, 6> runs;
};

} // namespace ingot
