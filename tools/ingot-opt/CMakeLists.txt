add_executable(ingot-opt Main.cpp)
ingot_use_mlir(ingot-opt)
target_link_libraries(ingot-opt PUBLIC IngotStages)
