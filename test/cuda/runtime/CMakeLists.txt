# The runtime's device part on the stand-in driver, without the compiler.
find_package(GTest REQUIRED)

add_executable(GpuRuntimeTests
  CheckTest.cpp
  DeviceTensorTest.cpp
  DriverDeclarations.cpp
  Script.cpp
  SessionTest.cpp
  StreamTest.cpp
  ../../runtime/StandIn.cpp
  ../../runtime/ToyProgram.cpp
)
target_link_libraries(GpuRuntimeTests PRIVATE IngotRuntime CudaStandIn GTest::gtest_main)
# StreamTest.cpp counts allocations. DT_RPATH wins over a real driver on LD_LIBRARY_PATH.
target_link_options(GpuRuntimeTests PRIVATE LINKER:--wrap=_Znwm,--disable-new-dtags)
add_test(NAME gpu-runtime COMMAND GpuRuntimeTests)
