set(LLVM_TARGET_DEFINITIONS FlowOps.td)
mlir_tablegen(FlowDialect.h.inc -gen-dialect-decls -dialect=flow)
mlir_tablegen(FlowDialect.cpp.inc -gen-dialect-defs -dialect=flow)
mlir_tablegen(FlowTypes.h.inc -gen-typedef-decls -typedefs-dialect=flow)
mlir_tablegen(FlowTypes.cpp.inc -gen-typedef-defs -typedefs-dialect=flow)
mlir_tablegen(FlowOps.h.inc -gen-op-decls)
mlir_tablegen(FlowOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(FlowOpsGenerated)
ingot_passes(ControlFlow)

ingot_library(IngotControlFlow MLIR
  SOURCES FlowOps.cpp LowerExits.cpp PrintWithNames.cpp
  LINK IngotDialect)
add_dependencies(IngotControlFlow FlowOpsGenerated IngotControlFlowPasses)
