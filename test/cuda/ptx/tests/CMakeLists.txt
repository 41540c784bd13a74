find_package(GTest REQUIRED)

add_executable(PtxTests
  ControlTest.cpp
  FragmentTest.cpp
  Gpu.cpp
  InstructionTest.cpp
  LoadingTest.cpp
  MemoryTest.cpp
  RaceTest.cpp
  Fragments.ptx
)
target_link_libraries(PtxTests PRIVATE IngotPtx GTest::gtest_main)
target_compile_definitions(PtxTests PRIVATE INGOT_BUILT_PTX_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
add_test(NAME ptx COMMAND PtxTests)

add_custom_command(
  OUTPUT Fragments.ptx
  COMMAND ${CMAKE_COMMAND} -DMLIR_OPT=${LLVM_TOOLS_BINARY_DIR}/mlir-opt
          -DINPUT=${CMAKE_CURRENT_SOURCE_DIR}/Fragments.mlir -DOUTPUT=Fragments.ptx
          -P ${CMAKE_CURRENT_SOURCE_DIR}/LowerToPtx.cmake
  DEPENDS Fragments.mlir LowerToPtx.cmake
)

if(INGOT_NVCC)
  add_custom_command(
    OUTPUT Kernels.ptx
    COMMAND ${INGOT_NVCC} -ptx -arch=sm_80 -std=c++17 -I${PROJECT_SOURCE_DIR}
            ${CMAKE_CURRENT_SOURCE_DIR}/Kernels.cu -o Kernels.ptx
    DEPENDS Kernels.cu Portable.h
  )
  target_sources(PtxTests PRIVATE NvccTest.cpp Kernels.ptx)
endif()
