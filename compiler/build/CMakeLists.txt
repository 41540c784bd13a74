ingot_library(IngotBuild MLIR
  SOURCES
    BuildEntry.cpp
    BuildProgram.cpp
    CallAttributes.cpp
    Declarations.cpp
    DiagnosticPrinter.cpp
    Evaluator.cpp
    Expand.cpp
    ExpandNodes.cpp
    Frame.cpp
    Initialization.cpp
    Needs.cpp
    Placement.cpp
    StepContext.cpp
    Steps.cpp
    Survey.cpp
    Walk.cpp
  LINK IngotLibrary)
