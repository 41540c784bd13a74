// The `flow` dialect. FlowOps.td describes its ops.
#pragma once

#include "dialects/ingot/IngotOps.h"

#include "compiler/control_flow/FlowDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "compiler/control_flow/FlowTypes.h.inc"

#define GET_OP_CLASSES
#include "compiler/control_flow/FlowOps.h.inc"

namespace ingot::flow {

/// A scope with a label and nothing else in it.
ScopeOp createScope(mlir::OpBuilder &b, mlir::Location location, mlir::TypeRange resultTypes,
                    mlir::Location labelLocation);

/// Puts an op with other results and the same regions in the place of `op`, which is erased. Each
/// old result gives way to the new one at its position.
mlir::Operation *changeResults(mlir::Operation *op, mlir::TypeRange resultTypes);

} // namespace ingot::flow
