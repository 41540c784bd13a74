ingot_passes(Simplify)

ingot_library(IngotSimplify MLIR
  SOURCES
    Fold.cpp
    ForwardState.cpp
    Passes.cpp
    PrepareFusion.cpp
    RemoveDeadCode.cpp
    StaticSizes.cpp
    Views.cpp
  LINK IngotDialect)
add_dependencies(IngotSimplify IngotSimplifyPasses)
