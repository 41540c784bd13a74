ingot_library(IngotLibrary MLIR
  SOURCES
    Dataset.cpp
    DatasetOps.cpp
    Families.cpp
    GradientOps.cpp
    OpArguments.cpp
    OpAttributes.cpp
    OpSignature.cpp
    OpTable.cpp
    Operand.cpp
    OptimizerSteps.cpp
    Optimizers.cpp
    Require.cpp
    SourceOps.cpp
    TrainingStep.cpp
    Types.cpp
    VariableOps.cpp
    VariableUpdateOps.cpp
  LINK IngotDialect IngotGradients IngotRead)
