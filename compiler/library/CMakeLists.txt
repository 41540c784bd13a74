ingot_library(IngotLibrary MLIR
  SOURCES
    Families.cpp
    OpArguments.cpp
    OpAttributes.cpp
    OpSignature.cpp
    OpTable.cpp
    Operand.cpp
    Require.cpp
    SourceOps.cpp
    Types.cpp
  LINK IngotDialect IngotRead)
