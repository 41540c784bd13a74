# CMake makes a precompiled header only for a target with a source.
file(CONFIGURE OUTPUT Empty.cpp CONTENT "")
add_library(IngotPrecompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/Empty.cpp)
target_precompile_headers(IngotPrecompiled PRIVATE Precompiled.h)
target_compile_options(IngotPrecompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
add_dependencies(IngotPrecompiled IngotGenerated)

add_subdirectory(ingot)
add_subdirectory(plan)
