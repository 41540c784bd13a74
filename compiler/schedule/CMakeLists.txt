ingot_passes(Schedule)
ingot_library(IngotSchedule MLIR
  SOURCES
    AssignSlots.cpp
    BufferUses.cpp
    Draft.cpp
    ElideCopies.cpp
    FuseComputations.cpp
    Fuser.cpp
    FuseWriters.cpp
    HoldCarried.cpp
    IndexMap.cpp
    LastCopies.cpp
    ListLayout.cpp
    LowerLists.cpp
    MergeLoops.cpp
    PlanEffects.cpp
    SplitPolicy.cpp
    SplitReductions.cpp
    Timeline.cpp
  LINK PlanDialect)
add_dependencies(IngotSchedule IngotSchedulePasses)
add_subdirectory(gpu)
