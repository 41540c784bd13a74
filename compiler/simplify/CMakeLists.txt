ingot_passes(Simplify)

ingot_library(IngotSimplify MLIR
  SOURCES
    BypassRegions.cpp
    CheckVariablesEarly.cpp
    CountedLoops.cpp
    Effects.cpp
    FlattenBranches.cpp
    Fold.cpp
    ForwardLists.cpp
    ForwardState.cpp
    HoistInvariants.cpp
    Passes.cpp
    PrepareFusion.cpp
    RemoveDeadCode.cpp
    ShapeProver.cpp
    StaticSizes.cpp
    Views.cpp
  LINK IngotDialect)
add_dependencies(IngotSimplify IngotSimplifyPasses)
