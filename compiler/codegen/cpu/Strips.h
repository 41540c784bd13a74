// Covers the rows of a product with strips of tiles, so that no row is computed twice.
#pragma once

#include "compiler/codegen/body/CodeBuilder.h"

namespace ingot {

struct Span {
  Dim getSize() const { return end - begin; }

  Dim begin, end;
};

/// Strips of the full height come first, and then as many that are one row lower as it takes to end
/// on the last row. Where the rows are too few for that, the last ones are taken singly.
class Strips {
public:
  Strips(CodeBuilder &b, const Span &rows, int64_t height);

  Dim getCount() const { return full + lower + single; }
  /// Also of the strip after the last.
  Dim getFirstRow(CodeBuilder &b, const Dim &strip) const;
  mlir::Value isFull(CodeBuilder &b, const Dim &strip) const;
  /// Emits `body` for each height that a strip may have, to run if `strip` has it.
  void withHeight(CodeBuilder &b, const Dim &strip, llvm::function_ref<void(int64_t)> body) const;

private:
  Dim firstRow;
  int64_t height;
  /// How many there are of each kind.
  Dim full, lower, single;
};

} // namespace ingot
