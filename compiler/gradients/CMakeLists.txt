ingot_passes(Gradients)

ingot_library(IngotGradients MLIR
  SOURCES
    BackwardSweep.cpp
    Cotangent.cpp
    Dependence.cpp
    Differentiate.cpp
    ElementwiseRules.cpp
    MovementRules.cpp
    ReductionRules.cpp
  LINK IngotDialect)
add_dependencies(IngotGradients IngotGradientsPasses)
