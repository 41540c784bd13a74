ingot_passes(Codegen)
ingot_library(IngotCodegen MLIR
  SOURCES
    body/Accumulator.cpp
    body/BodyEmitter.cpp
    body/CodeBuilder.cpp
    body/Elementwise.cpp
    body/Philox.cpp
    cpu/ContractionKernel.cpp
    cpu/EmitCpuKernels.cpp
    cpu/ExpandMath.cpp
    cpu/LoopKernel.cpp
    cpu/Packing.cpp
    cpu/Reduction.cpp
    cpu/Tiling.cpp
    cpu/VectorUnit.cpp
    host/GpuCode.cpp
    host/HostBuilder.cpp
    host/LowerGpuSteps.cpp
    host/LowerHost.cpp
    host/OutlineKernels.cpp
  LINK PlanDialect)
add_dependencies(IngotCodegen IngotCodegenPasses)
