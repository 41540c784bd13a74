add_subdirectory(text)
add_subdirectory(data)
add_subdirectory(tensorflow)
add_subdirectory(read)
add_subdirectory(import)
add_subdirectory(build)
add_subdirectory(library)
add_subdirectory(control_flow)
add_subdirectory(gradients)
add_subdirectory(freeze)
add_subdirectory(simplify)
add_subdirectory(schedule)
add_subdirectory(codegen)
add_subdirectory(link)

ingot_library(IngotStages MLIR
  SOURCES Stages.cpp
  LINK IngotControlFlow IngotGradients IngotSimplify IngotGpuSchedule IngotCodegen IngotLink)
ingot_library(IngotCompiler MLIR
  SOURCES Pipeline.cpp
  LINK IngotBuild IngotFreeze IngotStages)
