add_subdirectory(link)
add_subdirectory(data)
add_subdirectory(runtime)
