add_subdirectory(ingot)
add_subdirectory(ingot-opt)
