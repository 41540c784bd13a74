add_library(IngotPtx STATIC
  Access.cpp
  AtomicOps.cpp
  BitOps.cpp
  Block.cpp
  CollectiveOps.cpp
  ComparisonOps.cpp
  ConversionOps.cpp
  Declarations.cpp
  FloatOps.cpp
  FloatSteps.cpp
  GlobalMemory.cpp
  GlobalPort.cpp
  IntegerOps.cpp
  KernelDecoder.cpp
  MatrixOps.cpp
  MemoryOps.cpp
  Module.cpp
  Names.cpp
  Ordering.cpp
  ProgramBuilder.cpp
  SharedMemory.cpp
  Statement.cpp
  Tokens.cpp
  Traffic.cpp
  Type.cpp
  Warp.cpp
)
set_target_properties(IngotPtx PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
# Registers are read as several types, integers wrap as on a GPU, and only `fma` is fused. A loop
# that a host cannot vectorize as asked is still right.
target_compile_options(IngotPtx PRIVATE
  -O2 -fno-strict-aliasing -fwrapv -ffp-contract=off -fno-math-errno -Wno-pass-failed -Wno-psabi
)

# The interpreter runs only where it is built, so it may use this machine's vectors.
include(CheckCXXSourceRuns)
check_cxx_source_runs(
  "int main() { return !__builtin_cpu_supports(\"x86-64-v3\"); }" INGOT_HOST_IS_X86_64_V3
)
if(INGOT_HOST_IS_X86_64_V3)
  target_compile_options(IngotPtx PRIVATE -march=x86-64-v3)
endif()

add_subdirectory(tests)
