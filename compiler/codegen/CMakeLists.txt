ingot_passes(Codegen)
ingot_library(IngotCodegen MLIR
  SOURCES
    cpu/BodyEmitter.cpp
    cpu/CodeBuilder.cpp
    cpu/ContractionKernel.cpp
    cpu/Elementwise.cpp
    cpu/EmitCpuKernels.cpp
    cpu/ExpandMath.cpp
    cpu/LoopKernel.cpp
    cpu/Packing.cpp
    cpu/Philox.cpp
    cpu/Reduction.cpp
    cpu/Tiling.cpp
    host/HostBuilder.cpp
    host/LowerHost.cpp
    host/OutlineKernels.cpp
  LINK PlanDialect)
add_dependencies(IngotCodegen IngotCodegenPasses)
