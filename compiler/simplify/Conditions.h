// Looks into conditions, which are `i1` values.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

namespace ingot {

/// The condition that `condition` is the negation of; or null.
inline mlir::Value getNegated(mlir::Value condition) {
  auto negation = condition.getDefiningOp<mlir::arith::XOrIOp>();
  return negation && matchPattern(negation.getRhs(), mlir::m_One()) ? negation.getLhs()
                                                                    : mlir::Value();
}

} // namespace ingot
