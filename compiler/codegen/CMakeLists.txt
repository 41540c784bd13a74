ingot_passes(Codegen)
ingot_library(IngotCodegen MLIR
  SOURCES
    DistinctKernels.cpp
    body/Accumulator.cpp
    body/BodyEmitter.cpp
    body/CodeBuilder.cpp
    body/Elementwise.cpp
    body/MathCalls.cpp
    body/Philox.cpp
    cpu/ContractionKernel.cpp
    cpu/EmitCpuKernels.cpp
    cpu/ExpandMath.cpp
    cpu/LoopKernel.cpp
    cpu/Packing.cpp
    cpu/Reduction.cpp
    cpu/Tiling.cpp
    cpu/VectorUnit.cpp
    cuda/CompileGpuKernels.cpp
    cuda/ElementwiseKernel.cpp
    cuda/EmitGpuKernels.cpp
    cuda/GpuBuilder.cpp
    cuda/Guard.cpp
    cuda/KernelModule.cpp
    cuda/Libdevice.cpp
    cuda/LoopLaunch.cpp
    cuda/NarrowIndices.cpp
    cuda/OrderedKernels.cpp
    cuda/Ptx.cpp
    cuda/ReductionKernel.cpp
    cuda/ScanKernel.cpp
    cuda/ScatterKernel.cpp
    cuda/Team.cpp
    cuda/ThreadLoop.cpp
    cuda/TransposeKernel.cpp
    cuda/contraction/ContractionKernel.cpp
    cuda/contraction/FmaProduct.cpp
    cuda/contraction/Instructions.cpp
    cuda/contraction/Problem.cpp
    cuda/contraction/SharedTile.cpp
    cuda/contraction/TensorCoreProduct.cpp
    cuda/contraction/TileCopier.cpp
    cuda/contraction/TiledLaunch.cpp
    cuda/contraction/Tiling.cpp
    host/GpuCode.cpp
    host/HostBuilder.cpp
    host/LowerGpuSteps.cpp
    host/LowerHost.cpp
    host/OutlineKernels.cpp
  LINK IngotText PlanDialect)
add_dependencies(IngotCodegen IngotCodegenPasses)

if(INGOT_LIBDEVICE)
  set_source_files_properties(cuda/Libdevice.cpp PROPERTIES
                              COMPILE_DEFINITIONS INGOT_LIBDEVICE="${INGOT_LIBDEVICE}")
endif()
